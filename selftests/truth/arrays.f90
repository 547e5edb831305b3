! SPDX-License-Identifier: GPL-2.0-or-later
! Visits objects in Fortran's arrays. `judge` describes the arguments and the log.
module model
  implicit none
  type particle
    real(8) :: x, name(14), mass
  end type
  type cell
    real(8) :: density, name(6), energy
  end type
  type mesh
    type(cell), allocatable :: cells(:)
    real(4), pointer :: flux(:, :)
  end type
  real(8), allocatable :: field(:, :)
  integer(8) :: counts(100000)
contains
  subroutine log_objects(kind, first, bytes, count)
    character(*) :: kind
    integer(8) :: first
    integer :: bytes, count
    print '(a, 1x, a, 3(1x, i0))', 'objects', kind, first, bytes, count
  end subroutine

  real(8) function gather(particles, indexes)
    type(particle), intent(in) :: particles(:)
    integer, intent(in) :: indexes(:)
    integer :: i
    gather = 0
    do i = 1, size(indexes)
      gather = gather + particles(indexes(i))%x * particles(indexes(i))%mass
    end do
  end function

  subroutine transpose_into(n, to, from)
    integer, intent(in) :: n
    real(8) :: to(n, 16), from(16, n)
    integer :: i, j
    do i = 1, 16
      do j = 1, n
        to(j, i) = to(j, i) + from(i, j)
      end do
    end do
  end subroutine

  subroutine advance(grid, indexes)
    type(mesh), intent(inout) :: grid
    integer, intent(in) :: indexes(:)
    integer :: i, k
    do i = 1, size(indexes)
      k = indexes(i)
      grid%cells(k)%energy = grid%cells(k)%density + grid%flux(2, k) + field(3, k)
      counts(k) = counts(k) + 1
    end do
  end subroutine
end module

program arrays
  use model
  implicit none
  type(particle), allocatable :: particles(:)
  real(8), allocatable :: transposed(:, :)
  integer, allocatable :: indexes(:)
  type(mesh) :: grid
  character(20) :: argument
  integer :: count, rounds, i, j
  real(8) :: total

  call get_command_argument(1, argument)
  read (argument, *) count
  call get_command_argument(2, argument)
  read (argument, *) rounds
  allocate (particles(count), indexes(count), transposed(count, 16), field(16, count))
  allocate (grid%cells(count), grid%flux(16, count))
  indexes = [(mod(i * 7919, count) + 1, i = 1, count)]
  particles = particle(1, 0, 1)
  grid%cells = cell(1, 0, 1)
  grid%flux = 1
  field = 1
  transposed = 0
  total = 0
  call log_objects('particle', loc(particles), 128, count)
  call log_objects('cell', loc(grid%cells), 64, count)
  call log_objects('integer', loc(indexes), 4, count)
  call log_objects('long', loc(counts), 8, count)
  call log_objects('double', loc(transposed), 8, 16 * count)
  call log_objects('double', loc(field), 8, 16 * count)
  call log_objects('single', loc(grid%flux), 4, 16 * count)
  print '(a)', 'part particle 0 struct particle.x', 'part particle 120 struct particle.mass', &
    'part cell 0 struct cell.density', 'part cell 56 struct cell.energy', &
    'part integer 0 integer(kind=4)', 'part long 0 integer(kind=8)', &
    'part double 0 real(kind=8)', 'part single 0 real(kind=4)'
  flush (6)
  if (command_argument_count() > 2) call kill(getpid(), 19)
  do i = 1, rounds
    total = total + gather(particles, indexes)
    call transpose_into(count, transposed, field)
    call advance(grid, indexes)
    do j = 1, count
      particles(j)%x = particles(j)%mass + transposed(indexes(j), 5)
    end do
  end do
  if (total < 0) print *, total
end program

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loops whose every instruction is known. Each has 256 bytes to itself; see workload_fn. */

.macro	begin name, rounds=1024
	.globl	\name
	.type	\name, @function
	.balign	256
\name:	mov	$\rounds, %r8d
1:
.endm

.macro	end
	dec	%r8d
	jnz	1b
	mov	%rdi, %rax
	ret
.endm

	.text

begin	seven
	.rept	5
	inc	%edx
	.endr
end

begin	chase
	mov	(%rdi), %rdi
end

/* These three go round 16 MiB of zeros, a line at a time. */
.macro	next_line
	add	$64, %rdi
	btr	$24, %rdi
.endm

begin	scan
	mov	(%rdi), %rdx
	next_line
end

/* Each address needs the load before, by way of another register. */
begin	dependent_scan
	mov	(%rdi), %rdx
	lea	(%rdi, %rdx), %rdi
	next_line
end

begin	clear
	movq	$0, (%rdi)
	next_line
end

/* Two pairs that can fuse, at offsets 6 and 12. The branch is never taken. */
begin	pairs
	mov	%r8d, %edx
	shr	$3, %edx
	test	%r8d, %r8d
	jz	1b
end

/* An access of N bytes is at offset 64 N. The last load crosses a line. */
begin	loads
	movb	64(%rdi), %al
	movw	128(%rdi), %ax
	addl	256(%rdi), %eax
	movq	512(%rdi), %rax
	movdqu	1024(%rdi), %xmm0
	vmovdqu	2048(%rdi), %ymm0
	movq	512+60(%rdi), %rax
end

begin	stores
	movb	%al, 64(%rdi)
	movw	%ax, 128(%rdi)
	movl	%eax, 256(%rdi)
	movq	%rax, 512(%rdi)
	movdqu	%xmm0, 1024(%rdi)
	vmovdqu	%ymm0, 2048(%rdi)
end

/* All but the first are locked. */
begin	atomics
	incb	64(%rdi)
	xchg	%ax, 128(%rdi)
	lock xadd %eax, 256(%rdi)
	lock cmpxchg %rdx, 512(%rdi)
	lock cmpxchg16b 1024(%rdi)
end

begin	prefetches
	clflush	(%rdi)
	prefetcht0 (%rdi)
	mov	8(%rdi), %rax
end

begin	streams
	movnti	%rax, (%rdi)
	vmovntdq %ymm0, 64(%rdi)
	mov	%rax, 128(%rdi)
end

/* The argument is the state of a random generator. Its branch skips two bytes. */
begin	branches
	imul	$1664525, %edi, %edi
	add	$1013904223, %edi
	js	2f
	inc	%edx
2:
end

begin	calls
	call	3f
end
3:	ret

begin	getpids, 16
	mov	$39, %eax
	syscall
end

	.balign	256
	.section .note.GNU-stack, "", @progbits

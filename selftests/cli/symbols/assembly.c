// SPDX-License-Identifier: GPL-2.0-or-later
/* Loops under a symbol without a size, under a label inside a function, and under no symbol. */
/* The multiplication sets their pace. An empty loop's would depend on where it lies. */
#define LOOP "mov $50000000, %ecx\n 1: imul %eax, %eax\n dec %ecx\n jnz 1b\n ret\n"

__asm__(".text\n"
	"sizeless:\n" LOOP ".type sized, @function\n"
	"sized: nop\n"
	"inner_label:\n" LOOP ".size sized, . - sized\n"
	".Lnameless:\n" LOOP ".globl main\n"
	".type main, @function\n"
	"main: call sizeless\n call sized\n call .Lnameless\n xor %eax, %eax\n ret\n"
	".size main, . - main\n");

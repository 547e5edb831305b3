/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Included ahead of every file of a portable build. glibc 2.29 gave these a second version. */
#define OLD_VERSION(name) __asm__(".symver " #name ", " #name "@GLIBC_2.2.5")

OLD_VERSION(exp);
OLD_VERSION(exp2);
OLD_VERSION(log);
OLD_VERSION(log2);
OLD_VERSION(pow);

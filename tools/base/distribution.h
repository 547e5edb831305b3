/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The probability distributions behind confidence intervals and tests of significance. */
#ifndef ZIBS_BASE_DISTRIBUTION_H
#define ZIBS_BASE_DISTRIBUTION_H

enum tail {
	TAIL_LOWER,
	TAIL_UPPER
};

/* The value beyond which the gamma distribution of scale 1 has @chance in its @tail. */
double gamma_quantile(double chance, enum tail tail, double shape);
/* The value that Student's t exceeds with @chance, which is under a half. */
double student_quantile(double chance, double freedom);
/* The chance of at least @successes in @trials. Both are whole numbers. */
double binomial_tail(double successes, double trials, double chance_each);

#endif

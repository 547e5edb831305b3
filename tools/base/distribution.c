// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tails come from the incomplete gamma and beta functions, by the series and continued fractions of
 * NIST's Digital Library of Mathematical Functions (8.7.1, 8.9.2 and 8.17.22). They are kept as
 * logarithms, so that a far tail does not underflow.
 */
#include <float.h>
#include <math.h>
#include <stdbool.h>

#include "base/distribution.h"

#define PRECISION 1e-14
/* Newton's method doubles the correct digits, so a step this small leaves none to gain. */
#define LAST_STEP 1e-9
#define STEPS_MAX 100
/* From here on, Student's t is the normal distribution to six digits. */
#define FREEDOM_MAX 1e7

/* A distribution at some value x. */
struct point {
	double log_tail;
	double log_slope; /* of the distribution function over log(x): x times the density */
};

/* b0 + a1 / (b1 + a2 / (b2 + ...)), evaluated from the front by Lentz's method. */
struct fraction {
	double value;
	double numerators; /* the ratio of the last two convergents' numerators */
	double denominators;
};

static struct fraction fraction_start(double b0)
{
	return (struct fraction){ b0, b0, INFINITY };
}

/* Return: whether the term still changed the value. */
static bool fraction_extend(struct fraction *fraction, double a, double b)
{
	double factor;

	fraction->numerators = b + a / fraction->numerators ?: DBL_EPSILON;
	fraction->denominators = b + a / fraction->denominators ?: DBL_EPSILON;
	factor = fraction->numerators / fraction->denominators;
	fraction->value *= factor;
	return fabs(factor - 1) > PRECISION;
}

/* lgamma() writes a global variable. */
static double log_gamma(double x)
{
	int sign;

	return lgamma_r(x, &sign);
}

static double log_complement(double log_chance)
{
	return log(-expm1(log_chance));
}

/* The lower tail over the slope. It converges quickly below the mean. */
static double gamma_series(double x, double shape)
{
	double term = 1 / shape, sum = term;

	for (long n = 1; term > sum * PRECISION; n++) {
		term *= x / (shape + (double)n);
		sum += term;
	}
	return sum;
}

/* The upper tail over the slope. It converges quickly above the mean. */
static double gamma_fraction(double x, double shape)
{
	struct fraction fraction = fraction_start(x + 1 - shape);
	double n = 1;

	while (fraction_extend(&fraction, n * (shape - n), x + 1 - shape + 2 * n))
		n++;
	return 1 / fraction.value;
}

static struct point gamma_at(double x, enum tail tail, double shape)
{
	double log_slope = shape * log(x) - x - log_gamma(shape);
	enum tail near = x < shape + 1 ? TAIL_LOWER : TAIL_UPPER;
	double log_near = log_slope + log(near == TAIL_LOWER ? gamma_series(x, shape) :
							       gamma_fraction(x, shape));

	return (struct point){ tail == near ? log_near : log_complement(log_near), log_slope };
}

/* Of x^a * y^b / B(a, b). The caller gives y, which is 1 - x, without the rounding of that. */
static double log_beta_factor(double x, double y, double a, double b)
{
	return a * log(x) + b * log(y) + log_gamma(a + b) - log_gamma(a) - log_gamma(b);
}

/* The lower tail over that factor. It converges quickly below the mean. */
static double beta_fraction(double x, double a, double b)
{
	struct fraction fraction = fraction_start(1);
	bool changes = true;

	for (long pair = 0; changes; pair++) {
		double m = (double)pair, n = m + 1;
		double odd = -(a + m) * (a + b + m) / ((a + 2 * m) * (a + 2 * m + 1));
		double even = n * (b - n) / ((a + 2 * n - 1) * (a + 2 * n));

		changes = fraction_extend(&fraction, odd * x, 1);
		changes |= fraction_extend(&fraction, even * x, 1);
	}
	return 1 / (a * fraction.value);
}

static double log_beta_lower_tail(double x, double y, double a, double b)
{
	double log_factor = log_beta_factor(x, y, a, b);

	if (x < (a + 1) / (a + b + 2))
		return log_factor + log(beta_fraction(x, a, b));
	return log_complement(log_factor + log(beta_fraction(y, b, a)));
}

/* The upper tail, whichever is asked for. */
static struct point student_at(double t, enum tail tail __attribute__((unused)), double freedom)
{
	double x = freedom / (freedom + t * t), y = t * t / (freedom + t * t);

	return (struct point){ log_beta_lower_tail(x, y, freedom / 2, 0.5) - M_LN2,
			       log_beta_factor(x, y, freedom / 2, 0.5) };
}

/*
 * Newton's method on log(tail) over log(x). For both distributions that curve is concave, so the
 * method converges from any @x. Steps upwards are limited, since the way back from far out is slow.
 */
static double find_quantile(struct point (*at)(double x, enum tail tail, double parameter),
			    double parameter, double chance, enum tail tail, double x)
{
	double step = INFINITY;

	for (int i = 0; i < STEPS_MAX && fabs(step) > LAST_STEP; i++) {
		struct point point = at(x, tail, parameter);

		step = (log(chance) - point.log_tail) * exp(point.log_tail - point.log_slope);
		if (tail == TAIL_UPPER)
			step = -step;
		x *= exp(step > 1 ? 1 : step);
	}
	return x;
}

double gamma_quantile(double chance, enum tail tail, double shape)
{
	return find_quantile(gamma_at, shape, chance, tail, shape);
}

double student_quantile(double chance, double freedom)
{
	return find_quantile(student_at, fmin(freedom, FREEDOM_MAX), chance, TAIL_UPPER, 2);
}

double binomial_tail(double successes, double trials, double chance_each)
{
	if (successes > trials)
		return 0;
	if (successes <= 0 || chance_each >= 1)
		return 1;
	return exp(log_beta_lower_tail(chance_each, 1 - chance_each, successes,
				       trials - successes + 1));
}

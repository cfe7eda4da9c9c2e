/* Distribution functions. Formulas are numbered as in Abramowitz and Stegun (1964). */
#include <elsewise/sdk/statistics.h>

#include <math.h>

/* lgamma sets a global, which threads would share. */
static double log_gamma(double x) {
    return lgamma_r(x, &(int){0});
}

/* I_x(a, b) by the continued fraction 26.5.8, in Lentz's method. `y` is 1 - x, without its
 * rounding. It converges fast below the mean. */
static double beta_fraction(double x, double y, double a, double b) {
    enum { MOST_TERMS = 100000 };
    double fraction = 1, numerators = 1, denominators = 0, change = 0;
    for (int n = 1; n < MOST_TERMS && fabs(change - 1) > 1e-15; n++) {
        const int m = n / 2;
        const double term =
            (n % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x / ((a + n - 1) * (a + n));
        numerators = 1 + term / numerators;
        denominators = 1 / (1 + term * denominators);
        change = numerators * denominators;
        fraction *= change;
    }
    const double log_beta = log_gamma(a) + log_gamma(b) - log_gamma(a + b);
    return exp(a * log(x) + b * log(y) - log_beta) / (a * fraction);
}

double ew_normal_below(double z) {
    return erfc(-z * M_SQRT1_2) / 2;
}

double ew_normal_density(double z) {
    return exp(-z * z / 2) / sqrt(2 * M_PI);
}

double ew_f_tail(double f, double numerator_degrees, double denominator_degrees) {
    const double as_good_as_infinite = 1e8;
    const double a = fmin(denominator_degrees, as_good_as_infinite) / 2, b = numerator_degrees / 2;
    const double odds = b * f / a, x = 1 / (1 + odds), y = 1 / (1 + 1 / odds);
    return x < (a + 1) / (a + b + 2) ? beta_fraction(x, y, a, b) : 1 - beta_fraction(y, x, b, a);
}

/* The positive value at which a rising function reaches `target`, by bisecting its logarithm. */
static double invert(double (*rising)(double value, double degrees), double degrees,
                     double target) {
    double low = -300, high = 300;
    for (int step = 0; step < 60; step++) {
        const double middle = (low + high) / 2;
        *(rising(exp(middle), degrees) < target ? &low : &high) = middle;
    }
    return exp(high);
}

/* The tail's logarithm is concave, so Newton's steps fall to the root from a start beyond it. */
double ew_normal_quantile(double probability) {
    const double tail = probability < 0.5 ? probability : 1 - probability;
    double z = sqrt(-2 * log(2 * tail)), step = INFINITY;
    while (step > 1e-9 && isfinite(z)) {
        const double above = ew_normal_below(-z);
        step = log(tail / above) * above * sqrt(2 * M_PI) / exp(-z * z / 2);
        z -= step;
    }
    return copysign(z, probability - 0.5);
}

/* 26.7.5: Student's quantile as a series about the normal's. */
static double student_from_normal(double z, double degrees) {
    const double s = z * z;
    const double terms[] = {(s + 1) / 4, ((5 * s + 16) * s + 3) / 96,
                            (((3 * s + 19) * s + 17) * s - 15) / 384};
    return z * (1 + (terms[0] + (terms[1] + terms[2] / degrees) / degrees) / degrees);
}

static double negated_student_tail(double t, double degrees) {
    return -ew_f_tail(t * t, 1, degrees) / 2;
}

double ew_student_quantile(double probability, double degrees) {
    enum { MANY_DEGREES = 1000 };
    const double z = ew_normal_quantile(probability);
    if (z == 0 || !isfinite(z))
        return z;
    if (degrees >= MANY_DEGREES)
        return student_from_normal(z, degrees);
    return copysign(invert(negated_student_tail, degrees, -fmin(probability, 1 - probability)), z);
}

double ew_student_half_width(double level, int64_t degrees) {
    return -ew_student_quantile((1 - level) / 2, (double)degrees);
}

/* The power series 6.5.29 of the incomplete gamma function. Far above the mean its sum overflows,
 * which gives 1. */
static double chi_squared_below(double value, double degrees) {
    const double shape = degrees / 2, half = value / 2;
    double term = 1, sum = 1;
    for (int k = 1; term > 1e-17 * sum; k++) {
        term *= half / (shape + k);
        sum += term;
    }
    return fmin(1, exp(shape * log(half) - half - log_gamma(shape + 1) + log(sum)));
}

double ew_chi_squared_quantile(double probability, double degrees) {
    return invert(chi_squared_below, degrees, probability);
}

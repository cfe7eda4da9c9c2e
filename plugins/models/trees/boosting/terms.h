/* The terms of the smooth start. Each column has a line and, unless it is a flag, three curves of
 * its rank, which no skew or outlier can upset. Products of lines follow. */
#ifndef BOOSTING_TERMS_H
#define BOOSTING_TERMS_H

#include "start.h"

/* Pairs are of two covariates, of a covariate and a dummy, or of two flags of a bundle. A few more,
 * of any kind, may be taken on their own evidence. */
enum { PAIRS_OF_A_KIND = 105, CLEAR_PAIRS = 30, MOST_PAIRS = 3 * PAIRS_OF_A_KIND + CLEAR_PAIRS };

/* Kinds from LINE on have their penalties learned. The others are all but free. */
enum { INTERCEPT, DUMMY, LINE, CURVE, COVARIATE_PAIR, MIXED_PAIR, FLAG_PAIR, KIND_COUNT };

typedef struct term {
    int32_t kind;
    int64_t column;
    const float *values; /* by bin; NULL for a pair, and for the intercept, which comes first */
    const struct term *line, *partner; /* the two lines of a pair */
    double relevance;                  /* its prior variance, as a multiple of its kind's */
} term;

typedef struct {
    int64_t rows, count, capacity, curve_count;
    term *terms;
    float *curves;
} term_list;

/* Makes the features' and the dummies' terms from the first `rows` rows, and fills `start->lines`.
 */
ew_status terms_new(const ew_host *host, const training *data, int64_t rows,
                    const smooth_start *start, term_list *list);

/* They come after the pairs, which they would otherwise hide. */
void add_mixes(const training *data, const smooth_start *start, term_list *list);

/* The values of a line or a curve, for `count` rows from `first`. */
void look_up(const term *own, const ew_bins *bins, int64_t first, int64_t count, float *values);

enum { BLOCK = 256 };

/* Fills terms x BLOCK values, for `count` rows from `first`. Those after them mean nothing. */
void term_values(const term_list *list, const ew_bins *bins, int64_t first, int64_t count,
                 float *block);

#endif

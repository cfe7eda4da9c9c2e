/* The prior over terms. Every choice in a term has chances that are themselves learned, under a
 * Dirichlet prior: so columns that matter somewhere are tried elsewhere (Linero 2018), and an
 * outcome that steps in some places is expected to step in others. */
#ifndef SPLINES_PRIOR_H
#define SPLINES_PRIOR_H

#include "model.h"

#include <elsewise/sdk/random.h>

enum { QUANTILES = 512, SIZE_COUNT = 5 };

typedef struct {
    int64_t count;
    double *cumulative; /* the options' chances, summed and not yet divided by the last */
} choice;

typedef struct {
    int64_t arms;
    const float *quantiles; /* inputs x (QUANTILES + 1) */
    choice input, shape, contrast, partners;
    choice degree[2], size[2]; /* of shared terms, and of those that make effects vary */
} term_prior;

static inline int varies_effects(const term *of) {
    return of->contrast != EVERY_ARM;
}

ew_status find_quantiles(const ew_host *host, const spline_model *model, const ew_rows *rows,
                         const float **quantiles);
ew_status prior_new(const ew_host *host, const spline_model *model, const float *quantiles,
                    term_prior *prior);

/* Draws the chances from their posterior. */
void prior_learn(const term_prior *prior, const term *terms, int64_t count, ew_random *random);

term draw_term(const term_prior *prior, int effect, ew_random *random);

/* A random walk of the knot and the rate. At a `fineness` of 1, its length is anything from a row
 * or two among a thousand upwards. Gives the same as alter_term. */
double nudge_factor(const term_prior *prior, ew_random *random, double fineness, factor *of);

/* Changes one thing in a term. Gives the log of the Metropolis-Hastings ratio, but for the
 * likelihood and the price of moving between shared terms and the others. */
double alter_term(const term_prior *prior, ew_random *random, term *altered);

/* A term like `one`, with a factor fewer or one of the other's. */
term cross_terms(const term_prior *prior, ew_random *random, const term *one, const term *other);

#endif

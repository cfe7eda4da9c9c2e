/* A process being fitted. Rows are read a block at a time, so memory grows with the square of the
 * model's width, and by only a few numbers a row. */
#ifndef GP_TRAINING_H
#define GP_TRAINING_H

#include "model.h"

/* What each optional part of the kernel must add to the log marginal likelihood. */
#define GP_TERM_PENALTY 3.0

/* An arm's own term must add more, since one that is there by chance goes into every effect. */
static inline double gp_price(const gp_term *term) {
    return GP_TERM_PENALTY + (term->arm == GP_SHARED ? 0 : 2);
}

/* A row as a normal observation of the process, of variance noise / weight. Under a link, it is
 * linearised about `fitted`. */
typedef struct {
    double response, weight, fitted;
} gp_observation;

typedef struct {
    const ew_host *host;
    const ew_rows *rows;
    gp_model *model;
    double done; /* for progress */

    int64_t *shuffled;                /* the rows, in random order */
    int64_t count;                    /* of the rows in use */
    int64_t *order;                   /* those, arm by arm */
    int64_t starts[GP_ARM_LIMIT + 1]; /* of each arm in `order` */
    double share;                     /* of each arm's rows that a pass reads */
    gp_observation *observations;     /* by row */
    double noise;
    double arm_weights[GP_ARM_LIMIT]; /* the inverse of each arm's noise, relative to `noise` */
    double row_worth;                 /* below 1 if sampling weights leave the rows less to tell */

    /* With B the weighted basis and r the weighted response: B'B, B'r and r'r. */
    double *gram, *moments, squares;
    double counted; /* the rows, at their worth */
    double *root;   /* of the coefficients' covariance: upper triangular; between solves, scratch */
    double *covariance; /* near its diagonal; between solves, scratch */
    double complexity;  /* the part of the evidence that is not the fit to the rows */
    double evidence;    /* the log marginal likelihood, less the price of optional terms */

    int64_t capacity; /* the width that the buffers allow */
    gp_block block, second_block;
} gp_training;

/* training.c */

ew_status gp_training_new(const ew_host *host, const ew_rows *rows, uint64_t seed, gp_model *model,
                          gp_training *training);
void gp_training_release(const gp_training *training);

/* Goes on with about `count` rows, shared between the arms as evenly as their sizes allow. */
void gp_use_rows(gp_training *training, double count);

/* Lays the terms out, and makes the buffers wide enough for them. */
ew_status gp_make_room(gp_training *training);

/* Adds a term of all the columns for each arm, and one that the arms share. */
void gp_add_arm_terms(gp_model *model, int64_t kind, double shared_variance, double own_variance);

/* How many rows in use had an arm; for GP_SHARED, all. */
int64_t gp_rows_of(const gp_training *training, int64_t arm);

/* A pass over the rows: `for (gp_pass pass = {0}; gp_next_block(training, &pass);)`. */
typedef struct {
    int64_t arm, next;
    const int64_t *rows;
} gp_pass;

int gp_next_block(gp_training *training, gp_pass *pass);

/* Designs the block, adds the response as one more column, and scales all by the root of each row's
 * weight. */
void gp_weighted_design(gp_training *training, const gp_pass *pass);

/* likelihood.c */

void gp_start_observations(gp_training *training);

/* Updates the observations, each arm's noise and the evidence from the posterior mean. */
void gp_observe(gp_training *training);

/* Uses more rows, and observes them under the present fit. */
void gp_widen(gp_training *training, double count);

/* posterior.c */

/* Sums over the rows for the present terms. */
ew_status gp_gather(gp_training *training);

/* The posterior, from the sums. */
ew_status gp_solve(gp_training *training);

/* Fills the covariance as far as `band` below its diagonal. */
void gp_fill_covariance(const gp_training *training, int64_t band);
double gp_residual_squares(const gp_training *training);

/* How many of a term's coefficients the data determine, and the squared size of its posterior mean
 * in prior standard deviations. The evidence peaks at the variance where the two are equal. */
typedef struct {
    double determined, size;
} gp_usage;

gp_usage gp_usage_of(const gp_training *training, const gp_term *term);

/* Gathers, takes `steps` towards the best variances while dropping optional terms that do not pay,
 * and observes. */
ew_status gp_tune(gp_training *training, int64_t steps);

/* search.c, index.c and inducing.c: the three ways in which the kernel grows. */

ew_status gp_search_terms(gp_training *training, int resumed);

/* Each column's summed gain in optional terms, or in those that belong to one arm. */
void gp_column_gains(const gp_model *model, int own_only, double *gains);

/* Adds curves along an index, starting from the present direction. */
ew_status gp_fit_index(gp_training *training);

ew_status gp_fit_surfaces(gp_training *training, int64_t steps, int64_t inducing);

#endif

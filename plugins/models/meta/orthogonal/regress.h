/* Plain regressions of one target on some columns, by other models. */
#ifndef ORTHOGONAL_REGRESS_H
#define ORTHOGONAL_REGRESS_H

#include <elsewise/model.h>

/* For an `auto` that these learners name. If it named them in turn, its options would have no end.
 */
#define NO_LEARNERS "dose_learner: [], instrument_learner: []"

/* Refuses an option unless it lists from 1 to `most` models that can be such a regression. */
ew_status validate_regressors(const ew_host *host, const char *option, ew_components models,
                              int64_t most, const ew_schema *schema, uint32_t target_kind);

/* A view of the rows' covariates, weights and clusters, with `targets` as the outcome. */
ew_status plain_rows(const ew_host *host, const ew_rows *rows, uint32_t target_kind,
                     const double *targets, ew_rows *plain);

/* Multiplies the weights of plain rows, and keeps their mean at 1. */
ew_status weigh_rows(const ew_host *host, const double *factors, ew_rows *plain);

/* A regression's schema with `count` more numbers after the features, whose names are static. */
const ew_schema *wider_schema(const ew_host *host, const ew_schema *plain, const char *const *names,
                              int64_t count);

/* Each row's expected outcome, from a blend of the models as fitted without it or its cluster.
 * The same seed gives the same folds. */
ew_status expect_out_of_fold(const ew_host *host, ew_components models, const ew_rows *plain,
                             uint64_t seed, double **expected);

/* The same from a fit. `plain` is its schema, whatever that of the rows. */
ew_status expect_from(const ew_host *host, const ew_fit *fit, const ew_schema *plain,
                      const ew_rows *rows, double **expected);

/* Fills rows x `draws` in new buffers. */
ew_status draw_from(const ew_host *host, const ew_fit *fit, const ew_rows *plain, int64_t draws,
                    uint64_t seed, ew_draws *drawn);

enum { SAMPLE_DRAWS = 150 };

/* A fit's draws on some evenly spaced rows. */
typedef struct {
    ew_rows rows;
    int64_t *picked; /* their places among all */
    ew_draws draws;  /* rows x SAMPLE_DRAWS */
} drawn_sample;

ew_status draw_on_sample(const ew_host *host, const ew_fit *fit, const ew_rows *plain,
                         uint64_t seed, drawn_sample *sample);
void release_sample(const ew_host *host, drawn_sample *sample);

double weighted_average(const ew_rows *rows, const double *values);

#endif

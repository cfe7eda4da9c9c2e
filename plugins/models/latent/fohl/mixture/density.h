/* The mixture's joint density of one person's segment, confounders, flags and outcome. */
#ifndef FOHL_MIXTURE_DENSITY_H
#define FOHL_MIXTURE_DENSITY_H

#include "person.h"

/* Gives each segment its share and centre, from the person's covariates. */
void mixture_set_prior(mixture_person *person);

/* Fills in what the point's z implies for the factual flags and outcome. */
void mixture_decode(const mixture_person *person, mixture_point *point);

/* The first derivative in f of the outcome's log likelihood, and the negated second. */
static inline double mixture_outcome_pull(const mixture_person *person, const mixture_point *point,
                                          double *curvature) {
    if (person->blind)
        return *curvature = 0;
    const double mean = mixture_mean(person->model, point->factual.value);
    *curvature = person->model->binary ? mean * (1 - mean) : 1 / (person->noise * person->noise);
    return (person->y - mean) * (person->model->binary ? 1 : *curvature);
}

/* log p(segment, z, t, y | x), without the constant of z's density. */
double mixture_log_joint(const mixture_person *person, const mixture_point *point);

/* Its derivative along confounder i, given the outcome's pull. */
static inline double mixture_slope_of_log_joint(const mixture_person *person,
                                                const mixture_point *point, double pull,
                                                int64_t i) {
    const mixture_segment *segment = &person->segments[point->segment];
    float from_flags = 0;
    for (int64_t k = 0; k < person->model->flags; k++)
        from_flags += person->loadings[i][k] * point->flag_errors[k];
    return from_flags + pull * mixture_outcome_slope(&person->response, &point->factual, i) +
           (segment->centre[i] - point->z[i]) / (segment->sd[i] * segment->sd[i]);
}

#endif

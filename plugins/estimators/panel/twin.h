/* A synthetic twin for each cohort: a weighted mean of donors that moved as the cohort did before
 * adoption. Placebos give the treated units' parts to donors. */
#ifndef PANEL_TWIN_H
#define PANEL_TWIN_H

#include <elsewise/host.h>
#include <stdbool.h>

typedef struct {
    bool is_classic;
    int periods, treated, donors;
    const double *outcomes;  /* units x periods: the treated, by adoption, and then the donors */
    const int32_t *adoption; /* of each treated unit */
} twin_study;

typedef struct {
    int adoption, size;
    double *observed, *synthetic; /* by period */
} cohort_twin;

typedef struct {
    double effect;   /* the mean over the treated rows */
    double misfit;   /* the root mean square of the gaps before adoption */
    double *events;  /* the mean gap, by periods since adoption */
    double *weights; /* of each donor, averaged as the effect is */
    int cohort_count;
    cohort_twin *cohorts;
} twins;

/* The place in `events` of the first treated period, and how many there are. */
static inline int first_treated_event(const twin_study *study) {
    return study->adoption[study->treated - 1];
}

static inline int event_count(const twin_study *study) {
    return first_treated_event(study) + study->periods - study->adoption[0];
}

ew_status fit_twins(const ew_host *host, const twin_study *study, twins *found);

typedef struct {
    int64_t count;
    double *effects, *misfits;
    double *events; /* events x count */
} placebos;

/* With one treated unit and at most `wanted` donors, each donor is tried once. */
ew_status fit_placebos(const ew_host *host, const twin_study *study, int64_t wanted, uint64_t seed,
                       placebos *found);

#endif

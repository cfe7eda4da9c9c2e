/* Synthetic difference in differences (Arkhangelsky, Athey, Hirshberg, Imbens and Wager 2021). Unit
 * weights match the donors to the treated before adoption, up to a constant. Time weights match the
 * earlier periods to the later among the donors, and set that constant. The classic method (Abadie,
 * Diamond and Hainmueller 2010) has no constant, and next to no ridge. */
#include "twin.h"

#include "simplex.h"

#include <cblas.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <string.h>

/* In units of the noise. The slight ridge only picks one among equal fits. */
static const double SLIGHT_RIDGE = 1e-6, TOLERANCE = 1e-5;

static const double *series_of(const twin_study *study, int64_t unit) {
    return study->outcomes + unit * study->periods;
}

/* The standard deviation of the donors' changes from one period to the next, before adoption. */
static double noise_before(const twin_study *study, int adoption) {
    double count = 0, mean = 0, squares = 0;
    for (int j = 0; j < study->donors; j++) {
        const double *y = series_of(study, study->treated + j);
        for (int t = 1; t < adoption; t++) {
            const double change = y[t] - y[t - 1], step = change - mean;
            mean += step / ++count;
            squares += step * (change - mean);
        }
    }
    return sqrt(squares / fmax(count - 1, 1));
}

/* `room` has a value for each donor and each period. */
static ew_status fit_cohort(const ew_host *host, const twin_study *study, cohort_twin *cohort,
                            double *weights, double *room) {
    const int before = cohort->adoption, after = study->periods - before;
    const double *donors = series_of(study, study->treated), noise = noise_before(study, before);
    const double ridge = study->is_classic ? SLIGHT_RIDGE : pow(cohort->size * after, 0.25);
    const simplex_problem of_units = {.count = study->donors,
                                      .length = before,
                                      .table = donors,
                                      .step = 1,
                                      .column_step = study->periods,
                                      .target = cohort->observed,
                                      .has_intercept = !study->is_classic,
                                      .ridge = ridge * noise,
                                      .tolerance = TOLERANCE * noise};
    EW_TRY(fit_simplex(host, &of_units, weights));
    cblas_dgemv(CblasColMajor, CblasNoTrans, study->periods, study->donors, 1, donors,
                study->periods, weights, 1, 0, cohort->synthetic, 1);
    if (study->is_classic)
        return EW_OK;

    double *later_means = room, *time_weights = room + study->donors, level = 0;
    for (int j = 0; j < study->donors; j++)
        later_means[j] = ew_average(series_of(study, study->treated + j) + before, after);
    const simplex_problem of_periods = {.count = before,
                                        .length = study->donors,
                                        .table = donors,
                                        .step = study->periods,
                                        .column_step = 1,
                                        .target = later_means,
                                        .has_intercept = true,
                                        .ridge = SLIGHT_RIDGE * noise,
                                        .tolerance = TOLERANCE * noise};
    EW_TRY(fit_simplex(host, &of_periods, time_weights));
    for (int t = 0; t < before; t++)
        level += time_weights[t] * (cohort->observed[t] - cohort->synthetic[t]);
    for (int t = 0; t < study->periods; t++)
        cohort->synthetic[t] += level;
    return EW_OK;
}

static void average_cohorts(const twin_study *study, twins *found) {
    double rows[2] = {0}; /* before adoption, and after */
    for (int k = 0; k < event_count(study); k++) {
        const int since = k - first_treated_event(study);
        double units = 0;
        for (const cohort_twin *own = found->cohorts; own < found->cohorts + found->cohort_count;
             own++) {
            const int t = own->adoption + since;
            if (t < 0 || t >= study->periods)
                continue;
            const double gap = own->observed[t] - own->synthetic[t];
            found->events[k] += own->size * gap;
            found->effect += since >= 0 ? own->size * gap : 0;
            found->misfit += since >= 0 ? 0 : own->size * gap * gap;
            units += own->size;
        }
        found->events[k] /= units;
        rows[since >= 0] += units;
    }
    found->effect /= rows[1];
    found->misfit = sqrt(found->misfit / rows[0]);
    cblas_dscal(study->donors, 1 / rows[1], found->weights, 1);
}

ew_status fit_twins(const ew_host *host, const twin_study *study, twins *found) {
    const int64_t periods = study->periods, donors = study->donors, events = event_count(study);
    double *room = EW_NEW(host, double, events + 3 * donors + (2 * study->treated + 1) * periods);
    *found = (twins){.events = room, .cohorts = EW_NEW(host, cohort_twin, study->treated)};
    if (!room || !found->cohorts)
        return EW_FAILED;
    found->weights = room + events;
    double *weights = found->weights + donors, *series = weights + 2 * donors + periods;
    for (int first = 0, end = 0; first < study->treated; first = end, series += 2 * periods) {
        while (end < study->treated && study->adoption[end] == study->adoption[first])
            end++;
        cohort_twin *cohort = &found->cohorts[found->cohort_count++];
        *cohort = (cohort_twin){study->adoption[first], end - first, series, series + periods};
        for (int unit = first; unit < end; unit++)
            cblas_daxpy(study->periods, 1.0 / cohort->size, series_of(study, unit), 1, series, 1);
        EW_TRY(fit_cohort(host, study, cohort, weights, weights + donors));
        cblas_daxpy(study->donors, cohort->size * (study->periods - cohort->adoption), weights, 1,
                    found->weights, 1);
    }
    average_cohorts(study, found);
    return EW_OK;
}

typedef struct {
    const twin_study *study;
    uint64_t seed;
    bool tries_each;
    placebos *found;
} placebo_job;

static ew_status fit_placebo(const ew_host *host, void *context, int64_t index) {
    const placebo_job *job = context;
    const twin_study *real = job->study;
    int64_t *order = EW_NEW(host, int64_t, real->donors);
    double *outcomes = EW_NEW(host, double, (int64_t)real->donors * real->periods);
    if (!order || !outcomes)
        return EW_FAILED;
    ew_random random = ew_random_from(ew_seed_part(job->seed, index));
    ew_random_order(&random, order, real->donors);
    for (int64_t j = 0; j < real->donors; j++) {
        const int64_t donor = job->tries_each ? (index + j) % real->donors : order[j];
        memcpy(outcomes + j * real->periods, series_of(real, real->treated + donor),
               real->periods * sizeof *outcomes);
    }
    twin_study study = *real;
    study.outcomes = outcomes, study.donors -= real->treated;
    twins fitted;
    EW_TRY(fit_twins(host, &study, &fitted));
    job->found->effects[index] = fitted.effect;
    job->found->misfits[index] = fitted.misfit;
    cblas_dcopy(event_count(real), fitted.events, 1, job->found->events + index,
                (int)job->found->count);
    const void *const used[] = {order, outcomes, fitted.events, fitted.cohorts};
    for (int64_t k = 0; k < EW_COUNT(used); k++)
        host->release(host, used[k]);
    return EW_OK;
}

ew_status fit_placebos(const ew_host *host, const twin_study *study, int64_t wanted, uint64_t seed,
                       placebos *found) {
    placebo_job job = {study, seed, study->treated == 1 && study->donors <= wanted, found};
    const int64_t count = job.tries_each ? study->donors : wanted;
    double *room = EW_NEW(host, double, (count * (2 + event_count(study))));
    if (!room)
        return EW_FAILED;
    *found = (placebos){count, room, room + count, room + 2 * count};
    return host->parallel(host, count, fit_placebo, &job);
}

/* Feasible weighted least squares (Carroll and Ruppert 1988). A pilot model gives residuals, and a
 * second fit of it to the logarithm of their size gives the noise. */
#include "noise.h"

#include "stacking.h"

#include <elsewise/sdk/fits.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <string.h>

enum { ROUNDS = 2, LEAST_ROWS = 100, PILOT_ROWS = 8192 };

/* Where residuals are a smaller share than this of the outcome's spread, they are more likely the
 * pilot's misfit than noise, and the members need those rows most. */
static const double least_unexplained = 0.35;

/* Weights are used if they would make a mean this many times as precise. */
static const double least_gain = 1.2;

/* Of the mean size of a residual: added before the logarithm, which would magnify the small. */
static const double size_offset = 0.15;

/* Tails are cut if their kurtosis is above the first, at the second in standard deviations. Never
 * more than the third are cut, as a share of the outcomes that are not zero. */
static const double most_kurtosis = 8, cut_deviations = 3.5, most_cut = 0.02;

/* An outcome is an outlier if it is this many times the central range beyond that range. */
static const double outlier_ranges = 4;

typedef struct {
    const ew_host *host;
    const ew_component *pilot;
    const ew_rows *rows;
    const int64_t *sample; /* the rows that a pilot is fitted to */
    int64_t sample_count;
    double *means, *deviations, *scratch; /* by row */
    double *outcomes, *weights;           /* by row: the results */
} reweighting;

static double deviation_at(const noise_model *noise, double log_size) {
    return exp(fmin(noise->intercept + noise->slope * fmax(log_size, noise->least), 300));
}

ew_status predict_noise(const ew_host *host, const noise_model *noise, const ew_query *query,
                        double *deviations) {
    const ew_rows bare = ew_rows_covariates(query->rows);
    const ew_query best = {sizeof best,        0, &bare, query->asked, query->treatments, 1,
                           .seed = query->seed};
    const ew_draws sizes = {sizeof sizes, 0, deviations,
                            EW_NEW(host, double, (bare.count * best.asked))};
    EW_TRY(sizes.noise ? ew_models(host)->predict(host, noise->fit, &best, &sizes) : EW_FAILED);
    host->release(host, sizes.noise);
    for (int64_t i = 0; i < query->rows->count * query->asked; i++)
        deviations[i] = deviation_at(noise, deviations[i]);
    return EW_OK;
}

static ew_status fit_pilot(const reweighting *job, const double *outcomes, const double *weights,
                           uint64_t seed, ew_fit **fit, double *predictions) {
    const ew_host *host = job->host;
    ew_rows rows = ew_rows_slice(job->rows, 0, job->rows->count), sample;
    rows.outcomes = outcomes;
    rows.weights = weights;
    EW_TRY(ew_rows_select(host, &rows, job->sample, job->sample_count, &sample));
    EW_TRY(ew_models(host)->fit(host, job->pilot, &sample, seed, fit));
    ew_rows_release(host, &sample);
    return ew_predict_own(host, *fit, &rows, 0, predictions);
}

static double residual_of(const reweighting *job, int64_t row) {
    return job->rows->outcomes[row] - job->means[row];
}

/* Spoils the scratch. */
static double scratch_quantile(const reweighting *job, double share) {
    ew_sort_numbers(job->scratch, job->rows->count);
    return job->scratch[(int64_t)(share * (job->rows->count - 1))];
}

/* Maximises the normal likelihood of the residuals, by bisection on its slope in the slope. */
static void fit_deviations(const reweighting *job, double size, const double *log_sizes,
                           noise_model *noise) {
    const int64_t count = job->rows->count;
    double mean = 0, low = 0, high = 2;
    for (int64_t row = 0; row < count; row++)
        mean += fmax(log_sizes[row], noise->least) / count;
    for (int step = 0; step < 8; step++) {
        noise->slope = (low + high) / 2;
        double squares = 0, moment = 0;
        for (int64_t row = 0; row < count; row++) {
            const double place = fmax(log_sizes[row], noise->least) - mean;
            const double scaled = residual_of(job, row) / size * exp(-noise->slope * place);
            squares += scaled * scaled;
            moment += scaled * scaled * place;
        }
        noise->intercept = log(size * sqrt(squares / count)) - noise->slope * mean;
        *(moment > 0 ? &low : &high) = noise->slope;
    }
}

/* Fills the deviations, which are all the same if their differences are not worth a weight. */
static ew_status learn_noise(const reweighting *job, double size, uint64_t seed,
                             noise_model *noise) {
    const int64_t count = job->rows->count;
    for (int64_t row = 0; row < count; row++)
        job->scratch[row] = log(fabs(residual_of(job, row)) / size + size_offset);
    EW_TRY(fit_pilot(job, job->scratch, NULL, seed, &noise->fit, job->deviations));
    memcpy(job->scratch, job->deviations, count * sizeof(double));
    noise->least = scratch_quantile(job, 0.05);
    fit_deviations(job, size, job->deviations, noise);

    double variance = 0, precision = 0;
    for (int64_t row = 0; row < count; row++) {
        job->deviations[row] = deviation_at(noise, job->deviations[row]);
        variance += pow(job->deviations[row] / size, 2) / count;
        precision += pow(job->deviations[row] / size, -2) / count;
    }
    if (variance * precision > least_gain)
        return EW_OK;
    ew_models(job->host)->discard(job->host, noise->fit);
    noise->fit = NULL;
    for (int64_t row = 0; row < count; row++)
        job->deviations[row] = size;
    return EW_OK;
}

static void set_weights(const reweighting *job, double size) {
    double total = 0;
    for (int64_t row = 0; row < job->rows->count; row++)
        total += job->weights[row] =
            ew_weight_of(job->rows, row) * pow(job->deviations[row] / size, -2);
    for (int64_t row = 0; row < job->rows->count; row++)
        job->weights[row] *= job->rows->count / total;
}

/* In each row's deviations, or infinity if the tails are short. */
static double find_cut(const reweighting *job) {
    const int64_t count = job->rows->count;
    double squares = 0, fourths = 0, nonzero = 0;
    for (int64_t row = 0; row < count; row++) {
        const double size = job->scratch[row] = fabs(residual_of(job, row)) / job->deviations[row];
        squares += size * size / count;
        fourths += size * size * size * size / count;
        nonzero += job->rows->outcomes[row] != 0;
    }
    if (fourths <= most_kurtosis * squares * squares)
        return INFINITY;
    const double rare = scratch_quantile(job, 1 - most_cut * nonzero / count);
    squares = 0;
    for (int64_t row = 0; row < count; row++)
        squares += pow(fmin(job->scratch[row], rare), 2) / count;
    return fmax(rare, cut_deviations * sqrt(squares));
}

/* What is cut is given back to all rows, in proportion to their noise. So means stay as they were,
 * if the noise has one shape everywhere. Gives whether any was. */
static int cut_tails(const reweighting *job) {
    const double cut = find_cut(job);
    double excess = 0, total = 0;
    for (int64_t row = 0; row < job->rows->count; row++) {
        const double scaled = residual_of(job, row) / job->deviations[row];
        const double beyond = scaled - fmax(-cut, fmin(scaled, cut));
        job->outcomes[row] = job->rows->outcomes[row] - beyond * job->deviations[row];
        excess += ew_weight_of(job->rows, row) * beyond;
        total += ew_weight_of(job->rows, row);
    }
    for (int64_t row = 0; row < job->rows->count; row++)
        job->outcomes[row] += excess / total * job->deviations[row];
    return cut < INFINITY;
}

/* The mean size of a residual, or 0 if they are too small to be read as noise. */
static double residual_size(const reweighting *job) {
    const double mean = ew_mean_of(job->rows->outcomes, job->rows->count).mean;
    double size = 0, spread = 0;
    for (int64_t row = 0; row < job->rows->count; row++) {
        size += fabs(residual_of(job, row));
        spread += fabs(job->rows->outcomes[row] - mean);
    }
    return spread > 0 && size > least_unexplained * spread ? size / job->rows->count : 0;
}

/* Leaves them in the scratch. A pilot could give an outlier a term of its own, and so hide it. */
static void clip_outcomes(const reweighting *job, const double *outcomes) {
    const int64_t count = job->rows->count;
    memcpy(job->scratch, outcomes, count * sizeof(double));
    const double low = scratch_quantile(job, 0.01), high = job->scratch[count - 1 - count / 100];
    const double reach = high > low ? outlier_ranges * (high - low) : INFINITY;
    for (int64_t row = 0; row < count; row++)
        job->scratch[row] = fmax(low - reach, fmin(outcomes[row], high + reach));
}

/* A pilot without weights would follow the largest of skewed outcomes, and hide their noise. So
 * their first residuals are from the median. */
static ew_status find_means(const reweighting *job, const ew_rows *robust, int from_median,
                            uint64_t seed) {
    const int64_t count = job->rows->count;
    if (from_median) {
        memcpy(job->scratch, job->rows->outcomes, count * sizeof(double));
        const double median = scratch_quantile(job, 0.5);
        for (int64_t row = 0; row < count; row++)
            job->means[row] = median;
        return EW_OK;
    }
    ew_fit *pilot;
    clip_outcomes(job, robust->outcomes);
    EW_TRY(fit_pilot(job, job->scratch, robust->weights, seed, &pilot, job->means));
    ew_models(job->host)->discard(job->host, pilot);
    return EW_OK;
}

static ew_status run_rounds(const reweighting *job, int skewed, uint64_t seed, noise_model *noise,
                            ew_rows *robust) {
    for (int64_t round = 0; round < ROUNDS; round++) {
        const int from_median = skewed && round == 0;
        EW_TRY(find_means(job, robust, from_median, ew_seed_part(seed, 2 * round)));
        if (noise->fit)
            ew_models(job->host)->discard(job->host, noise->fit);
        *noise = (noise_model){0};
        *robust = ew_rows_slice(job->rows, 0, job->rows->count);
        const double size = residual_size(job);
        if (size == 0)
            break;
        EW_TRY(learn_noise(job, size, ew_seed_part(seed, 2 * round + 1), noise));
        set_weights(job, size);
        noise->is_cut = cut_tails(job);
        robust->weights = noise->fit ? job->weights : job->rows->weights;
        robust->outcomes = job->outcomes;
        if (!noise->fit && !noise->is_cut && !from_median)
            break;
    }
    return EW_OK;
}

ew_status make_robust_rows(const ew_host *host, const ew_component *pilot, const ew_rows *rows,
                           int skewed, uint64_t seed, noise_model *noise, ew_rows *robust) {
    const int64_t count = rows->count;
    *robust = ew_rows_slice(rows, 0, count);
    if (!pilot || count < LEAST_ROWS || rows->schema->outcome_kind != EW_OUTCOME_CONTINUOUS)
        return EW_OK;
    int64_t *order = EW_NEW(host, int64_t, count);
    double *working = order ? EW_NEW(host, double, 3 * count) : NULL;
    double *results = working ? EW_NEW(host, double, 2 * count) : NULL;
    if (!results)
        return EW_FAILED;
    EW_TRY(ew_rows_stratify(host, rows, seed, order));
    const reweighting job = {host,
                             pilot,
                             rows,
                             order,
                             fmin(count, PILOT_ROWS),
                             working,
                             working + count,
                             working + 2 * count,
                             results,
                             results + count};
    EW_TRY(run_rounds(&job, skewed, ew_seed_part(seed, 0), noise, robust));
    host->release(host, order);
    host->release(host, working);
    return EW_OK;
}

#include "learner.h"

#include "folds.h"
#include "regressor.h"
#include <elsewise/sdk/fits.h>
#include <elsewise/sdk/memory.h>
#include <elsewise/sdk/random.h>
#include <math.h>

enum { OUTCOME_SEED, EFFECT_SEED, PROPENSITY_SEED, FOLD_SEED, HELD_OUT_SEED };

typedef struct {
    const ew_learner_design *design;
    const ew_learner_settings *settings;
    const ew_schema *schema;
    int64_t arms, sides, count;
    ew_regressor *regressors;        /* each arm's outcome, then `sides` for each effect */
    double *shares;                  /* of the training rows, by arm */
    const ew_propensity *propensity; /* if the design is by arm */
} learner;

static ew_status new_learner(const ew_host *host, const ew_learner_design *design,
                             const ew_learner_settings *settings, const ew_schema *schema,
                             learner **made) {
    if (settings->base.count != 1 || settings->final.count > 1)
        return EW_REFUSE(host,
                         "%s takes one model as its base, and at most one as final; to choose "
                         "among several, make that model `tune`",
                         design->name);
    const int64_t arms = schema->treatment_count, sides = 1 + design->by_arm;
    const int64_t count = arms + sides * (arms - 1);
    learner *self = EW_NEW(host, learner, 1);
    ew_regressor *regressors = EW_NEW(host, ew_regressor, count);
    double *shares = EW_NEW(host, double, arms);
    if (!self || !regressors || !shares)
        return EW_FAILED;
    *self = (learner){design, settings, schema, arms, sides, count, regressors, shares, NULL};
    const ew_component *base = settings->base.items[0];
    EW_TRY(ew_regressor_new(host, base, schema, schema->outcome_kind, &regressors[0]));
    EW_TRY(ew_regressor_new(host, settings->final.count ? settings->final.items[0] : base, schema,
                            EW_OUTCOME_CONTINUOUS, &regressors[arms]));
    for (int64_t k = 1; k < count; k++)
        regressors[k] = regressors[k < arms ? 0 : arms];
    *made = self;
    return ew_validate_propensity(host, design->name, settings->propensity, schema);
}

ew_status ew_learner_validate(const ew_host *host, const ew_learner_design *design,
                              const void *settings, const ew_schema *schema) {
    learner *unused;
    return new_learner(host, design, settings, schema, &unused);
}

/* Fitting */

typedef struct {
    learner *self;
    const ew_rows *rows;
    uint64_t seed;
    double *expected, *propensity; /* rows x arms */
} fitting;

static ew_status fit_outcome(const ew_host *host, ew_regressor *regressor, const ew_rows *rows,
                             int64_t arm, uint64_t seed) {
    double *in_arm = EW_NEW(host, double, rows->count);
    if (!in_arm)
        return EW_FAILED;
    for (int64_t row = 0; row < rows->count; row++)
        in_arm[row] = rows->treatments[row] == arm;
    EW_TRY(
        ew_regressor_fit(host, regressor, rows, rows->outcomes, in_arm, ew_seed_part(seed, arm)));
    host->release(host, in_arm);
    return EW_OK;
}

static ew_status fit_arm(const ew_host *host, void *context, int64_t arm) {
    const fitting *job = context;
    ew_regressor *regressor = &job->self->regressors[arm];
    EW_TRY(fit_outcome(host, regressor, job->rows, arm, ew_seed_part(job->seed, OUTCOME_SEED)));
    return job->self->design->by_arm
               ? ew_regressor_predict(host, regressor, job->rows, job->self->arms,
                                      job->expected + arm, NULL)
               : EW_OK;
}

static ew_status predict_fold(const ew_host *host, void *context, int64_t fold,
                              const ew_rows *training, const ew_rows *held_out, double *answers) {
    const fitting *job = context;
    const uint64_t seed = ew_seed_part(job->seed, HELD_OUT_SEED + fold);
    for (int64_t arm = 0; arm < job->self->arms; arm++) {
        ew_regressor regressor = job->self->regressors[arm];
        EW_TRY(fit_outcome(host, &regressor, training, arm, seed));
        EW_TRY(
            ew_regressor_predict(host, &regressor, held_out, job->self->arms, answers + arm, NULL));
        ew_models(host)->discard(host, regressor.fit);
    }
    return EW_OK;
}

static ew_status cross_fit(const ew_host *host, fitting *job) {
    const ew_learner_settings *settings = job->self->settings;
    ew_folds folds;
    EW_TRY(ew_folds_for(host, job->self->design->name, job->rows, settings->folds,
                        ew_seed_part(job->seed, FOLD_SEED), &folds));
    EW_TRY(ew_cross_fit(host, &folds, predict_fold, job, job->self->arms, job->expected));
    return ew_cross_fit_propensity(host, &folds, settings->propensity.items[0],
                                   ew_seed_part(job->seed, PROPENSITY_SEED), &job->propensity);
}

static ew_status fit_effect(const ew_host *host, void *context, int64_t index) {
    const fitting *job = context;
    const learner *self = job->self;
    const ew_rows *rows = job->rows;
    const int64_t pair[2] = {0, 1 + index / self->sides};
    double *values = EW_NEW(host, double, 2 * rows->count);
    if (!values)
        return EW_FAILED;
    double *weights = values + rows->count;
    for (int64_t i = 0; i < rows->count; i++) {
        ew_learner_row row = {.outcome = rows->outcomes[i]};
        for (int k = 0; k < 2; k++) {
            const int64_t at = i * self->arms + pair[k];
            row.is[k] = rows->treatments[i] == pair[k];
            row.expected[k] = job->expected[at];
            if (job->propensity)
                row.propensity[k] = fmax(job->propensity[at], self->settings->clip);
        }
        const ew_target target = self->design->target(&row);
        values[i] = target.value;
        weights[i] = self->design->by_arm && !row.is[index % 2] ? 0 : target.weight;
    }
    EW_TRY(ew_regressor_fit(host, &self->regressors[self->arms + index], rows, values, weights,
                            ew_seed_part(ew_seed_part(job->seed, EFFECT_SEED), index)));
    host->release(host, values);
    return EW_OK;
}

ew_status ew_learner_fit(const ew_host *host, const ew_learner_design *design, const void *settings,
                         const ew_rows *rows, uint64_t seed, void **state) {
    fitting job = {.rows = rows, .seed = seed};
    EW_TRY(new_learner(host, design, settings, rows->schema, &job.self));
    learner *self = *state = job.self;
    for (int64_t row = 0; row < rows->count; row++)
        self->shares[rows->treatments[row]] += 1.0 / rows->count;
    for (int64_t arm = 0; arm < self->arms; arm++)
        if (self->shares[arm] == 0)
            return EW_REFUSE(host, "%s has no training row in arm '%s'; merge or drop that arm",
                             design->name, rows->schema->treatment_names[arm]);
    job.expected = EW_NEW(host, double, (rows->count * self->arms));
    if (!job.expected)
        return EW_FAILED;

    EW_TRY(design->by_arm
               ? ew_propensity_fit(host, self->settings->propensity.items[0], rows,
                                   ew_seed_part(seed, PROPENSITY_SEED), &self->propensity)
               : cross_fit(host, &job));
    EW_TRY(host->progress(host, design->by_arm ? 0.1 : 0.7));
    EW_TRY(host->parallel(host, self->arms, fit_arm, &job));
    EW_TRY(host->parallel(host, self->count - self->arms, fit_effect, &job));
    host->release(host, job.propensity);
    host->release(host, job.expected);
    return EW_OK;
}

/* Predicting */

/* Turns one row's answers from every regressor into its outcomes, which take the first places.
 * They differ by the learned effects, and their average is that of the arms' own regressions. */
static void combine(const learner *self, const double *propensity, double *answers) {
    const int binary = self->schema->outcome_kind == EW_OUTCOME_BINARY;
    double control = self->shares[0] * answers[0], least = 0, most = 0;
    answers[0] = 0;
    for (int64_t arm = 1; arm < self->arms; arm++) {
        const double *sides = answers + self->arms + (arm - 1) * self->sides;
        double effect = sides[0];
        if (propensity) {
            const double either = propensity[0] + propensity[arm];
            effect += (either > 0 ? propensity[0] / either : 0.5) * (sides[1] - sides[0]);
        }
        control += self->shares[arm] * (answers[arm] - effect);
        answers[arm] = effect;
        least = fmin(least, effect);
        most = fmax(most, effect);
    }
    if (binary) /* the effects are kept whole if any chances can have them */
        control = fmax(fmin(control, 1 - most), -least);
    for (int64_t arm = 0; arm < self->arms; arm++)
        answers[arm] = binary ? fmin(fmax(control + answers[arm], 0), 1) : control + answers[arm];
}

ew_status ew_learner_predict(const ew_host *host, const void *state, const ew_query *query,
                             const ew_draws *draws) {
    const learner *self = state;
    const ew_rows *rows = query->rows;
    double *means = EW_NEW(host, double, (rows->count * (2 * self->count + self->arms)));
    if (!means)
        return EW_FAILED;
    double *noise = means + rows->count * self->count;
    double *propensity = noise + rows->count * self->count;
    for (int64_t k = 0; k < self->count; k++)
        EW_TRY(ew_regressor_predict(host, &self->regressors[k], rows, self->count, means + k,
                                    noise + k));
    if (self->propensity)
        EW_TRY(ew_propensity_predict(host, self->propensity, rows, propensity));
    for (int64_t row = 0; row < rows->count; row++) {
        combine(self, self->propensity ? propensity + row * self->arms : NULL,
                means + row * self->count);
        for (int64_t asked = 0; asked < query->asked; asked++) {
            const int64_t from = row * self->count + query->treatments[row * query->asked + asked];
            draws->mean[ew_draw_index(query, row, asked)] = means[from];
            draws->noise[ew_draw_index(query, row, asked)] = noise[from];
        }
    }
    return EW_OK;
}

ew_status ew_learner_save(const ew_host *host, const void *state, const ew_archive *archive) {
    const learner *self = state;
    for (long k = 0; k < self->count; k++)
        EW_TRY(ew_models(host)->save(host, self->regressors[k].fit, archive,
                                     ew_name("regression%ld", k).text));
    if (self->propensity)
        EW_TRY(ew_propensity_save(host, self->propensity, archive));
    return archive->write(archive, "shares", EW_F64, self->arms, self->shares);
}

ew_status ew_learner_load(const ew_host *host, const ew_learner_design *design,
                          const void *settings, const ew_schema *schema, const ew_archive *archive,
                          void **state) {
    learner *self;
    EW_TRY(new_learner(host, design, settings, schema, &self));
    *state = self;
    for (long k = 0; k < self->count; k++) {
        ew_regressor *regressor = &self->regressors[k];
        EW_TRY(ew_models(host)->load(host, regressor->model, regressor->schema, archive,
                                     ew_name("regression%ld", k).text, &regressor->fit));
    }
    if (design->by_arm)
        EW_TRY(ew_propensity_load(host, self->settings->propensity.items[0], schema, archive,
                                  &self->propensity));
    return archive->read(archive, "shares", EW_F64, self->arms, self->shares);
}

/* Chooses one of several candidates by cross-validation, and fits it to all the rows.
 *
 *     outcome loss = (y - mu(x, t))^2
 *     effect loss  = (y - m(x) - (mu(x, t) - sum over arms of e(x) mu(x, arm)))^2
 *
 * The second is the R-loss of Nie and Wager (2021), which sees only a candidate's differences
 * between arms. The propensity e is cross-fitted, and the mean outcome m is from the candidate with
 * the least outcome loss.
 *
 * A winner that gives no draws gets them from its fits to the folds, as a grouped jackknife. */
#include "folds.h"
#include "regressor.h"

#include <elsewise/sdk/fits.h>
#include <elsewise/sdk/memory.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <math.h>
#include <string.h>

enum { LOSS_EFFECT, LOSS_OUTCOME };
enum { FOLD_SEED, PROPENSITY_SEED, HELD_OUT_SEED };
enum { MOST_FOLDS = 100 };

typedef struct {
    ew_components candidates, propensity;
    int64_t folds;
    int32_t loss;
} tune_settings;

static const ew_option options[] = {
    {"candidates", EW_MODELS(tune_settings, candidates), .required = 1,
     .help = "The models to choose among; each may have a sweep"},
    {"loss", EW_CHOICE(tune_settings, loss), .fallback = "effect", .choices = "effect|outcome",
     .help = "What the choice is by; for a bundle or a plain regression, always the outcome"},
    {"folds", EW_INTEGER(tune_settings, folds), .fallback = "5", .low = 2, .high = MOST_FOLDS,
     .help = "Parts that the training rows are cut into"},
    {"propensity", EW_MODELS(tune_settings, propensity), .fallback = "[linear]",
     .help = "The model of each arm's chance, for the effect loss"},
};

typedef struct {
    int64_t choice, fold_count; /* no folds are kept of a model that gives draws */
    ew_fit *fit, **fold_fits;
} tuned;

static int judges_effects(const tune_settings *settings, const ew_schema *schema) {
    return settings->loss == LOSS_EFFECT && schema->treatment_kind == EW_TREATMENT_ARMS &&
           schema->treatment_count > 1;
}

static ew_status validate(const ew_host *host, const void *given, const ew_schema *schema) {
    const tune_settings *settings = given;
    const ew_host_models *models = ew_models(host);
    if (settings->candidates.count == 0)
        return EW_REFUSE(host, "tune needs candidates, as in `candidates: [linear, bart]`");
    for (int64_t i = 0; i < settings->candidates.count; i++) {
        const ew_component *candidate = settings->candidates.items[i];
        if (models->abilities(candidate) & EW_MODEL_NEEDS_FACTUAL)
            return EW_REFUSE(host,
                             "%s cannot predict for a new person, so tune cannot judge it; run it "
                             "as a model of its own",
                             models->name(candidate));
        EW_TRY(models->validate(host, candidate, schema));
    }
    return judges_effects(settings, schema)
               ? ew_validate_propensity(host, "tune", settings->propensity, schema)
               : EW_OK;
}

/* Choosing */

typedef struct {
    const ew_component *model;
    uint64_t seed;
    int64_t width;    /* the arms, or 1 if only a row's own treatment is asked */
    double *answers;  /* rows x width, held out */
    ew_fit **fits;    /* of each fold, if the model gives no draws */
    double losses[2]; /* by kind */
} trial;

static ew_status try_fold(const ew_host *host, void *context, int64_t fold, const ew_rows *training,
                          const ew_rows *held_out, double *answers) {
    const trial *one = context;
    const uint64_t seed = ew_seed_part(one->seed, HELD_OUT_SEED + fold);
    ew_fit *fit;
    EW_TRY(ew_fit_weighted(host, one->model, training, seed, &fit));
    EW_TRY(
        (one->width > 1 ? ew_predict_means : ew_predict_own)(host, fit, held_out, seed, answers));
    if (ew_models(host)->abilities(one->model) & EW_MODEL_DRAWS)
        ew_models(host)->discard(host, fit);
    else
        one->fits[fold] = fit;
    return EW_OK;
}

/* With a `reference`, that trial's mean over the arms stands in for this one's. */
static double mean_loss(const ew_rows *rows, const trial *one, const trial *reference,
                        const double *propensity) {
    double total = 0, weights = 0;
    for (int64_t row = 0; row < rows->count; row++) {
        const int64_t first = row * one->width, own = one->width > 1 ? rows->treatments[row] : 0;
        const double weight = ew_weight_of(rows, row);
        double error = rows->outcomes[row] - one->answers[first + own];
        for (int64_t at = first; reference && at < first + one->width; at++)
            error -= propensity[at] * (reference->answers[at] - one->answers[at]);
        total += weight * error * error;
        weights += weight;
    }
    return total / weights;
}

static int64_t best_trial(const trial *trials, int64_t count, int loss) {
    int64_t best = 0;
    for (int64_t i = 1; i < count; i++)
        best = trials[i].losses[loss] < trials[best].losses[loss] ? i : best;
    return best;
}

static ew_status run_trials(const ew_host *host, const tune_settings *settings,
                            const ew_folds *folds, uint64_t seed, trial *trials) {
    const ew_rows *rows = folds->rows;
    const int64_t count = settings->candidates.count;
    const int64_t width =
        judges_effects(settings, rows->schema) ? rows->schema->treatment_count : 1;
    for (int64_t i = 0; i < count; i++) {
        trial *one = &trials[i];
        *one = (trial){settings->candidates.items[i], seed, width,
                       .answers = EW_NEW(host, double, (rows->count * width)),
                       .fits = EW_NEW(host, ew_fit *, folds->count)};
        if (!one->answers || !one->fits)
            return EW_FAILED;
        EW_TRY(ew_cross_fit(host, folds, try_fold, one, width, one->answers));
        one->losses[LOSS_OUTCOME] = mean_loss(rows, one, NULL, NULL);
        EW_TRY(host->progress(host, (i + 1.0) / (count + 1)));
    }
    if (width == 1)
        return EW_OK;
    double *propensity;
    EW_TRY(ew_cross_fit_propensity(host, folds, settings->propensity.items[0],
                                   ew_seed_part(seed, PROPENSITY_SEED), &propensity));
    const trial *reference = &trials[best_trial(trials, count, LOSS_OUTCOME)];
    for (int64_t i = 0; i < count; i++)
        trials[i].losses[LOSS_EFFECT] = mean_loss(rows, &trials[i], reference, propensity);
    host->release(host, propensity);
    return EW_OK;
}

static ew_status record_choice(const ew_host *host, const trial *trials, int64_t count, int loss,
                               int64_t choice) {
    const char *series = loss == LOSS_EFFECT ? "held-out effect loss" : "held-out outcome loss";
    for (long i = 0; i < count; i++) {
        const char *description = ew_models(host)->describe(trials[i].model);
        const char *label = ew_format(host, "%ld. %s", i + 1, description);
        if (!label)
            return EW_FAILED;
        host->record(host, series, label, trials[i].losses[loss]);
        if (i == choice)
            ew_log(host, EW_LOG_NOTE, "tune chose %s, candidate %ld of %ld, by its %s", description,
                   i + 1, (long)count, series);
    }
    return EW_OK;
}

static ew_status fit(const ew_host *host, const void *given, const ew_rows *rows, uint64_t seed,
                     void **state) {
    const tune_settings *settings = given;
    const ew_host_models *models = ew_models(host);
    const int64_t count = settings->candidates.count;
    EW_TRY(validate(host, given, rows->schema));
    tuned *self = *state = EW_NEW(host, tuned, 1);
    trial *trials = EW_NEW(host, trial, count);
    if (!self || !trials)
        return EW_FAILED;
    ew_folds folds;
    EW_TRY(
        ew_folds_for(host, "tune", rows, settings->folds, ew_seed_part(seed, FOLD_SEED), &folds));
    EW_TRY(run_trials(host, settings, &folds, seed, trials));
    const int loss = judges_effects(settings, rows->schema) ? LOSS_EFFECT : LOSS_OUTCOME;
    self->choice = best_trial(trials, count, loss);
    EW_TRY(record_choice(host, trials, count, loss, self->choice));

    for (int64_t i = 0; i < count; i++) {
        for (int64_t fold = 0; i != self->choice && trials[i].fits[0] && fold < folds.count; fold++)
            models->discard(host, trials[i].fits[fold]);
        host->release(host, trials[i].answers);
    }
    const trial *winner = &trials[self->choice];
    self->fold_fits = winner->fits;
    self->fold_count = winner->fits[0] ? folds.count : 0;
    if (rows->weights && !(models->abilities(winner->model) & EW_MODEL_WEIGHTS))
        ew_log(host, EW_LOG_NOTE, "%s takes no weights, so tune resamples the rows by them",
               models->name(winner->model));
    return ew_fit_weighted(host, winner->model, rows, seed, &self->fit);
}

/* Predicting */

/* Each draw mixes the folds' deviations with normal weights, and its neighbour takes the opposite.
 * A chance moves no further than both can go. */
static void add_deviations(const tuned *self, const ew_query *query, const double *by_fold,
                           const double *normals, const ew_draws *draws) {
    const int64_t cells = query->rows->count * query->asked, folds = self->fold_count;
    const int binary = query->rows->schema->outcome_kind == EW_OUTCOME_BINARY;
    for (int64_t cell = 0; cell < cells; cell++) {
        double centre = 0, *mean = draws->mean + cell * query->draws;
        for (int64_t k = 0; k < folds; k++)
            centre += by_fold[k * cells + cell] / folds;
        const double room = binary ? fmin(mean[0], 1 - mean[0]) : INFINITY;
        for (int64_t pair = 0; pair < query->draws / 2; pair++) {
            double deviation = 0;
            for (int64_t k = 0; k < folds; k++)
                deviation += normals[pair * folds + k] * (by_fold[k * cells + cell] - centre);
            deviation = fmin(fmax(deviation, -room), room);
            mean[2 * pair] += deviation;
            mean[2 * pair + 1] -= deviation;
        }
    }
}

static ew_status predict(const ew_host *host, const void *state, const ew_query *query,
                         const ew_draws *draws) {
    const tuned *self = state;
    EW_TRY(ew_models(host)->predict(host, self->fit, query, draws));
    const int64_t cells = query->rows->count * query->asked, folds = self->fold_count;
    if (folds == 0 || query->draws == 1)
        return EW_OK;

    double *by_fold = EW_NEW(host, double, (2 * folds * cells));
    double *normals = EW_NEW(host, double, (query->draws / 2 * folds));
    if (!by_fold || !normals)
        return EW_FAILED;
    ew_query once = *query;
    once.draws = 1;
    for (int64_t k = 0; k < folds; k++) {
        const ew_draws answer = {.size = sizeof answer,
                                 .mean = by_fold + k * cells,
                                 .noise = by_fold + (folds + k) * cells};
        EW_TRY(ew_models(host)->predict(host, self->fold_fits[k], &once, &answer));
    }
    /* A variance from so few folds is itself unsure, so the draws follow Student's t. */
    ew_random random = ew_random_from(query->seed);
    for (int64_t pair = 0; pair < query->draws / 2; pair++) {
        const double degrees = folds - 1, chi_squared = 2 * ew_random_gamma(&random, degrees / 2);
        for (int64_t k = 0; k < folds; k++)
            normals[pair * folds + k] =
                ew_random_normal(&random) * degrees / sqrt(folds * chi_squared);
    }
    add_deviations(self, query, by_fold, normals, draws);
    return EW_OK;
}

static ew_status save(const ew_host *host, const void *state, const ew_archive *archive) {
    const tuned *self = state;
    const int64_t choice[] = {self->choice, self->fold_count};
    EW_TRY(archive->write(archive, "choice", EW_I64, EW_COUNT(choice), choice));
    for (long k = 0; k < self->fold_count; k++)
        EW_TRY(
            ew_models(host)->save(host, self->fold_fits[k], archive, ew_name("fold%ld", k).text));
    return ew_models(host)->save(host, self->fit, archive, "chosen");
}

static ew_status load(const ew_host *host, const void *given, const ew_schema *schema,
                      const ew_archive *archive, void **state) {
    const tune_settings *settings = given;
    int64_t choice[2];
    EW_TRY(archive->read(archive, "choice", EW_I64, EW_COUNT(choice), choice));
    if (choice[0] < 0 || choice[0] >= settings->candidates.count || choice[1] < 0 ||
        choice[1] == 1 || choice[1] > settings->folds)
        return EW_REFUSE(host, "tune: the saved choice is out of range; fit the model again");
    tuned *self = *state = EW_NEW(host, tuned, 1);
    ew_fit **fold_fits = EW_NEW(host, ew_fit *, choice[1]);
    if (!self || !fold_fits)
        return EW_FAILED;
    *self = (tuned){choice[0], choice[1], .fold_fits = fold_fits};
    const ew_component *model = settings->candidates.items[self->choice];
    for (long k = 0; k < self->fold_count; k++)
        EW_TRY(ew_models(host)->load(host, model, schema, archive, ew_name("fold%ld", k).text,
                                     &fold_fits[k]));
    return ew_models(host)->load(host, model, schema, archive, "chosen", &self->fit);
}

static const ew_model model = {
    .size = sizeof model,
    .abilities = EW_MODEL_TWO_ARMS | EW_MODEL_MANY_ARMS | EW_MODEL_BUNDLES | EW_MODEL_NO_TREATMENT |
                 EW_MODEL_CONTINUOUS_OUTCOME | EW_MODEL_BINARY_OUTCOME | EW_MODEL_DRAWS |
                 EW_MODEL_FACTUAL | EW_MODEL_WEIGHTS,
    .fit = fit,
    .predict = predict,
    .save = save,
    .load = load,
    .validate = validate,
};

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "tune",
          .summary = "Chooses among candidate models by cross-validation on the training rows",
          .vtable = &model, EW_OPTIONS(tune_settings, options))

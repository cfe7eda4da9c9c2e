/* The stages of a fit. The paper has only the last.
 *
 *     1. Fit the treatments alone, to count the confounders.
 *     2. Fit the linear decoder.
 *     3. Add the nonlinear terms, and keep them if the validation rows become more likely.
 *     4. Train what was chosen on all rows. */
#include "fohl.h"

#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <math.h>
#include <string.h>

typedef struct {
    double epochs;   /* as a share of the option */
    double from, to; /* its share of the progress */
} stage;

static const stage counting = {0.15, 0, 0.15}, linear = {0.25, 0.15, 0.25};
static const stage trial = {0.25, 0.25, 0.45}, last = {1, 0.45, 1}, only = {1, 0, 1};

/* A factor needs three indicators to be told from their own noise (Anderson and Rubin, 1956). */
enum { LEAST_FLAGS = 3 };

static const double longest_gradient = 5;

static ew_status train(const ew_host *host, fohl *model, const ew_rows *rows, uint64_t seed,
                       const stage *now, int validated) {
    const fohl_settings *settings = model->settings;
    ew_training plan = ew_latent_training(&model->base, fohl_loss, seed);
    plan.settings.epochs = (int64_t)ceil(now->epochs * plan.settings.epochs);
    plan.settings.validation = validated ? plan.settings.validation : 0;
    model->training_rows = rows->count * (1 - plan.settings.validation);
    plan.settings.batch_size =
        (int64_t)fmin(plan.settings.batch_size, ceil((double)rows->count / settings->least_steps));
    plan.cosine_decay = settings->cosine_decay;
    plan.clip_norm = settings->shared.training.preset == EW_PRESET_PAPER ? 0 : longest_gradient;
    plan.progress_from = now->from;
    plan.progress_to = now->to;
    plan.unrecorded = model->treatments_only;
    return ew_train(host, &plan, rows, NULL);
}

static ew_status start(const ew_host *host, const fohl_settings *settings, const ew_rows *rows,
                       uint64_t seed, fohl *model) {
    EW_TRY(ew_latent_build(host, &fohl_method, settings, rows->schema, &model->base));
    return fohl_start(host, model, rows, seed);
}

/* A direction that no treatment depends on would be free to pass noise off as a lasting trait. */
static ew_status count_confounders(const ew_host *host, const fohl_settings *settings,
                                   const ew_rows *rows, uint64_t seed, ew_latent_model *model) {
    const int64_t flags = ew_treatment_width(rows->schema), most = settings->shared.latent;
    model->latent = 0;
    if (flags >= LEAST_FLAGS) {
        fohl_settings plain = {.shared = settings->shared,
                               .decoder = DECODER_LINEAR,
                               .shrinkage = 1,
                               .laplace = 1,
                               .cosine_decay = 1,
                               .samples = 4,
                               .least_steps = 32};
        plain.shared.training =
            (ew_training_settings){.epochs = 100, .batch_size = 250, .learning_rate = 0.01};
        fohl factors = {.base = {.latent = most < flags ? most : flags, .scaling = model->scaling},
                        .treatments_only = 1};
        EW_TRY(start(host, &plain, rows, seed, &factors));
        EW_TRY(train(host, &factors, rows, seed, &counting, 0));
        EW_TRY(fohl_count_confounders(host, &factors, rows, seed, &model->latent));
    }
    if (model->latent == most && most < flags)
        ew_log(host, EW_LOG_WARNING,
               "fohl: the treatments may show more than %ld confounders; raise latent", (long)most);
    if (model->latent == 0 && settings->decoder == DECODER_NETWORK)
        model->latent = most; /* its only path from covariates to the outcome */
    else if (model->latent == 0)
        ew_log(host, EW_LOG_NOTE,
               "fohl: %s, so this fit is a regression that assumes no hidden confounding",
               flags < LEAST_FLAGS ? "hidden confounders show only in bundles of 3 or more flags"
                                   : "the treatments show no sign of a confounder");
    return EW_OK;
}

static ew_status try_nonlinear_terms(const ew_host *host, fohl *model, const ew_rows *rows,
                                     uint64_t seed) {
    int64_t size, held_out, *order = EW_NEW(host, int64_t, rows->count);
    if (!order)
        return EW_FAILED;
    ew_rows validation;
    EW_TRY(ew_validation_split(host, rows, model->base.settings->training.validation, seed, order,
                               &held_out));
    EW_TRY(ew_rows_select(host, rows, order, held_out, &validation));
    host->release(host, order);
    float *weights = ew_network_values(model->base.network, &size);
    float *linear_weights = EW_NEW(host, float, size);
    double *losses = linear_weights ? EW_NEW(host, double, 2 * held_out) : NULL;
    if (!losses)
        return EW_FAILED;

    memcpy(linear_weights, weights, size * sizeof *weights);
    EW_TRY(ew_latent_evaluate(host, &model->base, fohl_precise_loss, &validation, seed, losses));
    model->nonlinear = 1;
    EW_TRY(train(host, model, rows, seed, &trial, 1));
    EW_TRY(ew_latent_evaluate(host, &model->base, fohl_precise_loss, &validation, seed,
                              losses + held_out));
    const double evidence = fohl_evidence_of_gain(losses + held_out, losses, held_out);
    model->nonlinear = evidence > 1;
    if (!model->nonlinear)
        memcpy(weights, linear_weights, size * sizeof *weights);
    host->record(host, "evidence for nonlinear terms (kept above 1)", "validation", evidence);

    host->release(host, losses);
    host->release(host, linear_weights);
    ew_rows_release(host, &validation);
    return EW_OK;
}

ew_status fohl_fit(const ew_host *host, const void *given, const ew_rows *rows, uint64_t seed,
                   void **state) {
    const fohl_settings *settings = given;
    fohl *model = *state = EW_NEW(host, fohl, 1);
    if (!model)
        return EW_FAILED;
    EW_TRY(ew_scaling_fit(host, rows, &model->base.scaling));
    model->base.latent = settings->shared.latent;
    if (settings->count_latent)
        EW_TRY(count_confounders(host, settings, rows, seed, &model->base));
    EW_TRY(start(host, settings, rows, seed, model));
    if (settings->decoder == DECODER_NETWORK)
        return train(host, model, rows, seed, settings->count_latent ? &last : &only, 1);

    const int choosing =
        settings->decoder == DECODER_AUTO && settings->shared.training.validation > 0;
    EW_TRY(train(host, model, rows, seed, &linear, choosing));
    if (choosing)
        EW_TRY(try_nonlinear_terms(host, model, rows, seed));
    else
        model->nonlinear = settings->decoder != DECODER_LINEAR;
    return train(host, model, rows, ew_seed_part(seed, 3), &last, 0);
}

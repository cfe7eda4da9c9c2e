#include "method.h"

#include <elsewise/sdk/rows.h>
#include <math.h>

/* In standard deviations of the outcome. The floor keeps a noiseless outcome's likelihood finite.
 */
static const double usual_first_noise = 0.5, least_noise = 0.01;

/* On the outcome as an encoder's input. More would drown the other inputs. */
static const double most_gain = 10;

ew_status ew_latent_build(const ew_host *host, const ew_latent_method *method, const void *settings,
                          const ew_schema *schema, ew_latent_model *model) {
    model->method = method;
    model->settings = settings;
    model->schema = schema;
    model->features = schema->feature_count;
    model->flags = ew_treatment_width(schema);
    model->binary = schema->outcome_kind == EW_OUTCOME_BINARY;
    model->network = ew_network_new(host);
    const double first_noise = model->first_noise > 0 ? model->first_noise : usual_first_noise;
    model->log_noise = ew_parameters(host, model->network, 1, log(first_noise), 0);
    return model->log_noise ? method->build(host, model) : EW_FAILED;
}

static ew_status new_model(const ew_host *host, const ew_latent_method *method,
                           const ew_latent_settings *settings, const ew_schema *schema,
                           void **state) {
    ew_latent_model *model = *state = host->allocate(host, 1, method->state_size);
    if (!model)
        return EW_FAILED;
    model->latent = settings->latent;
    return ew_latent_build(host, method, settings, schema, model);
}

ew_status ew_latent_start(const ew_host *host, const ew_latent_method *method, const void *settings,
                          const ew_rows *rows, uint64_t seed, void **state) {
    EW_TRY(new_model(host, method, settings, rows->schema, state));
    ew_latent_model *model = *state;
    EW_TRY(ew_network_start(host, model->network, seed));
    return ew_scaling_fit(host, rows, &model->scaling);
}

ew_status ew_latent_load(const ew_host *host, const ew_latent_method *method, const void *settings,
                         const ew_schema *schema, const ew_archive *archive, void **state) {
    EW_TRY(new_model(host, method, settings, schema, state));
    return ew_latent_restore(host, archive, *state);
}

ew_status ew_latent_restore(const ew_host *host, const ew_archive *archive,
                            ew_latent_model *model) {
    EW_TRY(ew_network_load(host, model->network, archive, "network"));
    return ew_scaling_load(host, model->schema, archive, &model->scaling);
}

ew_status ew_latent_save(const ew_host *host, const void *state, const ew_archive *archive) {
    (void)host;
    const ew_latent_model *model = state;
    EW_TRY(ew_scaling_save(model->scaling, archive));
    return ew_network_save(model->network, archive, "network");
}

const ew_layers *ew_latent_network(const ew_host *host, const ew_latent_model *model,
                                   int64_t inputs, int64_t outputs, int32_t part) {
    return ew_stack(host, model->network,
                    (ew_stack_plan){.inputs = inputs,
                                    .width = model->settings->width,
                                    .depth = model->settings->depth,
                                    .outputs = outputs,
                                    .init = EW_INIT_SCALED,
                                    .output_init = EW_INIT_SCALED,
                                    .part = part});
}

ew_training ew_latent_training(const ew_latent_model *model, ew_loss *loss, uint64_t seed) {
    return (ew_training){.name = model->method->name,
                         .model = model,
                         .network = model->network,
                         .scaling = model->scaling,
                         .settings = model->settings->training,
                         .seed = seed,
                         .objective = {.loss = loss}};
}

ew_training ew_latent_half(const ew_latent_model *model, ew_loss *loss, uint64_t seed,
                           int32_t part) {
    ew_training training = ew_latent_training(model, loss, seed);
    training.objective.parts = 1U << part;
    training.progress_from = part == 0 ? 0.5 : 0;
    training.progress_to = training.progress_from + 0.5;
    training.unrecorded = part != 0;
    return training;
}

ew_status ew_latent_fit(const ew_host *host, const ew_latent_method *method, ew_loss *loss,
                        const void *settings, const ew_rows *rows, uint64_t seed, void **state) {
    EW_TRY(ew_latent_start(host, method, settings, rows, seed, state));
    const ew_training training = ew_latent_training(*state, loss, seed);
    return ew_train(host, &training, rows, NULL);
}

ew_status ew_latent_evaluate(const ew_host *host, const ew_latent_model *model, ew_loss *function,
                             const ew_rows *rows, uint64_t seed, double *values) {
    for (int64_t first = 0; first < rows->count; first += EW_LATENT_BLOCK) {
        const ew_rows block =
            ew_rows_slice(rows, first, (int64_t)fmin(rows->count - first, EW_LATENT_BLOCK));
        ew_batch batch;
        EW_TRY(ew_batch_new(host, model->network, model->scaling, &block, seed, &batch));
        const float *result = ew_values(function(model, &batch));
        EW_TRY(ew_tape_status(batch.tape));
        for (int64_t i = 0; i < block.count; i++)
            values[first + i] = result[i];
        ew_tape_release(batch.tape);
    }
    return EW_OK;
}

/* An encoder is slow to heed an outcome of unit variance when the likelihood is much sharper than
 * that. In units of a fixed noise it is also as the paper feeds it, when the variance is 1. */
const ew_tensor *ew_encoder_inputs(const ew_latent_model *model, const ew_tensor *covariates,
                                   const ew_tensor *treatments, const ew_tensor *outcomes) {
    const double fixed = model->binary ? 0 : sqrt(model->settings->outcome_variance);
    const double gain = fixed > 0 ? fmin(ew_outcome_scale(model->scaling) / fixed, most_gain) : 1;
    return ew_concat(ew_concat(covariates, treatments), ew_affine(outcomes, gain, 0));
}

const ew_tensor *ew_factual_columns(const ew_latent_model *model, const ew_batch *batch) {
    return ew_encoder_inputs(model, batch->covariates, batch->treatments, batch->outcomes);
}

const ew_tensor *ew_outcome_log_noise(const ew_latent_model *model, ew_tape *tape) {
    const double fixed = sqrt(model->settings->outcome_variance);
    if (fixed > 0)
        return ew_filled(tape, 1, 1, log(fmax(fixed / ew_outcome_scale(model->scaling), 1e-6)));
    return ew_ln(ew_affine(ew_exp(ew_parameter_row(tape, model->log_noise)), 1, least_noise));
}

const ew_tensor *ew_outcome_nll(const ew_latent_model *model, ew_tape *tape,
                                const ew_tensor *outcomes, const ew_tensor *decoded) {
    return model->binary ? ew_bernoulli_nll(outcomes, decoded)
                         : ew_gaussian_nll(outcomes, decoded, ew_outcome_log_noise(model, tape));
}

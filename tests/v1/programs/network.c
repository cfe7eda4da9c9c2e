/* A small network with the SDK: shared layers, then a head for each arm, as in TARNet (Shalit,
 * Johansson and Sontag 2017). Dropout stays on when predicting, which gives the draws.
 * pipeline.yaml says how to build and run it. */
#include <elsewise/sdk/nn.h>

typedef struct {
    ew_training_settings training;
    int64_t width;
    double dropout;
} settings;

static const ew_option options[] = {
    EW_TRAINING_OPTIONS(settings, (200, 2000), (100, 100), (2e-3, 1e-3), (0.2, 0.3), (20, 50)),
    {"width", EW_INTEGER(settings, width), .fallback = "64", .low = 1, .high = 1024,
     .help = "Units in each hidden layer"},
    {"dropout", EW_REAL(settings, dropout), .fallback = "0.1", .low = 0.01, .high = 0.9,
     .help = "The rate after each hidden layer"},
};

typedef struct {
    ew_network *network;
    ew_scaling *scaling;
    const ew_layers *shared, *log_noise;
    int binary;
    int64_t arms;
    const ew_layers *heads[];
} net;

/* `fit` and `load` both start here. A layer that fails shows in the network's next status. */
static net *build(const ew_host *host, const settings *chosen, const ew_schema *schema) {
    const int64_t arms = schema->treatment_count;
    net *model = host->allocate(host, 1, sizeof *model + arms * sizeof *model->heads);
    if (!model)
        return NULL;
    model->arms = arms;
    model->binary = schema->outcome_kind == EW_OUTCOME_BINARY;
    model->network = ew_network_new(host);
    model->log_noise = ew_parameters(host, model->network, 1, 0, 0);
    ew_stack_plan plan = {.inputs = schema->feature_count,
                          .width = chosen->width,
                          .depth = 2,
                          .dropout = chosen->dropout};
    model->shared = ew_stack(host, model->network, plan);
    plan.inputs = chosen->width;
    plan.depth = plan.outputs = 1;
    for (int64_t arm = 0; arm < arms; arm++)
        model->heads[arm] = ew_stack(host, model->network, plan);
    return model;
}

static const ew_tensor *loss(const void *state, const ew_batch *batch) {
    const net *model = state;
    const ew_tensor *features = ew_apply(model->shared, batch->covariates);
    const ew_tensor *output = ew_apply_by_arm(model->heads, model->arms, features, batch->arms);
    if (model->binary)
        return ew_bernoulli_nll(batch->outcomes, output);
    return ew_gaussian_nll(batch->outcomes, output,
                           ew_parameter_row(batch->tape, model->log_noise));
}

static ew_status fit(const ew_host *host, const void *given, const ew_rows *rows, uint64_t seed,
                     void **state) {
    const settings *chosen = given;
    net *model = *state = build(host, chosen, rows->schema);
    if (!model)
        return EW_FAILED;
    EW_TRY(ew_scaling_fit(host, rows, &model->scaling));
    EW_TRY(ew_network_start(host, model->network, seed));
    const ew_training training = {.name = "network",
                                  .model = model,
                                  .network = model->network,
                                  .scaling = model->scaling,
                                  .settings = chosen->training,
                                  .seed = seed,
                                  .objective = {.loss = loss}};
    return ew_train(host, &training, rows, NULL);
}

static ew_status predict(const ew_host *host, const void *state, const ew_query *query,
                         const ew_draws *draws) {
    const net *model = state;
    ew_batch batch;
    EW_TRY(ew_batch_new(host, model->network, model->scaling, query->rows, query->seed, &batch));
    const ew_tensor *noise = ew_exp(ew_parameter_row(batch.tape, model->log_noise));
    for (int64_t draw = 0; draw < query->draws; draw++) {
        ew_begin_draw(batch.tape, draw, query->draws);
        const ew_tensor *features = ew_apply(model->shared, batch.covariates);
        for (int64_t asked = 0; asked < query->asked; asked++) {
            const ew_tensor *output = ew_apply_by_arm(model->heads, model->arms, features,
                                                      ew_asked_arms(batch.tape, query, asked));
            ew_store_draw(query, draws, asked, draw, model->binary ? ew_sigmoid(output) : output,
                          noise);
        }
    }
    ew_unscale_draws(model->scaling, query, draws);
    return ew_tape_status(batch.tape);
}

static ew_status save(const ew_host *host, const void *state, const ew_archive *archive) {
    (void)host;
    const net *model = state;
    EW_TRY(ew_scaling_save(model->scaling, archive));
    return ew_network_save(model->network, archive, "network");
}

static ew_status load(const ew_host *host, const void *chosen, const ew_schema *schema,
                      const ew_archive *archive, void **state) {
    net *model = *state = build(host, chosen, schema);
    if (!model)
        return EW_FAILED;
    EW_TRY(ew_scaling_load(host, schema, archive, &model->scaling));
    return ew_network_load(host, model->network, archive, "network");
}

static const ew_model vtable = {
    .size = sizeof vtable,
    .abilities = EW_MODEL_TWO_ARMS | EW_MODEL_MANY_ARMS | EW_MODEL_CONTINUOUS_OUTCOME |
                 EW_MODEL_BINARY_OUTCOME | EW_MODEL_DRAWS,
    .fit = fit,
    .predict = predict,
    .save = save,
    .load = load,
};

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "network",
          .summary = "A small network with a head for each arm", .vtable = &vtable,
          EW_OPTIONS(settings, options))

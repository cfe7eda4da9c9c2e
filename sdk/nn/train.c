/* The one training loop: Adam (Kingma and Ba, 2015) on minibatches, with early stopping. */
#include "nn/network.h"

#include <elsewise/sdk/rows.h>
#include <math.h>
#include <string.h>

enum { STEPS_BETWEEN_REPORTS = 64, ROWS_FETCHED_AHEAD = 8 };

typedef struct {
    const ew_host *host;
    const ew_training *plan;
    const ew_rows *rows;
    ew_tape *tape;

    /* The rows, scaled: covariates, then treatment dummies, then the outcome. */
    float *table;
    int64_t dummy_count, table_width;
    int64_t *order; /* the held-out rows, then those to train on */
    int64_t held_out;

    /* Each is as long as the network's flat vector. The last two may be NULL. */
    float *momentum, *variance, *gradient, *average, *best;

    ew_random random;
    int64_t epoch, step, steps_an_epoch, best_epoch;
    double done;
} trainer;

static int has_arm(const ew_rows *rows, const int64_t *indices, int64_t count, int32_t arm) {
    for (int64_t i = 0; i < count; i++)
        if (rows->treatments[indices[i]] == arm)
            return 1;
    return 0;
}

static int trains_every_arm(const ew_rows *rows, const int64_t *order, int64_t held_out) {
    const int has_arms = rows->schema->treatment_kind == EW_TREATMENT_ARMS && rows->treatments;
    for (int32_t arm = 0; has_arms && arm < rows->schema->treatment_count; arm++)
        if (!has_arm(rows, order + held_out, rows->count - held_out, arm) &&
            has_arm(rows, order, held_out, arm))
            return 0;
    return held_out < rows->count;
}

ew_status ew_validation_split(const ew_host *host, const ew_rows *rows, double share, uint64_t seed,
                              int64_t *order, int64_t *held_out) {
    const int64_t wanted = (int64_t)ceil(share * rows->count - 1e-9);
    const int64_t place = wanted < rows->count ? wanted : rows->count > 0 ? rows->count - 1 : 0;
    EW_TRY(ew_rows_stratify(host, rows, ew_seed_part(seed, 0), order));
    *held_out = ew_rows_cut(rows, order, place);
    ew_rows unclustered = ew_rows_slice(rows, 0, rows->count);
    if (!unclustered.clusters || trains_every_arm(rows, order, *held_out))
        return EW_OK;

    /* An arm that is never trained is worse than a cluster on both sides. */
    unclustered.clusters = NULL;
    *held_out = place;
    return ew_rows_stratify(host, &unclustered, ew_seed_part(seed, 0), order);
}

static void fill_table(const trainer *t) {
    const ew_rows *rows = t->rows;
    const int64_t features = rows->schema->feature_count, width = ew_treatment_width(rows->schema);
    for (int64_t i = 0; i < rows->count; i++) {
        float *row = t->table + i * t->table_width;
        ew_scale_covariates(t->plan->scaling, rows->covariates + i * features, 1, row);
        ew_dummy_code(rows->schema, rows->treatments + i * width, row + features);
        row[t->table_width - 1] = ew_scale_outcome(t->plan->scaling, rows->outcomes[i]);
    }
}

/* Stops at the first failure, so that only one is logged. */
static void *take(const trainer *t, int64_t count, int64_t item_size) {
    void *memory = t->tape->status == EW_OK ? t->host->allocate(t->host, count, item_size) : NULL;
    t->tape->status = memory ? EW_OK : EW_FAILED;
    return memory;
}

static ew_status set_up(trainer *t) {
    const ew_training *plan = t->plan;
    const int64_t size = plan->network->size + EW_SLACK;
    t->tape = ew_tape_new(t->host, plan->network);
    if (!t->tape)
        return EW_FAILED;
    t->dummy_count = ew_dummy_count(t->rows->schema);
    t->table_width = t->rows->schema->feature_count + t->dummy_count + 1;
    t->order = take(t, t->rows->count, sizeof *t->order);
    EW_TRY(t->tape->status);
    EW_TRY(ew_validation_split(t->host, t->rows, plan->settings.validation, plan->seed, t->order,
                               &t->held_out));
    t->table = take(t, t->rows->count * t->table_width, sizeof(float));
    t->momentum = take(t, size, sizeof(float));
    t->variance = take(t, size, sizeof(float));
    t->gradient = take(t, size, sizeof(float));
    t->average = plan->averaging > 0 ? take(t, size, sizeof(float)) : NULL;
    t->best = t->held_out > 0 ? take(t, size, sizeof(float)) : NULL;
    EW_TRY(t->tape->status);

    fill_table(t);
    t->tape->parameter_gradient = t->gradient;
    t->random = ew_random_from(ew_seed_part(plan->seed, 1));
    t->steps_an_epoch = ew_strided(t->rows->count - t->held_out, plan->settings.batch_size);
    return EW_OK;
}

static void release_trainer(const trainer *t) {
    const void *memory[] = {t->order,    t->table,   t->momentum, t->variance,
                            t->gradient, t->average, t->best};
    for (int64_t i = 0; i < EW_COUNT(memory); i++)
        t->host->release(t->host, memory[i]);
    ew_tape_release(t->tape);
}

static ew_batch load_batch(const trainer *t, const int64_t *indices, int64_t count) {
    ew_tape *tape = t->tape;
    const int64_t features = t->rows->schema->feature_count;
    const int64_t width = ew_treatment_width(t->rows->schema);
    ew_tape_rewind(tape);
    ew_tensor *covariates = ew_leaf(tape, count, features);
    ew_tensor *treatments = ew_leaf(tape, count, t->dummy_count);
    ew_tensor *outcomes = ew_leaf(tape, count, 1);
    int32_t *arms = EW_SCRATCH(tape, int32_t, count * width);
    for (int64_t i = 0; arms && i < count; i++) {
        const int64_t ahead = indices[i + ROWS_FETCHED_AHEAD < count ? i + ROWS_FETCHED_AHEAD : i];
        __builtin_prefetch(t->table + ahead * t->table_width);
        __builtin_prefetch(t->table + (ahead + 1) * t->table_width - 1);
        __builtin_prefetch(t->rows->treatments + ahead * width);

        const float *row = t->table + indices[i] * t->table_width;
        memcpy(covariates->values + i * features, row, features * sizeof *row);
        memcpy(treatments->values + i * t->dummy_count, row + features,
               t->dummy_count * sizeof *row);
        outcomes->values[i] = row[t->table_width - 1];
        memcpy(arms + i * width, t->rows->treatments + indices[i] * width, width * sizeof *arms);
    }
    return (ew_batch){.tape = tape,
                      .count = count,
                      .indices = indices,
                      .training = tape->learning != 0,
                      .epoch = t->epoch,
                      .covariates = covariates,
                      .arms = arms,
                      .treatments = treatments,
                      .outcomes = outcomes};
}

static ew_status diverged(const trainer *t, const char *what) {
    return EW_FAIL(t->host, "%s: %s is not finite at epoch %lld; try a lower learning_rate",
                   t->plan->name ? t->plan->name : "network", what, (long long)t->epoch + 1);
}

/* Evaluates a loss on the `index`th of `parts` near-equal batches, so that none is tiny, and adds
 * its share of the mean over all `count` rows to `mean`. Backpropagates if the tape is learning. */
static ew_status evaluate(const trainer *t, ew_loss *loss, const int64_t *indices, int64_t count,
                          int64_t index, int64_t parts, double *mean) {
    const int64_t first = index * count / parts, end = (index + 1) * count / parts;
    const ew_batch batch = load_batch(t, indices + first, end - first);
    EW_TRY(t->tape->status);
    const ew_tensor *value = ew_mean(loss(t->plan->model, &batch));
    if (!value)
        ew_misfit(t->tape, "the loss");
    else if (!isfinite(value->values[0]))
        return diverged(t, batch.training ? "the training loss" : "the validation loss");
    else
        *mean += (double)value->values[0] * batch.count / count;
    ew_backpropagate(value);
    return t->tape->status;
}

static ew_adam_step plan_step(const trainer *t) {
    const ew_training *plan = t->plan;
    const double done = (t->step - 1.0) / ((double)plan->settings.epochs * t->steps_an_epoch);
    const double schedule = plan->cosine_decay ? (1 + cos(M_PI * done)) / 2 : 1;
    const double correction =
        sqrt(1 - pow(EW_ADAM_MEMORY, t->step)) / (1 - pow(EW_ADAM_MOMENTUM, t->step));
    ew_adam_step step = {.rate = (float)(plan->settings.learning_rate * schedule * correction),
                         .gradient_scale = 1};
    if (plan->clip_norm > 0) {
        const double norm =
            sqrt(t->tape->kernels->sum_of_squares(t->gradient, plan->network->size));
        step.gradient_scale = norm > plan->clip_norm ? (float)(plan->clip_norm / norm) : 1;
    }
    return step;
}

static void update(const trainer *t, ew_adam_step step, int64_t first, int64_t count) {
    t->tape->kernels->adam(&step, count, t->plan->network->values + first, t->gradient + first,
                           t->momentum + first, t->variance + first);
}

static ew_status descend(const trainer *t, ew_objective objective, int64_t batch, double *mean) {
    t->tape->learning = objective.parts ? objective.parts : UINT32_MAX;
    EW_TRY(evaluate(t, objective.loss, t->order + t->held_out, t->rows->count - t->held_out, batch,
                    t->steps_an_epoch, mean));
    const ew_adam_step step = plan_step(t);
    for (const ew_layer *layer = t->plan->network->first; layer; layer = layer->next)
        if (ew_in_parts(layer, t->tape->learning)) {
            const ew_adam_step decaying = {step.rate, step.gradient_scale, 2 * layer->l2};
            update(t, decaying, layer->weights, layer->weight_count);
            update(t, step, layer->biases, layer->units);
        }
    return EW_OK;
}

/* With early stopping `epochs` is only a limit, so the loss is taken to improve for as long again.
 */
static ew_status report_progress(trainer *t) {
    const ew_training *plan = t->plan;
    const double likely = t->best ? 2.0 * t->best_epoch + plan->settings.patience + 1 : INFINITY;
    t->done = fmax(t->done, t->step / (fmin(plan->settings.epochs, likely) * t->steps_an_epoch));
    const double to = plan->progress_to > 0 ? plan->progress_to : 1;
    return t->host->progress(t->host, plan->progress_from + t->done * (to - plan->progress_from));
}

static ew_status train_epoch(trainer *t, double *loss) {
    const ew_training *plan = t->plan;
    ew_random_shuffle(&t->random, t->order + t->held_out, t->rows->count - t->held_out);
    t->tape->parameters = plan->network->values;
    t->tape->dropout = EW_DROPOUT_BY_ROW;
    t->tape->random = ew_random_from(ew_random_bits(&t->random));
    *loss = 0;
    for (int64_t batch = 0; batch < t->steps_an_epoch; batch++) {
        t->step++;
        if (plan->adversary.loss)
            EW_TRY(descend(t, plan->adversary, batch, &(double){0}));
        EW_TRY(descend(t, plan->objective, batch, loss));
        if (t->average) {
            const double span = fmin(t->step, fmax(1, plan->averaging * t->steps_an_epoch));
            t->tape->kernels->move_towards(plan->network->values, plan->network->size,
                                           (float)(1 / span), t->average);
        }
        if (batch % STEPS_BETWEEN_REPORTS == 0)
            EW_TRY(report_progress(t));
    }
    return EW_OK;
}

static const float *current_weights(const trainer *t) {
    return t->average ? t->average : t->plan->network->values;
}

/* Its noise is the same at every epoch, so that only the weights make the loss differ. */
static ew_status validate(const trainer *t, double *loss) {
    const ew_training *plan = t->plan;
    t->tape->parameters = current_weights(t);
    t->tape->learning = 0;
    t->tape->dropout = EW_DROPOUT_OFF;
    t->tape->random = ew_random_from(ew_seed_part(plan->seed, 2));
    const int64_t batches = ew_strided(t->held_out, plan->settings.batch_size);
    *loss = 0;
    for (int64_t batch = 0; batch < batches; batch++)
        EW_TRY(evaluate(t, plan->validation_loss ? plan->validation_loss : plan->objective.loss,
                        t->order, t->held_out, batch, batches, loss));
    return EW_OK;
}

static void record(const trainer *t, const char *series, double loss) {
    if (!t->plan->unrecorded)
        t->host->record(t->host, series, NULL, loss);
}

static ew_status run_epochs(trainer *t, ew_training_result *result) {
    const ew_training_settings *settings = &t->plan->settings;
    const ew_network *network = t->plan->network;
    *result = (ew_training_result){.loss = INFINITY};
    while (result->epochs < settings->epochs &&
           (!t->best || result->epochs == 0 ||
            result->epochs - result->best_epoch < settings->patience)) {
        double loss;
        t->epoch = result->epochs++;
        EW_TRY(train_epoch(t, &loss));
        record(t, "training loss", loss);
        if (t->best) {
            EW_TRY(validate(t, &loss));
            record(t, "validation loss", loss);
            if (loss >= result->loss)
                continue;
            memcpy(t->best, current_weights(t), network->size * sizeof *t->best);
        }
        result->loss = loss;
        result->best_epoch = t->best_epoch = result->epochs;
    }
    memmove(network->values, t->best ? t->best : current_weights(t), network->size * sizeof(float));
    for (int64_t i = 0; i < network->size; i++)
        if (!isfinite(network->values[i]))
            return diverged(t, "a gradient of the loss");
    return EW_OK;
}

ew_status ew_train(const ew_host *host, const ew_training *training, const ew_rows *rows,
                   ew_training_result *result) {
    const ew_training_settings *settings = &training->settings;
    if (!training->network || !training->network->values || !training->objective.loss ||
        !training->scaling)
        return EW_FAIL(host, "ew_train needs a started network, a scaling and an objective");
    if (rows->count < 1 || settings->epochs < 1 || settings->batch_size < 1 ||
        !(settings->validation >= 0 && settings->validation < 1))
        return EW_FAIL(host, "ew_train needs at least one row, one epoch and one row a batch, and "
                             "a validation share below 1");
    trainer t = {.host = host, .plan = training, .rows = rows};
    ew_training_result unwanted;
    ew_status status = set_up(&t);
    if (status == EW_OK) {
        const uint64_t denormals = ew_flush_denormals();
        status = run_epochs(&t, result ? result : &unwanted);
        ew_restore_denormals(denormals);
    }
    release_trainer(&t);
    return status;
}

/* The two-part model of an amount that is never negative: Duan, Manning, Morris and Newhouse
 * (1983).
 *
 *     mu(x, a) = P(y > 0 | x, a)  exp E(log y | y > 0, x, a)  smearing(a)
 *
 * Logarithms have no long tail, so they are far easier to learn than the amounts. The smearing
 * factor is the mean of exp(residual), which takes the residuals to be alike within an arm. */
#include <elsewise/model.h>
#include <elsewise/sdk/fits.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <math.h>

typedef struct {
    ew_components base;
} settings;

static const ew_option options[] = {
    {"base", EW_MODELS(settings, base), .fallback = "[splines]",
     .help = "The model of both parts: whether there is any amount, and its logarithm"},
};

/* An arm's residuals are taken to vary as all do, until they differ by this many standard errors.
 */
static const double tolerated_errors = 2;

enum { CHANCE, SIZE, PART_COUNT };
static const char *const part_names[PART_COUNT] = {"chance", "size"};

typedef struct {
    ew_schema binary;
    ew_fit *parts[PART_COUNT]; /* no chance if no outcome is zero, and no size if all are */
    double ceiling;            /* of the logarithm */
    double square_ratio;       /* an amount's mean square, over its squared mean */
    double *smearing;          /* by arm */
} two_part;

static ew_schema binary_schema(const ew_schema *schema) {
    ew_schema binary = *schema;
    binary.outcome_kind = EW_OUTCOME_BINARY;
    return binary;
}

static ew_status validate(const ew_host *host, const void *given, const ew_schema *schema) {
    const settings *chosen = given;
    if (chosen->base.count != 1)
        return EW_REFUSE(host, "two_part takes one base model; list exactly one");
    const ew_schema binary = binary_schema(schema);
    EW_TRY(ew_models(host)->validate(host, chosen->base.items[0], &binary));
    return ew_models(host)->validate(host, chosen->base.items[0], schema);
}

static two_part *new_model(const ew_host *host, const ew_schema *schema) {
    two_part *model = EW_NEW(host, two_part, 1);
    if (!model || !(model->smearing = EW_NEW(host, double, schema->treatment_count)))
        return NULL;
    model->binary = binary_schema(schema);
    return model;
}

typedef struct {
    double weight, weight_squares, squares, fourths, factors, factor_squares;
} residual_sums;

static void add_residual(double residual, double weight, residual_sums *sums) {
    sums->weight += weight;
    sums->weight_squares += weight * weight;
    sums->squares += weight * residual * residual;
    sums->fourths += weight * pow(residual, 4);
    sums->factors += weight * exp(residual);
    sums->factor_squares += weight * exp(2 * residual);
}

/* How much more an arm's residuals vary than all do, less what chance explains. */
static double excess_variance(const residual_sums *arm, const residual_sums *all) {
    if (arm->weight == 0 || arm->weight == all->weight)
        return 0;
    const double variance = all->squares / all->weight;
    const double excess = arm->squares / arm->weight - variance;
    const double by_chance = (all->fourths / all->weight - variance * variance) *
                             arm->weight_squares / pow(arm->weight, 2) *
                             (1 - arm->weight / all->weight);
    const double tolerated = tolerated_errors * tolerated_errors * by_chance;
    return excess * excess > tolerated ? excess - tolerated / excess : 0;
}

/* An arm's own mean of exp(residual) would bring the long tail's noise back. So the arms share one,
 * and differ from it as lognormals of their variances would. */
static ew_status smear(const ew_host *host, const ew_rows *logs, uint64_t seed, two_part *model) {
    const int64_t arms = logs->schema->treatment_count;
    double *means = EW_NEW(host, double, logs->count *arms);
    residual_sums all = {0}, *by_arm = means ? EW_NEW(host, residual_sums, arms) : NULL;
    if (!by_arm)
        return EW_FAILED;
    EW_TRY(ew_predict_means(host, model->parts[SIZE], logs, seed, means));
    model->ceiling = -INFINITY;
    for (int64_t row = 0; row < logs->count; row++) {
        const int32_t arm = logs->treatments[row];
        const double residual = fmin(logs->outcomes[row] - means[row * arms + arm], 100);
        add_residual(residual, logs->weights ? logs->weights[row] : 1, &by_arm[arm]);
        add_residual(residual, logs->weights ? logs->weights[row] : 1, &all);
        model->ceiling = fmax(model->ceiling, logs->outcomes[row] + 1);
    }
    double total = 0;
    for (int64_t arm = 0; arm < arms; arm++) {
        model->smearing[arm] = exp(fmin(excess_variance(&by_arm[arm], &all) / 2, 100));
        total += by_arm[arm].weight * model->smearing[arm];
    }
    for (int64_t arm = 0; arm < arms; arm++)
        model->smearing[arm] *= all.factors / total;
    model->square_ratio = all.factor_squares * all.weight / (all.factors * all.factors);
    host->release(host, means);
    host->release(host, by_arm);
    return EW_OK;
}

static ew_status fit(const ew_host *host, const void *given, const ew_rows *rows, uint64_t seed,
                     void **state) {
    const ew_component *base = ((const settings *)given)->base.items[0];
    two_part *model = *state = new_model(host, rows->schema);
    double *targets = model ? EW_NEW(host, double, rows->count) : NULL;
    int64_t *positive = targets ? EW_NEW(host, int64_t, rows->count) : NULL, count = 0;
    if (!positive)
        return EW_FAILED;
    for (int64_t row = 0; row < rows->count; row++) {
        if (rows->outcomes[row] < 0)
            return EW_REFUSE(host,
                             "two_part takes no negative outcome, and one is %g; use splines with "
                             "`link: log`",
                             rows->outcomes[row]);
        targets[row] = rows->outcomes[row] > 0;
        positive[count] = row;
        count += rows->outcomes[row] > 0;
    }
    ew_rows part = ew_rows_slice(rows, 0, rows->count), logs;
    part.outcomes = targets;
    part.schema = &model->binary;
    if (count < rows->count)
        EW_TRY(ew_models(host)->fit(host, base, &part, ew_seed_part(seed, CHANCE),
                                    &model->parts[CHANCE]));
    if (count == 0)
        return EW_OK;
    for (int64_t i = 0; i < count; i++)
        targets[positive[i]] = log(rows->outcomes[positive[i]]);
    part.schema = rows->schema;
    EW_TRY(ew_rows_select(host, &part, positive, count, &logs));
    EW_TRY(ew_models(host)->fit(host, base, &logs, ew_seed_part(seed, SIZE), &model->parts[SIZE]));
    EW_TRY(smear(host, &logs, seed, model));
    ew_rows_release(host, &logs);
    host->release(host, targets);
    host->release(host, positive);
    return EW_OK;
}

/* Turns one question's draws of the logarithm into expected amounts. Their mean is that of the
 * parts' means, so it is the same however many are drawn. */
static void combine(const two_part *model, int32_t arm, const double *chances, int64_t count,
                    double *means, double *noise) {
    double chance = 0, logarithm = 0, total = 1e-300;
    for (int64_t i = 0; i < count; i++) {
        chance += chances[i] / count;
        logarithm += means[i] / count;
    }
    for (int64_t i = 0; i < count; i++)
        total += means[i] = chances[i] * exp(fmin(means[i] - logarithm, 30));
    const double amount = exp(fmin(logarithm, model->ceiling)) * model->smearing[arm];
    for (int64_t i = 0; i < count; i++) {
        means[i] = means[i] / total * count * chance * amount;
        noise[i] = amount * sqrt(fmax(chance * (model->square_ratio - chance), 0));
    }
}

static ew_status predict(const ew_host *host, const void *state, const ew_query *query,
                         const ew_draws *draws) {
    const two_part *model = state;
    const int64_t questions = query->rows->count * query->asked, count = query->draws;
    double *chances = EW_NEW(host, double, questions *count);
    if (!chances)
        return EW_FAILED;
    for (int64_t i = 0; i < questions * count; i++) {
        chances[i] = 1;
        draws->mean[i] = 0;
    }
    if (model->parts[CHANCE]) {
        ew_rows rows = ew_rows_covariates(query->rows);
        rows.schema = &model->binary;
        const ew_query whether = {sizeof whether,
                                  0,
                                  &rows,
                                  query->asked,
                                  query->treatments,
                                  count,
                                  ew_seed_part(query->seed, CHANCE)};
        EW_TRY(ew_models(host)->predict(host, model->parts[CHANCE], &whether,
                                        &(ew_draws){sizeof(ew_draws), 0, chances, draws->noise}));
    }
    if (model->parts[SIZE])
        EW_TRY(ew_models(host)->predict(host, model->parts[SIZE], query, draws));
    for (int64_t i = 0; i < questions; i++)
        combine(model, query->treatments[i], chances + i * count, count, draws->mean + i * count,
                draws->noise + i * count);
    return EW_OK;
}

static ew_status save(const ew_host *host, const void *state, const ew_archive *archive) {
    const two_part *model = state;
    const uint8_t present[] = {model->parts[CHANCE] != NULL, model->parts[SIZE] != NULL};
    const double scalars[] = {model->ceiling, model->square_ratio};
    for (int part = 0; part < PART_COUNT; part++)
        if (present[part])
            EW_TRY(ew_models(host)->save(host, model->parts[part], archive, part_names[part]));
    EW_TRY(archive->write(archive, "parts", EW_U8, PART_COUNT, present));
    EW_TRY(archive->write(archive, "scalars", EW_F64, EW_COUNT(scalars), scalars));
    return archive->write(archive, "smearing", EW_F64, model->binary.treatment_count,
                          model->smearing);
}

static ew_status load(const ew_host *host, const void *given, const ew_schema *schema,
                      const ew_archive *archive, void **state) {
    EW_TRY(validate(host, given, schema));
    two_part *model = *state = new_model(host, schema);
    if (!model)
        return EW_FAILED;
    uint8_t present[PART_COUNT];
    double scalars[2];
    EW_TRY(archive->read(archive, "parts", EW_U8, PART_COUNT, present));
    EW_TRY(archive->read(archive, "scalars", EW_F64, EW_COUNT(scalars), scalars));
    model->ceiling = scalars[0];
    model->square_ratio = scalars[1];
    for (int part = 0; part < PART_COUNT; part++)
        if (present[part])
            EW_TRY(ew_models(host)->load(host, ((const settings *)given)->base.items[0],
                                         part == CHANCE ? &model->binary : schema, archive,
                                         part_names[part], &model->parts[part]));
    return archive->read(archive, "smearing", EW_F64, schema->treatment_count, model->smearing);
}

static const ew_model model = {
    .size = sizeof(ew_model),
    .abilities = EW_MODEL_TWO_ARMS | EW_MODEL_MANY_ARMS | EW_MODEL_NO_TREATMENT |
                 EW_MODEL_CONTINUOUS_OUTCOME | EW_MODEL_DRAWS | EW_MODEL_WEIGHTS,
    .fit = fit,
    .predict = predict,
    .save = save,
    .load = load,
    .validate = validate,
};

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "two_part",
          .summary = "For amounts: the chance of any, times a model of the logarithm",
          .vtable = &model, EW_OPTIONS(settings, options))

/* Bayesian adaptive splines, after Denison, Mallick and Smith (1998), "Bayesian MARS".
 *
 *     link(expected outcome under arm a) = sum over terms of coefficient x contrast(a) x factors(x)
 *
 * A term multiplies up to three factors, each a line, step, hinge or curve in one column. The first
 * may follow a mix of columns instead, as in projection pursuit. A term is shared by all arms, or
 * has a contrast between them, and only the second kind makes effects vary.
 * A Markov chain adds, drops and alters terms, so the draws allow for not knowing which are real.
 */
#include "chain.h"

#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <math.h>

typedef struct {
    chain_plan plan;
    int32_t link;
    ew_components propensity;
} settings;

static const ew_option options[] = {
    {"link", EW_CHOICE(settings, link), .fallback = "identity", .choices = "identity|log",
     .help = "With log, terms multiply. A binary outcome always has the logit"},
    {"chains", EW_INTEGER(settings, plan.chains), .fallback = "4", .low = 1, .high = 256,
     .help = "Independent chains, whose draws are pooled"},
    {"burn_in", EW_INTEGER(settings, plan.burn_in), .fallback = "60", .low = 0, .high = 1e6,
     .help = "Draws of each chain before any is kept; with few rows, each takes a sweep"},
    {"kept", EW_INTEGER(settings, plan.kept), .fallback = "50", .low = 1, .high = 1e4,
     .help = "Posterior draws kept from each chain"},
    {"effort", EW_REAL(settings, plan.effort), .fallback = "3", .low = 0, .high = 100,
     .help = "Multiplies the moves in a sweep, where rows are few enough to make them cheap"},
    {"terms", EW_INTEGER(settings, plan.terms), .fallback = "80", .low = 1, .high = 2000,
     .help = "About the most terms in a draw"},
    {"propensity", EW_MODELS(settings, propensity),
     .fallback = "[{use: linear, with: {penalty: 20}}]",
     .help = "A model whose propensities become columns, against confounding; [] for none"},
};

/* Past these a propensity is slow to fit, or so overfitted that it gives the arm away. */
enum { PROPENSITY_ARMS = 5, PROPENSITY_FEATURES = 300, PROPENSITY_ROWS_A_FEATURE = 10 };

static const ew_component *propensity_model(const settings *chosen) {
    return chosen->propensity.count ? chosen->propensity.items[0] : NULL;
}

static int takes_propensity(const ew_rows *rows) {
    const int64_t arms = rows->schema->treatment_count, features = rows->schema->feature_count;
    return arms > 1 && arms <= PROPENSITY_ARMS && features > 0 && features <= PROPENSITY_FEATURES &&
           rows->count >= PROPENSITY_ROWS_A_FEATURE * features;
}

static ew_status validate(const ew_host *host, const void *given, const ew_schema *schema) {
    const settings *chosen = given;
    if (schema->treatment_count > ARM_LIMIT)
        return EW_REFUSE(host, "splines takes at most %d arms, not %lld; merge some, or use linear",
                         ARM_LIMIT, (long long)schema->treatment_count);
    if (chosen->propensity.count > 1)
        return EW_REFUSE(host, "splines takes one propensity model; list no more");
    return EW_OK;
}

static void set_units(const ew_host *host, const ew_rows *rows, spline_model *model) {
    double total = 0, mean = 0, squares = 0;
    for (int64_t row = 0; row < rows->count; row++) {
        const double weight = ew_weight_of(rows, row);
        const double step = rows->outcomes[row] - mean;
        total += weight;
        mean += step * weight / total;
        squares += weight * step * (rows->outcomes[row] - mean);
    }
    if (model->link == LINK_IDENTITY) {
        model->centre = mean;
        model->scale = squares > 0 ? sqrt(squares / total) : 1e-100;
    } else if (model->link == LINK_LOGIT) {
        model->scale = 1;
        model->baseline = log((mean * total + 0.5) / ((1 - mean) * total + 0.5));
    } else {
        model->log = log_link_for(host, rows);
        model->scale = model->log.unit;
    }
}

static ew_status fit(const ew_host *host, const void *given, const ew_rows *rows, uint64_t seed,
                     void **state) {
    const settings *chosen = given;
    spline_model *model = *state = EW_NEW(host, spline_model, 1);
    if (!model)
        return EW_FAILED;
    model->schema = rows->schema;
    model->link = rows->schema->outcome_kind == EW_OUTCOME_BINARY ? LINK_LOGIT : chosen->link;
    set_units(host, rows, model);
    if (propensity_model(chosen) && takes_propensity(rows)) {
        ew_rows unweighted = ew_rows_slice(rows, 0, rows->count);
        unweighted.weights = NULL;
        EW_TRY(ew_propensity_fit(host, propensity_model(chosen), &unweighted, ew_seed_part(seed, 1),
                                 &model->propensity));
    }
    EW_TRY(choose_inputs(host, rows, model));
    return sample_terms(host, &chosen->plan, rows, ew_seed_part(seed, 0), model);
}

static ew_status load(const ew_host *host, const void *chosen, const ew_schema *schema,
                      const ew_archive *archive, void **state) {
    return splines_load(host, propensity_model(chosen), schema, archive, state);
}

static const ew_model model = {
    .size = sizeof(ew_model),
    .abilities = EW_MODEL_TWO_ARMS | EW_MODEL_MANY_ARMS | EW_MODEL_NO_TREATMENT |
                 EW_MODEL_CONTINUOUS_OUTCOME | EW_MODEL_BINARY_OUTCOME | EW_MODEL_DRAWS |
                 EW_MODEL_WEIGHTS | EW_MODEL_CLUSTERS,
    .fit = fit,
    .predict = splines_predict,
    .save = splines_save,
    .load = load,
    .validate = validate,
};

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "splines",
          .summary = "A posterior over short sums of lines, steps, curves and their products",
          .vtable = &model, EW_OPTIONS(settings, options))

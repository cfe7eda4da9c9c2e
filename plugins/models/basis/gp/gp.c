/* A Gaussian process whose kernel is chosen by marginal likelihood.
 * Rasmussen and Williams (2006), "Gaussian Processes for Machine Learning", chapters 2, 3, 5 and 8.
 *
 *     outcome under arm a = shared(x) + own_a(x) + noise    (or its log odds, or its log mean)
 *
 * Each part is a sum of terms with variances of their own: a constant, a linear function, an RBF
 * surface with a length scale a column and, where they pay, curves along a learned index and
 * functions of one or two columns. An effect is a difference of own parts, so it varies between
 * people only as far as the data show. */
#include "draws.h"
#include "training.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

typedef struct {
    int32_t additive, index, link;
    int64_t steps, inducing, columns;
} settings;

static const ew_option options[] = {
    {"link", EW_CHOICE(settings, link), .fallback = "identity", .choices = "identity|log",
     .help = "With log, the terms multiply. A binary outcome always has the logit"},
    {"additive", EW_SWITCH(settings, additive), .fallback = "on",
     .help = "Search for terms of one or two columns"},
    {"index", EW_SWITCH(settings, index), .fallback = "on",
     .help = "Try curves along a learned combination of the columns"},
    {"steps", EW_INTEGER(settings, steps), .fallback = "20", .low = 0, .high = 10000,
     .help = "Most evaluations of the marginal likelihood in fitting the length scales"},
    {"inducing", EW_INTEGER(settings, inducing), .fallback = "400", .low = 1, .high = 4000,
     .help = "Most inducing points of the shared surface, and of the arms' own together"},
    {"columns", EW_INTEGER(settings, columns), .fallback = "200", .low = 1, .high = 2000,
     .help = "Most features used; with more than four arms, fewer in proportion"},
};

/* Wide enough to leave the average effect unshrunk, in outcome deviations or in log odds. */
static const double constant_variance = 9;

/* The kernel's structure is chosen on a sample of the first size, and then more terms are sought on
 * one of the second. */
static const double first_sample = 4096, second_sample = 65536;

static ew_status validate(const ew_host *host, const void *chosen, const ew_schema *schema) {
    (void)chosen;
    if (schema->treatment_count > GP_ARM_LIMIT)
        return EW_REFUSE(host, "gp takes at most %d arms, not %lld; merge some, or use linear",
                         GP_ARM_LIMIT, (long long)schema->treatment_count);
    return EW_OK;
}

static void start_terms(gp_model *model) {
    model->term_count = 0;
    gp_add_arm_terms(model, GP_CONSTANT, constant_variance, constant_variance);
}

/* Under a link, the observations move with the fit, so they take several rounds to settle. */
static ew_status tune_until_stable(gp_training *training, int64_t steps) {
    for (int64_t round = 0; round < (gp_is_linearised(training->model) ? 3 : 1); round++)
        EW_TRY(gp_tune(training, steps));
    return EW_OK;
}

/* The index starts from the linear fit, averaged over the arms. */
static void start_index_direction(const gp_training *training) {
    const gp_model *model = training->model;
    for (const gp_term *term = model->terms; term < model->terms + model->term_count; term++)
        if (term->kind == GP_LINEAR)
            cblas_daxpy(term->width, gp_rows_of(training, term->arm),
                        model->coefficients + term->start, 1, model->index.direction, 1);
}

/* Builds the kernel afresh around an index, and goes back if that brings no more evidence. */
static ew_status try_index(gp_training *training, const settings *chosen, double linear_evidence) {
    gp_model *model = training->model;
    gp_term terms[GP_TERM_LIMIT];
    memcpy(terms, model->terms, sizeof terms);
    const int64_t term_count = model->term_count;
    const double evidence = training->evidence, noise = training->noise;

    start_terms(model);
    EW_TRY(gp_fit_index(training));
    if (training->evidence > linear_evidence) {
        gp_add_arm_terms(model, GP_LINEAR, 1e-3 * training->noise, 1e-3 * training->noise);
        EW_TRY(gp_tune(training, 6));
        if (chosen->additive)
            EW_TRY(gp_search_terms(training, 0));
        if (training->evidence > evidence + GP_TERM_PENALTY)
            return EW_OK;
    }
    memcpy(model->terms, terms, sizeof terms);
    model->term_count = term_count;
    training->noise = noise;
    EW_TRY(gp_tune(training, 0));
    return tune_until_stable(training, 1);
}

static ew_status grow_kernel(gp_training *training, const settings *chosen) {
    const double worth = outcome_worth(training->rows);
    gp_use_rows(training, first_sample / worth);
    gp_add_arm_terms(training->model, GP_LINEAR, 0.1, 0.01);
    EW_TRY(tune_until_stable(training, 6));
    start_index_direction(training);
    const double linear_evidence = training->evidence;
    if (chosen->additive)
        EW_TRY(gp_search_terms(training, 0));
    training->done = 0.2;
    if (chosen->index && training->model->column_count > 1)
        EW_TRY(try_index(training, chosen, linear_evidence));
    if (training->count < training->rows->count) {
        gp_widen(training, second_sample / worth);
        EW_TRY(gp_tune(training, 3));
        if (chosen->additive)
            EW_TRY(gp_search_terms(training, 1));
    }
    training->done = 0.5;
    return gp_fit_surfaces(training, chosen->steps, chosen->inducing);
}

static ew_status fit(const ew_host *host, const void *given, const ew_rows *rows, uint64_t seed,
                     void **state) {
    const settings *chosen = given;
    gp_model *model = EW_NEW(host, gp_model, 1);
    if (!model)
        return EW_FAILED;
    model->schema = rows->schema;
    const int64_t columns = ceil(chosen->columns * fmin(1, 4.0 / rows->schema->treatment_count));
    EW_TRY(ew_scaling_fit(host, rows, &model->scaling));
    if (chosen->link == LINK_LOG && !gp_is_binary(model))
        model->log = log_link_for(host, rows);
    EW_TRY(gp_describe_columns(host, rows, columns, model));
    EW_TRY(gp_index_new(host, model));

    gp_training training;
    EW_TRY(gp_training_new(host, rows, seed, model, &training));
    gp_start_observations(&training);
    start_terms(model);
    EW_TRY(model->column_count ? grow_kernel(&training, chosen) : tune_until_stable(&training, 3));
    if (gp_is_linearised(model) || !model->column_count)
        EW_TRY(gp_tune(&training, 0));
    gp_training_release(&training);
    *state = model;
    return gp_memo_new(host, model);
}

static const ew_model model = {
    .size = sizeof(ew_model),
    .abilities = EW_MODEL_TWO_ARMS | EW_MODEL_MANY_ARMS | EW_MODEL_NO_TREATMENT |
                 EW_MODEL_CONTINUOUS_OUTCOME | EW_MODEL_BINARY_OUTCOME | EW_MODEL_DRAWS |
                 EW_MODEL_WEIGHTS,
    .fit = fit,
    .predict = gp_predict,
    .save = gp_save,
    .load = gp_load,
    .validate = validate,
    .destroy = gp_forget_draws,
};

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "gp",
          .summary = "A Gaussian process that shares strength between arms", .vtable = &model,
          EW_OPTIONS(settings, options))

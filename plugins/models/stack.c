/* The default nuisance model of the estimators: several models, blended as their out-of-fold
 * predictions suggest. An average effect is biased by what its outcome and propensity models both
 * miss, and unlike models miss different things. Small files get more members and more splits into
 * folds, since there the work is cheap and the bias is largest. */

#include <elsewise/sdk/folds.h>
#include <elsewise/sdk/memory.h>
#include <elsewise/sdk/random.h>
#include <math.h>
#include <string.h>

typedef struct {
    ew_components members, further;
    int64_t small, splits;
} settings;

static const ew_option options[] = {
    {"members", EW_MODELS(settings, members), .fallback = "[boosting]",
     .help = "The models to blend on any file"},
    {"further", EW_MODELS(settings, further), .fallback = "[linear, hinges]",
     .help = "Those that join them on a small file; the first also joins where there are clusters"},
    {"small", EW_INTEGER(settings, small), .fallback = "10000", .low = 0, .high = 1e12,
     .help = "The most rows of a small file; fewer if it has over 50 features or three arms"},
    {"splits", EW_INTEGER(settings, splits), .fallback = "0", .low = 0, .high = 100,
     .help = "Splits into folds, whose predictions are averaged; 0 takes up to 3, by the size"},
};

enum { USUAL_FEATURES = 50, USUAL_ARMS = 3, MOST_SPLITS = 3, FOLDS = 5 };

/* A file of this part of `small` can afford one split, one of half of that two, and so on. */
static const double SPLIT_SHARE = 0.2;

static ew_members members_for(const void *given, const ew_rows *rows) {
    const settings *chosen = given;
    const double width = fmax((double)rows->schema->feature_count / USUAL_FEATURES, 1);
    const double arms = fmax((double)rows->schema->treatment_count / USUAL_ARMS, 1);
    const double size = rows->count * pow(width, 1.5) * arms * arms;
    const double affordable = fmin(fmax(SPLIT_SHARE * chosen->small / size, 1), MOST_SPLITS);
    ew_members members = {.splits = chosen->splits ? chosen->splits : (int64_t)affordable};
    for (int64_t k = 0; k < chosen->members.count; k++)
        members.items[members.count++] = chosen->members.items[k];
    /* Many rows may be few clusters, which only a simple model learns much from. */
    const int64_t further =
        size <= chosen->small ? chosen->further.count : rows->clusters && width <= 2;
    for (int64_t k = 0; k < further && k < chosen->further.count; k++)
        members.items[members.count++] = chosen->further.items[k];
    return members;
}

static const ew_component *member_at(const settings *chosen, int64_t place) {
    return place < chosen->members.count ? chosen->members.items[place]
                                         : chosen->further.items[place - chosen->members.count];
}

static ew_status validate(const ew_host *host, const void *given, const ew_schema *schema) {
    const settings *chosen = given;
    const int64_t count = chosen->members.count + chosen->further.count;
    if (chosen->members.count == 0 || count > EW_MOST_BLENDED)
        return EW_REFUSE(host,
                         "stack takes at least one of 'members', and at most %d with 'further'",
                         EW_MOST_BLENDED);
    for (int64_t k = 0; k < count; k++) {
        const ew_component *member = member_at(chosen, k);
        if (ew_models(host)->abilities(member) & EW_MODEL_NEEDS_FACTUAL)
            return EW_REFUSE(host,
                             "%s cannot predict for a new person, so stack cannot weigh it; "
                             "choose another",
                             ew_models(host)->name(member));
        EW_TRY(ew_models(host)->validate(host, member, schema));
    }
    return EW_OK;
}

/* What follows serves it as a model in its own right. The first member is always fitted, for the
 * outcome's noise. */
typedef struct {
    int64_t arms;
    ew_blend blend;
    ew_fit *fits[EW_MOST_BLENDED];
} stack;

static int is_fitted(const stack *model, int64_t member) {
    return member == 0 || model->blend.weights[member] > 0;
}

static ew_status new_stack(const ew_host *host, const ew_schema *schema, stack **made) {
    stack *model = *made = EW_NEW(host, stack, 1);
    if (!model)
        return EW_FAILED;
    *model =
        (stack){schema->treatment_count, .blend = {1,
                                                   schema->outcome_kind == EW_OUTCOME_BINARY,
                                                   {1},
                                                   EW_NEW(host, double, schema->treatment_count)}};
    return model->blend.intercepts ? EW_OK : EW_FAILED;
}

/* With an arm too small for folds, the first member stands alone. */
static ew_status weigh(const ew_host *host, ew_members members, const ew_rows *rows, uint64_t seed,
                       stack *model) {
    int64_t arm, units;
    EW_TRY(ew_smallest_arm(host, rows, &arm, &units));
    if (units < 2)
        return EW_OK;
    const ew_fold_job job = {members,
                             EW_NEW(host, double, (members.count * rows->count * model->arms))};
    if (!job.predictions)
        return EW_FAILED;
    EW_TRY(ew_predict_out_of_fold(host, rows, units < FOLDS ? units : FOLDS, seed, job,
                                  (ew_fold_job){0}));
    EW_TRY(ew_blend_fit(host, rows, members.count, job.predictions, &model->blend));
    host->release(host, job.predictions);
    return EW_OK;
}

static ew_status fit(const ew_host *host, const void *chosen, const ew_rows *rows, uint64_t seed,
                     void **state) {
    stack *model;
    EW_TRY(validate(host, chosen, rows->schema));
    EW_TRY(new_stack(host, rows->schema, &model));
    EW_TRY(weigh(host, members_for(chosen, rows), rows, ew_seed_part(seed, 0), model));
    for (int64_t k = 0; k < model->blend.count; k++)
        if (is_fitted(model, k))
            EW_TRY(ew_models(host)->fit(host, member_at(chosen, k), rows, ew_seed_part(seed, 1 + k),
                                        &model->fits[k]));
    *state = model;
    return EW_OK;
}

static ew_status predict(const ew_host *host, const void *state, const ew_query *query,
                         const ew_draws *draws) {
    const stack *model = state;
    const int64_t cells = query->rows->count * query->asked, count = model->blend.count;
    double *means = EW_NEW(host, double, 2 * count * cells);
    if (!means)
        return EW_FAILED;
    for (int64_t k = 0; k < count; k++) {
        const ew_draws own = {sizeof own, .mean = means + k * cells,
                              k == 0 ? draws->noise : means + (count + k) * cells};
        if (is_fitted(model, k))
            EW_TRY(ew_models(host)->predict(host, model->fits[k], query, &own));
    }
    for (int64_t cell = 0; cell < cells; cell++)
        draws->mean[cell] =
            ew_blend_apply(&model->blend, query->treatments[cell], means + cell, cells);
    return EW_OK;
}

static ew_status save(const ew_host *host, const void *state, const ew_archive *archive) {
    const stack *model = state;
    for (int64_t k = 0; k < model->blend.count; k++)
        if (is_fitted(model, k))
            EW_TRY(
                ew_models(host)->save(host, model->fits[k], archive, ew_name("member%ld", k).text));
    EW_TRY(archive->write(archive, "weights", EW_F64, model->blend.count, model->blend.weights));
    return archive->write(archive, "intercepts", EW_F64, model->arms, model->blend.intercepts);
}

static ew_status load(const ew_host *host, const void *given, const ew_schema *schema,
                      const ew_archive *archive, void **state) {
    const settings *chosen = given;
    stack *model;
    EW_TRY(new_stack(host, schema, &model));
    const int64_t count = model->blend.count = archive->count(archive, "weights");
    if (count < 1 || count > EW_MOST_BLENDED ||
        count > chosen->members.count + chosen->further.count)
        return ew_refuse_damaged(host, "stack");
    EW_TRY(archive->read(archive, "weights", EW_F64, count, model->blend.weights));
    EW_TRY(archive->read(archive, "intercepts", EW_F64, model->arms, model->blend.intercepts));
    for (int64_t k = 0; k < count; k++)
        if (is_fitted(model, k))
            EW_TRY(ew_models(host)->load(host, member_at(chosen, k), schema, archive,
                                         ew_name("member%ld", k).text, &model->fits[k]));
    *state = model;
    return EW_OK;
}

static const void *extension(const char *name) {
    static const ew_model_stack own = {members_for, ew_blend_fit, ew_blend_apply};
    return strcmp(name, EW_MODEL_STACK) == 0 ? &own : NULL;
}

static const ew_model vtable = {
    .size = sizeof vtable,
    .abilities = EW_MODEL_TWO_ARMS | EW_MODEL_MANY_ARMS | EW_MODEL_NO_TREATMENT |
                 EW_MODEL_CONTINUOUS_OUTCOME | EW_MODEL_BINARY_OUTCOME | EW_MODEL_WEIGHTS,
    .fit = fit,
    .predict = predict,
    .save = save,
    .load = load,
    .validate = validate,
};

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "stack",
          .summary =
              "Models blended by their out-of-fold errors; the estimators' default nuisance model",
          .vtable = &vtable, EW_OPTIONS(settings, options), .extension = extension)

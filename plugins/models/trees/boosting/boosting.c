/* Histogram gradient boosting (Friedman 2001), with the treatment as a column.
 *
 *     E[y] or log odds = smooth start + shallow trees
 *
 * Trees alone need many rows to follow a smooth trend, and what they miss of a confounder biases an
 * effect. So a penalised regression goes first, and trees are added only while they help on
 * held-out rows. With nothing to learn, both parts shrink to a constant. */
#include "grow.h"
#include "mixes.h"
#include "start.h"

#include <elsewise/model.h>
#include <elsewise/sdk/dense.h>
#include <elsewise/sdk/narrowing.h>
#include <elsewise/sdk/regression.h>
#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/scaling.h>
#include <string.h>

enum { FEW_ARMS = 4 };

static const ew_option options[] = {
    {"rounds", EW_INTEGER(growth_settings, rounds), .fallback = "300", .low = 0, .high = 10000,
     .help = "The most rounds of boosting; 0 leaves only the smooth start"},
    {"learning_rate", EW_REAL(growth_settings, learning_rate), .fallback = "0.2", .low = 0.001,
     .high = 1, .help = "The share of each tree's fit that is taken"},
    {"depth", EW_INTEGER(growth_settings, depth), .fallback = "0", .low = 0, .high = 6,
     .help = "Levels of splits in a tree; 0 chooses by the number of rows"},
    {"leaf_rows", EW_INTEGER(growth_settings, leaf_rows), .fallback = "10", .low = 1, .high = 10000,
     .help = "The fewest rows in a leaf"},
    {"patience", EW_INTEGER(growth_settings, patience), .fallback = "8", .low = 1, .high = 10000,
     .help = "Rounds without a gain on held-out rows before boosting stops"},
};

/* Columns are the features, their mixes, and then the treatment's dummies. */
typedef struct {
    const ew_schema *schema;
    ew_scaling *scaling;
    mix_list mixes;
    ew_cuts cuts;
    smooth_start start;
    tree_list trees;
    double noise;
} boosting;

static int64_t first_dummy(const boosting *model) {
    return model->schema->feature_count + model->mixes.count;
}

static ew_status new_cuts(const ew_host *host, boosting *model) {
    return ew_cuts_new(host, first_dummy(model) + ew_dummy_count(model->schema), EW_MAX_CUTS,
                       &model->cuts);
}

/* Arms are not stratified. */
static ew_status shuffle(const ew_host *host, const ew_rows *rows, uint64_t seed, int64_t *order) {
    ew_rows unstratified = ew_rows_slice(rows, 0, rows->count);
    unstratified.treatments = NULL;
    return ew_rows_stratify(host, &unstratified, seed, order);
}

static void cut_into_folds(const ew_rows *rows, const int64_t *order, training *data) {
    const int64_t count = rows->count, folds = fold_count(data);
    const int64_t judged = folds > 1 ? count : least(ew_padded(count / 8), WINDOW);
    for (int64_t fold = 1; fold <= folds; fold++) {
        /* Trees need rows outside each fold, so a cluster that holds nearly all is divided. */
        const int64_t place = judged * fold / folds, cut = ew_rows_cut(rows, order, place);
        data->fold_starts[fold] = (folds > 1 ? cut : ew_padded(cut)) < count ? cut : place;
    }
}

/* Bins the rows and scales their outcomes, in the given order. */
static ew_status prepare(const ew_host *host, const boosting *model, const ew_rows *rows,
                         const int64_t *order, const ew_bins *bins, float *outcomes) {
    const ew_schema *schema = rows->schema;
    const ew_cuts *cuts = &model->cuts;
    const int64_t features = schema->feature_count;
    EW_TRY(ew_bins_learn(host, bins, cuts, EW_SPACING_GROUPS, 0, features, rows->covariates));
    float *mixed = mixes_of(host, &model->mixes, rows);
    EW_TRY(mixed ? ew_bins_learn(host, bins, cuts, EW_SPACING_GROUPS, features, model->mixes.count,
                                 mixed)
                 : EW_FAILED);
    host->release(host, mixed);
    for (int64_t d = 0; d < ew_dummy_count(schema); d++) {
        float *dummy = outcomes;
        ew_dummy_column(schema, rows->treatments, ew_treatment_width(schema), d, rows->count,
                        dummy);
        EW_TRY(
            ew_bins_learn(host, bins, cuts, EW_SPACING_GROUPS, first_dummy(model) + d, 1, dummy));
    }

    uint8_t *unshuffled = EW_NEW(host, uint8_t, rows->count);
    if (!unshuffled)
        return EW_FAILED;
    for (int64_t j = 0; j < cuts->width; j++) {
        uint8_t *column = ew_bins_column(bins, j);
        memcpy(unshuffled, column, rows->count);
        for (int64_t i = 0; i < rows->count; i++)
            column[i] = unshuffled[order[i]];
    }
    for (int64_t i = 0; i < rows->count; i++)
        outcomes[i] = ew_scale_outcome(model->scaling, rows->outcomes[order[i]]);
    host->release(host, unshuffled);
    return EW_OK;
}

/* Scaled to Kish's effective number of rows, so that uneven weights call for stronger penalties. */
static ew_status order_weights(const ew_host *host, const ew_rows *rows, const int64_t *order,
                               training *data) {
    float *weights = EW_NEW(host, float, rows->count);
    if (!weights)
        return EW_FAILED;
    const double scale = ew_weight_scale(rows->weights, rows->count);
    for (int64_t i = 0; i < rows->count; i++)
        weights[i] = (float)(rows->weights[order[i]] * scale);
    data->weights = weights;
    return EW_OK;
}

static ew_status order_arms(const ew_host *host, const ew_rows *rows, const int64_t *order,
                            training *data) {
    int32_t *arms = EW_NEW(host, int32_t, rows->count);
    for (int64_t i = 0; arms && i < rows->count; i++)
        arms[i] = rows->treatments[order[i]];
    data->arms = arms;
    return arms ? EW_OK : EW_FAILED;
}

/* The weight on the first fit, in tenths, with which the two do best on held-out rows. */
static float best_blend(const training *data, const boosted fits[2], float *scores, double *loss) {
    float best = 1;
    *loss = held_out_loss(data, fits[0].held_out);
    for (int tenths = 9; fits[1].held_out && tenths >= 0; tenths--) {
        const float weight = (float)tenths / 10;
        for (int64_t i = 0; i < judged_rows(data); i++)
            scores[i] = weight * fits[0].held_out[i] + (1 - weight) * fits[1].held_out[i];
        const double blended = held_out_loss(data, scores);
        best = blended < *loss ? weight : best;
        *loss = fmin(*loss, blended);
    }
    return best;
}

static ew_status learn(const ew_host *host, const training *data, const growth_settings *settings,
                       float *fold_scores, boosting *model) {
    boosted fits[2] = {0};
    EW_TRY(start_fit(host, data, &model->start, fold_scores));
    EW_TRY(grow_trees(host, data, settings, fold_scores, INFINITY, &fits[0]));

    /* Where the truth is made of steps, trees do better alone than at undoing a smooth start. A
     * start may also have learned each cluster by heart, which only held-out rows show. */
    const float flat = constant_score(data);
    if (fits[0].kept > 0 || fold_count(data) > 1 || data->clustered) {
        for (int64_t i = 0; i < fold_count(data) * data->bins->stride; i++)
            fold_scores[i] = flat;
        const double rival = held_out_loss(data, fits[0].held_out);
        EW_TRY(grow_trees(host, data, settings, fold_scores, rival, &fits[1]));
    }
    double loss;
    const float weight = best_blend(data, fits, fold_scores, &loss);
    model->noise = sqrt(loss / total_weight(data, judged_rows(data)));
    start_shrink(&model->start, weight, flat);
    EW_TRY(blend_trees(host, data, fits, weight, &model->trees));
    boosted_release(host, &fits[0]);
    boosted_release(host, &fits[1]);
    return EW_OK;
}

static ew_status fit(const ew_host *host, const void *settings, const ew_rows *rows, uint64_t seed,
                     void **state) {
    boosting *model = EW_NEW(host, boosting, 1);
    int64_t *order = EW_NEW(host, int64_t, rows->count);
    if (!model || !order)
        return EW_FAILED;
    model->schema = rows->schema;
    ew_bins bins;
    EW_TRY(shuffle(host, rows, seed, order));
    EW_TRY(mixes_fit(host, rows, order, &model->mixes));
    EW_TRY(new_cuts(host, model));
    EW_TRY(ew_scaling_fit(host, rows, &model->scaling));
    EW_TRY(ew_bins_new(host, model->cuts.width, rows->count, &bins));
    float *outcomes = EW_NEW(host, float, (1 + FOLDS) * bins.stride + EW_DENSE_SLACK);
    if (!outcomes)
        return EW_FAILED;
    float *scores = outcomes + bins.stride;
    training data = {.cuts = &model->cuts,
                     .bins = &bins,
                     .first_mix = rows->schema->feature_count,
                     .first_dummy = first_dummy(model),
                     .outcomes = outcomes,
                     .binary = rows->schema->outcome_kind == EW_OUTCOME_BINARY,
                     .bundle = rows->schema->treatment_kind == EW_TREATMENT_BUNDLE,
                     .clustered = rows->clusters != NULL};
    cut_into_folds(rows, order, &data);
    EW_TRY(prepare(host, model, rows, order, &bins, outcomes));
    if (rows->weights)
        EW_TRY(order_weights(host, rows, order, &data));
    if (!data.bundle && rows->schema->treatment_count > FEW_ARMS)
        EW_TRY(order_arms(host, rows, order, &data));
    host->release(host, order);

    EW_TRY(learn(host, &data, settings, scores, model));
    host->release(host, bins.columns);
    host->release(host, outcomes);
    host->release(host, data.weights);
    host->release(host, data.arms);
    *state = model;
    return EW_OK;
}

static void add_trees(const tree_list *trees, const ew_bins *bins, uint8_t *leaves, float *scores) {
    const ew_tree_kernels *kernels = ew_best_tree_kernels();
    for (int64_t t = 0, first = 0; t < trees->tree_count; first += trees->split_counts[t++]) {
        const int64_t count = trees->split_counts[t];
        kernels->route(trees->splits + first, count, bins, 0, bins->count, leaves);
        kernels->add(trees->values + first + t, count + 1, leaves, bins->count, scores);
    }
}

/* Log odds stop here, so that a probability is never quite 0 or 1. */
static float probability_of(float log_odds) {
    const float limit = 14;
    return 1 / (1 + expf(log_odds < -limit ? limit : log_odds > limit ? -limit : -log_odds));
}

static ew_status predict(const ew_host *host, const void *state, const ew_query *query,
                         const ew_draws *draws) {
    const boosting *model = state;
    const int64_t features = model->schema->feature_count;
    const int binary = model->schema->outcome_kind == EW_OUTCOME_BINARY;
    ew_bins bins;
    EW_TRY(ew_bins_new(host, model->cuts.width, query->rows->count, &bins));
    float *scores = EW_NEW(host, float, bins.stride);
    uint8_t *leaves = EW_NEW(host, uint8_t, bins.stride);
    const float *mixed = mixes_of(host, &model->mixes, query->rows);
    if (!scores || !leaves || !mixed)
        return EW_FAILED;
    ew_bins_fill(&bins, &model->cuts, 0, features, query->rows->covariates);
    ew_bins_fill(&bins, &model->cuts, features, model->mixes.count, mixed);
    for (int64_t asked = 0; asked < query->asked; asked++) {
        ew_bins_ask(&bins, &model->cuts, query, asked);
        start_predict(&model->start, &bins, scores);
        add_trees(&model->trees, &bins, leaves, scores);
        for (int64_t i = 0; i < bins.count; i++) {
            const int64_t at = ew_draw_index(query, i, asked);
            draws->mean[at] = binary ? probability_of(scores[i]) : scores[i];
            draws->noise[at] = model->noise;
        }
    }
    ew_unscale_draws(model->scaling, query, draws);
    return EW_OK;
}

/* Writes or reads the arrays, whose sizes are already known. */
static ew_status transfer(const boosting *model, const ew_archive *archive, int reading) {
    const smooth_start *start = &model->start;
    const tree_list *trees = &model->trees;
    const struct {
        const char *name;
        uint32_t type;
        int64_t count;
        const void *values;
    } arrays[] = {
        {"noise", EW_F64, 1, &model->noise},
        {"intercept", EW_F32, 1, &start->intercept},
        {"effects", EW_F32, start->width * BINS, start->effects},
        {"lines", EW_F32, start->width * BINS, start->lines},
        {"pairs", EW_I32, 2 * start->pair_count, start->pairs},
        {"weights", EW_F32, start->pair_count, start->weights},
        {"split_counts", EW_U8, trees->tree_count, trees->split_counts},
        {"splits", EW_I32, trees->split_count * EW_SPLIT_FIELDS, trees->splits},
        {"values", EW_F32, trees->tree_count + trees->split_count, trees->values},
    };
    for (int64_t k = 0; k < EW_COUNT(arrays); k++)
        EW_TRY(reading ? archive->read(archive, arrays[k].name, arrays[k].type, arrays[k].count,
                                       (void *)arrays[k].values)
                       : archive->write(archive, arrays[k].name, arrays[k].type, arrays[k].count,
                                        arrays[k].values));
    return EW_OK;
}

static ew_status save(const ew_host *host, const void *state, const ew_archive *archive) {
    (void)host;
    const boosting *model = state;
    EW_TRY(ew_scaling_save(model->scaling, archive));
    EW_TRY(mixes_save(&model->mixes, archive));
    EW_TRY(ew_cuts_save(&model->cuts, archive, "cuts"));
    return transfer(model, archive, 0);
}

static int is_sound(const boosting *model) {
    for (int64_t k = 0; k < 2 * model->start.pair_count; k++)
        if (model->start.pairs[k] < 0 || model->start.pairs[k] >= model->start.width)
            return 0;
    const tree_list *trees = &model->trees;
    int64_t first = 0;
    for (int64_t t = 0; t < trees->tree_count; first += trees->split_counts[t++])
        if (first + trees->split_counts[t] > trees->split_count ||
            !ew_splits_are_sound(trees->splits + first, trees->split_counts[t], model->cuts.width))
            return 0;
    return first == trees->split_count;
}

static ew_status load(const ew_host *host, const void *settings, const ew_schema *schema,
                      const ew_archive *archive, void **state) {
    (void)settings;
    boosting *model = EW_NEW(host, boosting, 1);
    if (!model)
        return EW_FAILED;
    model->schema = schema;
    EW_TRY(mixes_load(host, schema, archive, &model->mixes));
    EW_TRY(new_cuts(host, model));
    EW_TRY(ew_scaling_load(host, schema, archive, &model->scaling));
    EW_TRY(ew_cuts_load(host, archive, "cuts", &model->cuts));

    tree_list *trees = &model->trees;
    const int64_t pair_count = archive->count(archive, "weights");
    trees->tree_count = archive->count(archive, "split_counts");
    trees->split_count = archive->count(archive, "splits") / EW_SPLIT_FIELDS;
    if (pair_count < 0 || trees->tree_count < 0)
        return ew_refuse_damaged(host, "forest");
    EW_TRY(start_new(host, model->cuts.width, pair_count, &model->start));
    EW_TRY(tree_list_new(host, trees->tree_count, trees->split_count, trees));
    EW_TRY(transfer(model, archive, 1));
    if (!is_sound(model))
        return ew_refuse_damaged(host, "forest");
    *state = model;
    return EW_OK;
}

static const ew_model plain = {.fit = fit, .predict = predict, .save = save, .load = load};

static ew_status fit_narrowed(const ew_host *host, const void *settings, const ew_rows *rows,
                              uint64_t seed, void **state) {
    return ew_narrowed_fit(host, &plain, 1, settings, rows, seed, state);
}

static ew_status load_narrowed(const ew_host *host, const void *settings, const ew_schema *schema,
                               const ew_archive *archive, void **state) {
    return ew_narrowed_load(host, &plain, settings, schema, archive, state);
}

static const ew_model vtable = {
    .size = sizeof(ew_model),
    .abilities = EW_MODEL_TWO_ARMS | EW_MODEL_MANY_ARMS | EW_MODEL_BUNDLES | EW_MODEL_NO_TREATMENT |
                 EW_MODEL_CONTINUOUS_OUTCOME | EW_MODEL_BINARY_OUTCOME | EW_MODEL_WEIGHTS,
    .fit = fit_narrowed,
    .predict = ew_narrowed_predict,
    .save = ew_narrowed_save,
    .load = load_narrowed,
};

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "boosting",
          .summary = "Gradient-boosted trees on a smooth start; fast, without draws",
          .vtable = &vtable, EW_OPTIONS(growth_settings, options))

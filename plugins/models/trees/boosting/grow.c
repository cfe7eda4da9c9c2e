#include "grow.h"

#include "tree.h"

#include <elsewise/sdk/dense.h>
#include <elsewise/sdk/statistics.h>
#include <string.h>

/* Among more than WIDE features, only one round in REVIEW_ROUNDS searches them all. The rounds that
 * follow it search the third that did best, or the LONGEST_LIST. Each fold has its own list, so
 * none sees its held-out rows.
 */
enum { WIDE = 48, LONGEST_LIST = 64, REVIEW_ROUNDS = 8 };

/* Trees are kept only if they lower the held-out deviance by more than luck would. */
static const double least_gain = 4, least_step = 0.25;

/* Gains dwindle, so all that are to come are taken as a few times those of the last rounds. */
enum { STRETCH = 8, STRETCHES_AHEAD = 4 };

/* A fit with up to this many times its rival's loss may still improve a blend of the two. */
static const double BLENDED = 1.2;

enum { BLOCK = 4096 };

typedef struct {
    planter planter;
    ew_coarse all, shortlists[FOLDS];
    float *column_gains;
} grower;

ew_status tree_list_new(const ew_host *host, int64_t trees, int64_t splits, tree_list *list) {
    list->split_counts = EW_NEW(host, uint8_t, trees);
    list->splits = EW_NEW(host, ew_tree_split, splits);
    list->values = EW_NEW(host, float, trees + splits + EW_LEAF_SLACK);
    return list->split_counts && list->splits && list->values ? EW_OK : EW_FAILED;
}

/* Among many rows, successive trees take turns over the windows that follow the held-out rows. */
static row_range window_for(const training *data, int64_t round) {
    const int64_t count = data->bins->count;
    if (fold_count(data) > 1)
        return (row_range){0, count};
    const int64_t start = ew_padded(judged_rows(data)), rest = count - start,
                  windows = (rest + WINDOW - 1) / WINDOW;
    const int64_t length = ew_padded((rest + windows - 1) / windows);
    const int64_t first = least(start + round % windows * length, ew_padded(count) - length);
    return (row_range){first, least(first + length, count)};
}

static int64_t column_count(const training *data) {
    return data->arms ? data->first_dummy : data->cuts->width;
}

/* The treatment's dummies are always on it. */
static ew_status make_shortlist(const ew_host *host, const grower *work, ew_coarse *shortlist) {
    const training *data = work->planter.data;
    const int64_t count = column_count(data), features = data->first_dummy;
    const int64_t kept = least(features / 3, LONGEST_LIST) + count - features;
    ew_ranked *order = EW_NEW(host, ew_ranked, count);
    int32_t *columns = EW_NEW(host, int32_t, kept);
    if (!order || !columns)
        return EW_FAILED;
    for (int64_t j = 0; j < count; j++)
        order[j] = (ew_ranked){j < features ? work->column_gains[j] : INFINITY, j};
    ew_sort_ranked(order, count);
    for (int64_t k = 0; k < kept; k++)
        columns[k] = (int32_t)order[k].index;
    ew_coarse_release(host, shortlist);
    EW_TRY(ew_coarse_new(host, data->bins, data->cuts, columns, kept, shortlist));
    host->release(host, order);
    host->release(host, columns);
    return EW_OK;
}

static ew_status add_tree(const ew_host *host, grower *work, int64_t fold, int64_t round,
                          float *scores, tree_list *list) {
    const training *data = work->planter.data;
    const int wide = data->first_dummy > WIDE, reviews = round % REVIEW_ROUNDS == 0;
    const tree_request request = {window_for(data, round), held_out_by(data, fold),
                                  wide && !reviews ? &work->shortlists[fold] : &work->all,
                                  work->column_gains, scores};
    ew_tree_split *splits = list->splits + list->split_count;
    float *values = list->values + list->split_count + list->tree_count;
    memset(work->column_gains, 0, column_count(data) * sizeof *work->column_gains);
    const int32_t count = grow_tree(&work->planter, &request, splits, values);
    list->split_counts[list->tree_count++] = (uint8_t)count;
    list->split_count += count;

    const ew_tree_kernels *kernels = ew_best_tree_kernels();
    uint8_t leaves[BLOCK];
    for (int64_t first = 0; first < data->bins->count; first += BLOCK) {
        const int64_t rows = least(BLOCK, data->bins->count - first);
        kernels->route(splits, count, data->bins, first, rows, leaves);
        kernels->add(values, count + 1, leaves, rows, scores + first);
    }
    return wide && reviews ? make_shortlist(host, work, &work->shortlists[fold]) : EW_OK;
}

double held_out_loss(const training *data, const float *scores) {
    double total = 0;
    float halves[BLOCK + EW_DENSE_SLACK];
    for (int64_t first = 0, end = judged_rows(data); first < end; first += BLOCK) {
        const int64_t count = least(BLOCK, end - first);
        if (data->binary)
            ew_log_loss_all(data->outcomes + first, scores + first, count, halves);
        for (int64_t i = first; i < first + count; i++) {
            const float miss = data->outcomes[i] - scores[i];
            total += weight_at(data, i) * (data->binary ? 2 * halves[i - first] : miss * miss);
        }
    }
    return total;
}

/* Each judged row's score, from the fold that holds it out. */
static void gather_held_out(const training *data, const float *fold_scores, float *scores) {
    for (int64_t fold = 0; fold < fold_count(data); fold++) {
        const row_range rows = held_out_by(data, fold);
        memcpy(scores + rows.first, fold_scores + fold * data->bins->stride + rows.first,
               (rows.end - rows.first) * sizeof *scores);
    }
}

/* Appends the first `trees` of a list, each times `weight`. */
static void append_trees(const tree_list *from, int64_t trees, float weight, tree_list *to) {
    int64_t splits = 0;
    for (int64_t t = 0; t < trees; t++)
        splits += from->split_counts[t];
    memcpy(to->split_counts + to->tree_count, from->split_counts, trees);
    memcpy(to->splits + to->split_count, from->splits, splits * sizeof *to->splits);
    for (int64_t k = 0; k < trees + splits; k++)
        to->values[to->tree_count + to->split_count + k] = weight * from->values[k];
    to->tree_count += trees;
    to->split_count += splits;
}

ew_status blend_trees(const ew_host *host, const training *data, const boosted fits[2],
                      float weight, tree_list *list) {
    const float weights[] = {weight, 1 - weight};
    *list = (tree_list){0};
    EW_TRY(tree_list_new(host, fits[0].trees.tree_count + fits[1].trees.tree_count,
                         fits[0].trees.split_count + fits[1].trees.split_count, list));
    for (int k = 0; k < 2; k++)
        if (weights[k] > 0 && fits[k].kept > 0)
            append_trees(&fits[k].trees, fits[k].kept, weights[k] / fold_count(data), list);
    return EW_OK;
}

void boosted_release(const ew_host *host, const boosted *fit) {
    const void *const spent[] = {fit->trees.splits, fit->trees.values, fit->trees.split_counts,
                                 fit->held_out};
    for (int64_t k = 0; k < EW_COUNT(spent); k++)
        host->release(host, spent[k]);
}

static ew_status new_grower(const ew_host *host, const training *data,
                            const growth_settings *settings, grower *work) {
    const int64_t count = data->bins->count;
    const int64_t depth = count < 300 ? 2 : count < 5000 ? 3 : count < 100000 ? 4 : 6;
    *work = (grower){.planter = {.data = data,
                                 .depth = settings->depth ? settings->depth : depth,
                                 .rule = {data->binary ? 2 : 5, (float)settings->leaf_rows},
                                 .learning_rate = (float)settings->learning_rate},
                     .column_gains = EW_NEW(host, float, column_count(data))};
    if (!work->column_gains)
        return EW_FAILED;
    EW_TRY(ew_coarse_new(host, data->bins, data->cuts, NULL, column_count(data), &work->all));
    return planter_prepare(host, &work->all, &work->planter);
}

static void grower_release(const ew_host *host, const grower *work) {
    for (int fold = 0; fold < FOLDS; fold++)
        ew_coarse_release(host, &work->shortlists[fold]);
    ew_coarse_release(host, &work->all);
    planter_release(host, &work->planter);
    host->release(host, work->column_gains);
}

/* The loss in a unit of deviance. */
static double dispersion(const training *data, double loss) {
    return data->binary ? 1 : loss / total_weight(data, judged_rows(data));
}

/* Each fold boosts on the rows outside it. They advance together, and are averaged at the round
 * where their held-out loss was least. */
ew_status grow_trees(const ew_host *host, const training *data, const growth_settings *settings,
                     float *fold_scores, double rival, boosted *fit) {
    const int64_t folds = fold_count(data), judged = judged_rows(data);
    grower work;
    EW_TRY(new_grower(host, data, settings, &work));
    EW_TRY(tree_list_new(host, settings->rounds * folds,
                         settings->rounds * folds << work.planter.depth, &fit->trees));
    fit->held_out = EW_NEW(host, float, 3 * judged + EW_DENSE_SLACK);
    if (!fit->held_out)
        return EW_FAILED;
    float *latest = fit->held_out + judged, *best_scores = latest + judged;
    gather_held_out(data, fold_scores, fit->held_out);

    const double first_loss = held_out_loss(data, fit->held_out);
    double best_loss = first_loss, earlier_loss = first_loss;
    int64_t best = 0;
    for (int64_t round = 0; round < least(settings->rounds, best + settings->patience); round++) {
        for (int64_t fold = 0; fold < folds; fold++)
            EW_TRY(add_tree(host, &work, fold, round, fold_scores + fold * data->bins->stride,
                            &fit->trees));
        gather_held_out(data, fold_scores, latest);
        const double loss = held_out_loss(data, latest);
        if (best_loss - loss > least_step * dispersion(data, best_loss)) {
            best_loss = loss;
            best = round + 1;
            memcpy(best_scores, latest, judged * sizeof *latest);
        }
        EW_TRY(host->progress(host, (double)round / settings->rounds));
        if ((round + 1) % STRETCH == 0) {
            if (best_loss - STRETCHES_AHEAD * (earlier_loss - best_loss) > BLENDED * rival)
                break;
            earlier_loss = best_loss;
        }
    }
    if (first_loss - best_loss > least_gain * dispersion(data, best_loss)) {
        fit->kept = best * folds;
        memcpy(fit->held_out, best_scores, judged * sizeof *best_scores);
    }
    grower_release(host, &work);
    return EW_OK;
}

#include "grow.h"

#include <stdlib.h>
#include <string.h>

enum { COLUMNS_AT_ONCE = 4 };

/* Among more than WIDE features, only one round in REVIEW_ROUNDS searches them all. The rounds that
 * follow it search those that did best. Each fold has its own list, so none sees its held-out rows.
 */
enum { WIDE = 256, SHORTLIST = 64, REVIEW_ROUNDS = 8 };

typedef struct {
    int32_t column;
    float gain; /* the most that a split on it would have brought to any leaf */
} prospect;

/* Trees are kept only if they lower the held-out deviance by more than luck would. */
static const double least_gain = 4;

/* Sums over rows, which one vector instruction adds. */
typedef float moments __attribute__((vector_size(16)));
enum { GRADIENT, CURVATURE, ROWS };

typedef struct {
    float gain;
    int32_t column, cut;
    moments left;
} candidate;

typedef struct {
    const training *data;
    const growth_settings *settings;
    const ew_tree_kernels *kernels;
    int64_t depth, coarse_bins;
    float ridge;

    /* One tree's rows: a window, less the held-out rows, as two stretches of that window. */
    row_range window, parts[2];
    prospect *searched; /* its columns; not the arms' dummies, if those are searched together */
    int64_t searched_count;
    moments *rows, *histogram;
    uint8_t *leaves;
} grower;

ew_status tree_list_new(const ew_host *host, int64_t trees, int64_t splits, tree_list *list) {
    list->split_counts = EW_NEW(host, uint8_t, trees);
    list->splits = EW_NEW(host, ew_tree_split, splits);
    list->values = EW_NEW(host, float, trees + splits + EW_LEAF_SLACK);
    return list->split_counts && list->splits && list->values ? EW_OK : EW_FAILED;
}

static moments find_gradients(const grower *work, const float *scores) {
    const float *outcomes = work->data->outcomes + work->window.first;
    scores += work->window.first;
    moments total = {0};
    for (int part = 0; part < 2; part++)
        for (int64_t i = work->parts[part].first; i < work->parts[part].end; i++) {
            const float mean = work->data->binary ? probability_of(scores[i]) : scores[i];
            const float curvature = work->data->binary ? mean * (1 - mean) : 1;
            const float weight = weight_at(work->data, work->window.first + i);
            work->rows[i] = (moments){weight * (outcomes[i] - mean), weight * curvature, 1};
            total += work->rows[i];
        }
    return total;
}

static float leaf_score(const grower *work, moments sum) {
    return sum[GRADIENT] * sum[GRADIENT] / (sum[CURVATURE] + work->ridge);
}

/* A column's bins are merged to be few, by dropping this many bits. */
static int shift_of(const grower *work, int64_t column) {
    int shift = 0;
    while (work->data->cuts->counts[column] >> shift >= work->coarse_bins)
        shift++;
    return shift;
}

/* Histograms, leaves x coarse bins, of four columns in one pass: alone, a column with few bins
 * keeps waiting for its own last sum. Past the last column, that one is counted again. */
static void fill_histograms(const grower *work, int64_t first, int64_t leaf_count) {
    const int64_t size = leaf_count * work->coarse_bins;
    const uint8_t *bins[COLUMNS_AT_ONCE];
    int shifts[COLUMNS_AT_ONCE];
    for (int k = 0; k < COLUMNS_AT_ONCE; k++) {
        const int64_t column = work->searched[least(first + k, work->searched_count - 1)].column;
        bins[k] = ew_bins_column(work->data->bins, column) + work->window.first;
        shifts[k] = shift_of(work, column);
    }
    const grower own = *work; /* a copy, which the sums cannot alias */
    memset(own.histogram, 0, COLUMNS_AT_ONCE * size * sizeof *own.histogram);
    for (int part = 0; part < 2; part++)
        for (int64_t i = own.parts[part].first, end = own.parts[part].end; i < end; i++) {
            moments *leaf = own.histogram + own.leaves[i] * own.coarse_bins;
            const moments row = own.rows[i];
#pragma GCC unroll 4
            for (int k = 0; k < COLUMNS_AT_ONCE; k++)
                leaf[k * size + (bins[k][i] >> shifts[k])] += row;
        }
}

static inline float consider(const grower *work, candidate split, moments total, candidate *best) {
    const float fewest = (float)work->settings->leaf_rows;
    const moments right = total - split.left;
    if (split.left[ROWS] < fewest || right[ROWS] < fewest)
        return 0;
    split.gain = leaf_score(work, split.left) + leaf_score(work, right);
    if (split.gain > best->gain)
        *best = split;
    return split.gain;
}

/* Improves each leaf's best split with those of one column. */
static void search_column(const grower *work, int64_t place, int64_t leaf_count,
                          const moments *totals, candidate *best) {
    const int32_t column = work->searched[place].column;
    if (place % COLUMNS_AT_ONCE == 0)
        fill_histograms(work, place, leaf_count);
    const moments *histogram =
        work->histogram + place % COLUMNS_AT_ONCE * leaf_count * work->coarse_bins;
    const int shift = shift_of(work, column);
    const int64_t width = (work->data->cuts->counts[column] >> shift) + 1;
    for (int64_t leaf = 0; leaf < leaf_count; leaf++) {
        moments left = {0};
        float highest = 0;
        for (int32_t bin = 0; bin < width - 1; bin++) {
            left += histogram[leaf * work->coarse_bins + bin];
            const candidate split = {0, column, ((bin + 1) << shift) - 1, left};
            const float score = consider(work, split, totals[leaf], &best[leaf]);
            highest = score > highest ? score : highest;
        }
        work->searched[place].gain =
            fmaxf(work->searched[place].gain, highest - leaf_score(work, totals[leaf]));
    }
}

static int64_t arm_count(const training *data) {
    return data->cuts->width - data->first_dummy + 1;
}

/* The same for all the arms' dummies, from one histogram. */
static void search_arms(const grower *work, int64_t leaf_count, const moments *totals,
                        candidate *best) {
    const int64_t arms = arm_count(work->data);
    const int32_t *taken = work->data->arms + work->window.first;
    memset(work->histogram, 0, leaf_count * arms * sizeof *work->histogram);
    for (int part = 0; part < 2; part++)
        for (int64_t i = work->parts[part].first; i < work->parts[part].end; i++)
            work->histogram[work->leaves[i] * arms + taken[i]] += work->rows[i];
    for (int64_t leaf = 0; leaf < leaf_count; leaf++)
        for (int32_t arm = 1; arm < arms; arm++) {
            const candidate apart = {.column = (int32_t)work->data->first_dummy + arm - 1,
                                     .left = totals[leaf] - work->histogram[leaf * arms + arm]};
            if (work->data->cuts->counts[apart.column])
                consider(work, apart, totals[leaf], &best[leaf]);
        }
}

/* Grows a tree level by level, and gives its number of splits. */
static int32_t grow_tree(const grower *work, const float *scores, ew_tree_split *splits,
                         float *values) {
    moments totals[EW_MAX_LEAVES] = {find_gradients(work, scores)};
    int32_t count = 0;
    for (int32_t level = 0, leaf_count = 0; level < work->depth && leaf_count <= count; level++) {
        work->kernels->route(splits, count, work->data->bins, work->window.first,
                             work->window.end - work->window.first, work->leaves);
        leaf_count = count + 1;
        candidate best[EW_MAX_LEAVES];
        for (int32_t leaf = 0; leaf < leaf_count; leaf++)
            best[leaf] = (candidate){.gain = leaf_score(work, totals[leaf]), .column = -1};
        for (int64_t place = 0; place < work->searched_count; place++)
            search_column(work, place, leaf_count, totals, best);
        if (work->data->arms)
            search_arms(work, leaf_count, totals, best);
        for (int32_t leaf = 0; leaf < leaf_count; leaf++)
            if (best[leaf].column >= 0) {
                splits[count] = (ew_tree_split){best[leaf].column, best[leaf].cut, leaf, count + 1};
                totals[++count] = totals[leaf] - best[leaf].left;
                totals[leaf] = best[leaf].left;
            }
    }
    for (int32_t leaf = 0; leaf <= count; leaf++)
        values[leaf] = (float)work->settings->learning_rate * totals[leaf][GRADIENT] /
                       (totals[leaf][CURVATURE] + work->ridge);
    return count;
}

/* Among many rows, successive trees take turns over the windows that follow the held-out rows. */
static void choose_rows(grower *work, row_range held_out, int64_t round) {
    const int64_t count = work->data->bins->count;
    if (count <= FOLDED_ROWS) {
        work->window = (row_range){0, count};
        work->parts[0] = (row_range){0, held_out.first};
        work->parts[1] = (row_range){held_out.end, count};
        return;
    }
    const int64_t start = ew_padded(held_out.end), rest = count - start,
                  windows = (rest + WINDOW - 1) / WINDOW;
    const int64_t length = ew_padded((rest + windows - 1) / windows);
    const int64_t first = least(start + round % windows * length, ew_padded(count) - length);
    work->window = (row_range){first, least(first + length, count)};
    work->parts[0] = (row_range){0, work->window.end - first};
}

static int64_t column_count(const training *data) {
    return data->arms ? data->first_dummy : data->cuts->width;
}

static int by_gain(const void *left, const void *right) {
    const prospect *a = left, *b = right;
    return a->gain != b->gain ? (a->gain < b->gain ? 1 : -1) : a->column - b->column;
}

/* The treatment's dummies are always searched. */
static void choose_columns(grower *work, prospect *list, int64_t round) {
    const int64_t count = column_count(work->data), features = work->data->first_dummy;
    const int reviews = features <= WIDE || round % REVIEW_ROUNDS == 0;
    work->searched = list;
    work->searched_count = reviews ? count : SHORTLIST + count - features;
    for (int32_t column = 0; reviews && column < count; column++)
        list[column] = (prospect){column, column < features ? 0 : INFINITY};
    if (!reviews && round % REVIEW_ROUNDS == 1)
        qsort(list, count, sizeof *list, by_gain);
}

static void add_tree(grower *work, float *scores, tree_list *list) {
    const ew_bins *bins = work->data->bins;
    ew_tree_split *splits = list->splits + list->split_count;
    float *values = list->values + list->split_count + list->tree_count;
    const int32_t count = grow_tree(work, scores, splits, values);
    list->split_counts[list->tree_count++] = (uint8_t)count;
    list->split_count += count;
    enum { BLOCK = 4096 };
    for (int64_t first = 0; first < bins->count; first += BLOCK) {
        const int64_t rows = least(BLOCK, bins->count - first);
        work->kernels->route(splits, count, bins, first, rows, work->leaves);
        work->kernels->add(values, count + 1, work->leaves, rows, scores + first);
    }
}

double held_out_loss(const training *data, const float *scores) {
    double total = 0;
    for (int64_t i = 0, end = judged_rows(data); i < end; i++) {
        const float outcome = data->outcomes[i], miss = outcome - scores[i];
        total += weight_at(data, i) *
                 (data->binary ? -2 * logf(probability_of(outcome > 0 ? scores[i] : -scores[i]))
                               : miss * miss);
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
    const int64_t count = data->bins->count, window = least(data->bins->stride, WINDOW);
    const int64_t depth = count < 300 ? 2 : count < 5000 ? 3 : count < 100000 ? 4 : 6;
    *work = (grower){.data = data,
                     .settings = settings,
                     .kernels = ew_best_tree_kernels(),
                     .depth = settings->depth ? settings->depth : depth,
                     .coarse_bins = count < 1000           ? 32
                                    : count <= FOLDED_ROWS ? 64
                                                           : 256,
                     .ridge = data->binary ? 2 : 5};
    const int64_t cells = COLUMNS_AT_ONCE * work->coarse_bins + arm_count(data);
    work->rows = EW_NEW(host, moments, window + (cells << work->depth));
    work->leaves = EW_NEW(host, uint8_t, window);
    if (!work->rows || !work->leaves)
        return EW_FAILED;
    work->histogram = work->rows + window;
    return EW_OK;
}

/* Each fold boosts on the rows outside it. They advance together, and are averaged at the round
 * where their held-out loss was least. */
ew_status grow_trees(const ew_host *host, const training *data, const growth_settings *settings,
                     float *fold_scores, boosted *fit) {
    const int64_t folds = fold_count(data), judged = judged_rows(data);
    grower work;
    EW_TRY(new_grower(host, data, settings, &work));
    EW_TRY(tree_list_new(host, settings->rounds * folds, settings->rounds * folds << work.depth,
                         &fit->trees));
    fit->held_out = EW_NEW(host, float, 3 * judged);
    prospect *lists = EW_NEW(host, prospect, folds * column_count(data));
    if (!fit->held_out || !lists)
        return EW_FAILED;
    float *latest = fit->held_out + judged, *best_scores = latest + judged;
    gather_held_out(data, fold_scores, fit->held_out);

    const double first_loss = held_out_loss(data, fit->held_out);
    double best_loss = first_loss;
    int64_t best = 0;
    for (int64_t round = 0; round < least(settings->rounds, best + settings->patience); round++) {
        for (int64_t fold = 0; fold < folds; fold++) {
            choose_rows(&work, held_out_by(data, fold), round);
            choose_columns(&work, lists + fold * column_count(data), round);
            add_tree(&work, fold_scores + fold * data->bins->stride, &fit->trees);
        }
        gather_held_out(data, fold_scores, latest);
        const double loss = held_out_loss(data, latest);
        if (loss < best_loss * (1 - 0.25 / judged)) {
            best_loss = loss;
            best = round + 1;
            memcpy(best_scores, latest, judged * sizeof *latest);
        }
        EW_TRY(host->progress(host, (double)round / settings->rounds));
    }
    if (first_loss - best_loss >
        least_gain * (data->binary ? 1 : best_loss / total_weight(data, judged))) {
        fit->kept = best * folds;
        memcpy(fit->held_out, best_scores, judged * sizeof *best_scores);
    }
    host->release(host, lists);
    host->release(host, work.rows);
    host->release(host, work.leaves);
    return EW_OK;
}

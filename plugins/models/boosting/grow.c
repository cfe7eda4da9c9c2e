#include "grow.h"

#include <string.h>

enum {
    FOLDS = 3,
    FOLDED_ROWS = 1 << 14, /* above this, one held-out part is sure enough */
    WINDOW = 1 << 16,      /* the most rows that one tree is grown on, or judged on */
};

/* Trees are kept only if they lower the held-out deviance by more than luck would. */
static const double least_gain = 4;

/* Sums over rows, which one vector instruction adds. */
typedef float moments __attribute__((vector_size(16)));
enum { GRADIENT, CURVATURE, ROWS };

typedef struct {
    int64_t first, end;
} stretch;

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
    stretch window, parts[2];
    moments *rows, *histogram;
    uint8_t *leaves;
} grower;

ew_status tree_list_new(const ew_host *host, int64_t trees, int64_t splits, tree_list *list) {
    list->split_counts = EW_NEW(host, uint8_t, trees);
    list->splits = EW_NEW(host, ew_tree_split, splits);
    list->values = EW_NEW(host, float, trees + splits + EW_LEAF_SLACK);
    return list->split_counts && list->splits && list->values ? EW_OK : EW_FAILED;
}

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static moments find_gradients(const grower *work, const float *scores) {
    const float *outcomes = work->data->outcomes + work->window.first;
    scores += work->window.first;
    moments total = {0};
    for (int part = 0; part < 2; part++)
        for (int64_t i = work->parts[part].first; i < work->parts[part].end; i++) {
            const float mean = work->data->binary ? probability_of(scores[i]) : scores[i];
            const float curvature = work->data->binary ? mean * (1 - mean) : 1;
            work->rows[i] = (moments){outcomes[i] - mean, curvature, 1};
            total += work->rows[i];
        }
    return total;
}

static float merit(const grower *work, moments sum) {
    return sum[GRADIENT] * sum[GRADIENT] / (sum[CURVATURE] + work->ridge);
}

/* Improves each leaf's best split with those of one column, whose bins are merged to be few. */
static void search_column(const grower *work, int32_t column, int64_t leaf_count,
                          const moments *totals, candidate *best) {
    const int32_t cuts = work->data->cuts->counts[column];
    int shift = 0;
    while (cuts >> shift >= work->coarse_bins)
        shift++;
    const int64_t width = (cuts >> shift) + 1;
    const uint8_t *bins = ew_bins_column(work->data->bins, column) + work->window.first;
    const uint8_t *leaves = work->leaves;
    const moments *rows = work->rows;
    moments *histogram = work->histogram;
    memset(histogram, 0, leaf_count * width * sizeof *histogram);
    for (int part = 0; part < 2; part++)
        for (int64_t i = work->parts[part].first, end = work->parts[part].end; i < end; i++)
            histogram[leaves[i] * width + (bins[i] >> shift)] += rows[i];

    const float fewest = (float)work->settings->leaf_rows;
    for (int64_t leaf = 0; leaf < leaf_count; leaf++) {
        moments left = {0};
        for (int32_t bin = 0; bin < width - 1; bin++) {
            left += histogram[leaf * width + bin];
            const moments right = totals[leaf] - left;
            if (right[ROWS] < fewest)
                break;
            const float gain = merit(work, left) + merit(work, right);
            if (gain > best[leaf].gain && left[ROWS] >= fewest)
                best[leaf] = (candidate){gain, column, ((bin + 1) << shift) - 1, left};
        }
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
            best[leaf] = (candidate){.gain = merit(work, totals[leaf]), .column = -1};
        for (int32_t column = 0; column < work->data->cuts->width; column++)
            if (work->data->cuts->counts[column])
                search_column(work, column, leaf_count, totals, best);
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
static void choose_rows(grower *work, stretch held_out, int64_t round) {
    const int64_t count = work->data->bins->count;
    if (count <= FOLDED_ROWS) {
        work->window = (stretch){0, count};
        work->parts[0] = (stretch){0, held_out.first};
        work->parts[1] = (stretch){held_out.end, count};
        return;
    }
    const int64_t rest = count - held_out.end, windows = (rest + WINDOW - 1) / WINDOW;
    const int64_t length = ew_padded((rest + windows - 1) / windows);
    const int64_t first = least(held_out.end + round % windows * length, ew_padded(count) - length);
    work->window = (stretch){first, least(first + length, count)};
    work->parts[0] = (stretch){0, work->window.end - first};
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

/* Summed squared error, or deviance. */
static double loss_of(const training *data, const float *scores, stretch rows) {
    double total = 0;
    for (int64_t i = rows.first; i < rows.end; i++) {
        const float outcome = data->outcomes[i], miss = outcome - scores[i];
        total += data->binary ? -2 * logf(probability_of(outcome > 0 ? scores[i] : -scores[i]))
                              : miss * miss;
    }
    return total;
}

/* Keeps the first trees, each at its fold's share of the average. */
static ew_status keep_trees(const ew_host *host, const tree_list *grown, int64_t trees,
                            int64_t folds, tree_list *kept) {
    *kept = (tree_list){.tree_count = trees};
    for (int64_t t = 0; t < trees; t++)
        kept->split_count += grown->split_counts[t];
    EW_TRY(tree_list_new(host, trees, kept->split_count, kept));
    memcpy(kept->split_counts, grown->split_counts, trees);
    memcpy(kept->splits, grown->splits, kept->split_count * sizeof *kept->splits);
    for (int64_t k = 0; k < trees + kept->split_count; k++)
        kept->values[k] = grown->values[k] / folds;
    return EW_OK;
}

static ew_status new_grower(const ew_host *host, const training *data,
                            const growth_settings *settings, grower *work) {
    const int64_t count = data->bins->count, window = least(data->bins->stride, WINDOW);
    const int64_t depth = count < 1000 ? 2 : count < 5000 ? 3 : count < 100000 ? 4 : 6;
    *work = (grower){.data = data,
                     .settings = settings,
                     .kernels = ew_best_tree_kernels(),
                     .depth = settings->depth ? settings->depth : depth,
                     .coarse_bins = count < 1000           ? 32
                                    : count <= FOLDED_ROWS ? 64
                                                           : 256,
                     .ridge = data->binary ? 2 : 5};
    work->rows = EW_NEW(host, moments, window + (work->coarse_bins << work->depth));
    work->leaves = EW_NEW(host, uint8_t, window);
    if (!work->rows || !work->leaves)
        return EW_FAILED;
    work->histogram = work->rows + window;
    return EW_OK;
}

/* Each fold boosts on the rows outside it. They advance together, and are averaged at the round
 * where their held-out loss was least. */
ew_status grow_trees(const ew_host *host, const training *data, const growth_settings *settings,
                     const float *scores, tree_list *list, double *mean_loss) {
    const int64_t count = data->bins->count, stride = data->bins->stride;
    const int64_t folds = count <= FOLDED_ROWS ? FOLDS : 1;
    const stretch judged = {0, folds > 1 ? count : least(ew_padded(count / 8), WINDOW)};
    grower work;
    tree_list grown = {0};
    EW_TRY(new_grower(host, data, settings, &work));
    EW_TRY(tree_list_new(host, settings->rounds * folds, settings->rounds * folds << work.depth,
                         &grown));
    float *fold_scores = EW_NEW(host, float, folds *stride);
    if (!fold_scores)
        return EW_FAILED;
    for (int64_t fold = 0; fold < folds; fold++)
        memcpy(fold_scores + fold * stride, scores, count * sizeof *scores);

    const double first_loss = loss_of(data, scores, judged);
    double best_loss = first_loss;
    int64_t best = 0;
    for (int64_t round = 0; round < least(settings->rounds, best + settings->patience); round++) {
        double loss = 0;
        for (int64_t fold = 0; fold < folds; fold++) {
            const stretch held_out = {judged.end * fold / folds, judged.end * (fold + 1) / folds};
            choose_rows(&work, held_out, round);
            add_tree(&work, fold_scores + fold * stride, &grown);
            loss += loss_of(data, fold_scores + fold * stride, held_out);
        }
        if (loss < best_loss * (1 - 0.25 / judged.end)) {
            best_loss = loss;
            best = round + 1;
        }
        EW_TRY(host->progress(host, (double)round / settings->rounds));
    }
    const int helped =
        first_loss - best_loss > least_gain * (data->binary ? 1 : best_loss / judged.end);
    *mean_loss = (helped ? best_loss : first_loss) / judged.end;
    EW_TRY(keep_trees(host, &grown, helped ? best * folds : 0, folds, list));

    const void *const spent[] = {work.rows,    work.leaves,  fold_scores,
                                 grown.splits, grown.values, grown.split_counts};
    for (int64_t k = 0; k < EW_COUNT(spent); k++)
        host->release(host, spent[k]);
    return EW_OK;
}

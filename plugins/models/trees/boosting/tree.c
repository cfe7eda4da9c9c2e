#include "tree.h"

#include <elsewise/sdk/dense.h>
#include <string.h>

typedef struct {
    const planter *work;
    const tree_request *request;
    ew_tree_split *splits;
    float *values;
    int32_t count;
} tree;

typedef struct {
    ew_moments total, *histogram;
    ew_row_set set;
    int32_t leaf;
} node;

static int64_t arm_count(const training *data) {
    return data->arms ? data->cuts->width - data->first_dummy + 1 : 0;
}

ew_status planter_prepare(const ew_host *host, const ew_coarse *widest, planter *work) {
    const int64_t window = least(work->data->bins->stride, WINDOW);
    work->values =
        EW_NEW(host, ew_moments, window + work->depth * widest->size + arm_count(work->data));
    work->rows = EW_NEW(host, int32_t, 2 * window);
    work->gains = EW_NEW(host, float, widest->width + window + EW_DENSE_SLACK);
    if (!work->values || !work->rows || !work->gains)
        return EW_FAILED;
    work->histograms = work->values + window;
    work->by_arm = work->histograms + work->depth * widest->size;
    work->chances = work->gains + widest->width;
    return EW_OK;
}

void planter_release(const ew_host *host, const planter *work) {
    host->release(host, work->values);
    host->release(host, work->rows);
    host->release(host, work->gains);
}

static node find_gradients(const planter *work, const tree_request *request) {
    const training *data = work->data;
    const row_range window = request->window, skipped = request->skipped;
    const float *means = request->scores + window.first;
    if (data->binary) {
        ew_expit_all(means, window.end - window.first, work->chances);
        means = work->chances;
    }
    const row_range parts[] = {
        {window.first, least(skipped.first, window.end)},
        {skipped.end > window.first ? skipped.end : window.first, window.end}};
    ew_moments total = {0};
    int64_t count = 0;
    for (int part = 0; part < 2; part++)
        for (int64_t row = parts[part].first; row < parts[part].end; row++) {
            const int32_t i = work->rows[count++] = (int32_t)(row - window.first);
            const float mean = means[i], weight = weight_at(data, row);
            const float curvature = data->binary ? mean * (1 - mean) : 1;
            total += work->values[i] =
                (ew_moments){weight * (data->outcomes[row] - mean), weight * curvature, 1};
        }
    return (node){total, work->histograms, {window.first, count, work->rows, work->values}, 0};
}

/* One histogram serves all the arms' dummies. */
static void consider_arms(const planter *work, const node *own, ew_cut *best) {
    const training *data = work->data;
    const int32_t *taken = data->arms + own->set.first;
    memset(work->by_arm, 0, arm_count(data) * sizeof *work->by_arm);
    for (const int32_t *row = own->set.rows; row < own->set.rows + own->set.count; row++)
        work->by_arm[taken[*row]] += own->set.values[*row];
    for (int32_t arm = 1; arm < arm_count(data); arm++) {
        const ew_cut apart = {.column = (int32_t)data->first_dummy + arm - 1,
                              .left = own->total - work->by_arm[arm]};
        ew_consider_cut(work->rule, apart, own->total, best);
    }
}

/* Its gain is 0 if the node cannot be split. */
static ew_cut best_cut(const tree *grown, const node *own) {
    const planter *work = grown->work;
    const ew_coarse *coarse = grown->request->columns;
    ew_histogram_gains(coarse, own->histogram, own->total, work->rule, work->gains);
    int32_t column = -1;
    float highest = 0;
    for (int64_t k = 0; k < coarse->width; k++) {
        float *most = &grown->request->column_gains[coarse->columns[k]];
        *most = work->gains[k] > *most ? work->gains[k] : *most;
        if (work->gains[k] > highest)
            highest = work->gains[k], column = coarse->columns[k];
    }
    ew_cut best = {0};
    if (column >= 0)
        ew_consider_column(work->data->bins, work->data->cuts, column, own->set, own->total,
                           work->rule, &best);
    if (work->data->arms)
        consider_arms(work, own, &best);
    return best;
}

/* Puts the left side's rows first. Each side keeps its order, so that memory is read forwards. */
static void divide_rows(const planter *work, ew_cut cut, ew_row_set set) {
    const uint8_t *bins = ew_bins_column(work->data->bins, cut.column) + set.first;
    int32_t *left = set.rows, *const spare = work->rows + least(work->data->bins->stride, WINDOW);
    int32_t *right = spare;
    for (int64_t k = 0; k < set.count; k++) {
        const int32_t row = *left = *right = set.rows[k];
        const int above = bins[row] > cut.cut;
        left += !above;
        right += above;
    }
    memcpy(left, spare, (right - spare) * sizeof *left);
}

/* Only the smaller side's histogram is counted, and the larger's is what that leaves. The smaller
 * is grown first, since the larger's branches take the same space. */
static void grow_node(tree *grown, node own, int64_t levels) { // NOLINT(misc-no-recursion)
    const planter *work = grown->work;
    const ew_cut cut = levels > 0 && own.total[EW_ROWS] >= 2 * work->rule.fewest_rows
                           ? best_cut(grown, &own)
                           : (ew_cut){0};
    if (cut.gain == 0) {
        grown->values[own.leaf] = work->learning_rate * own.total[EW_GRADIENT] /
                                  (own.total[EW_CURVATURE] + work->rule.ridge);
        return;
    }
    node sides[] = {{cut.left, own.histogram, own.set, own.leaf},
                    {own.total - cut.left, own.histogram, own.set, ++grown->count}};
    grown->splits[grown->count - 1] = (ew_tree_split){cut.column, cut.cut, own.leaf, grown->count};
    sides[0].set.count = (int64_t)cut.left[EW_ROWS];
    sides[1].set.count -= sides[0].set.count;
    sides[1].set.rows += sides[0].set.count;
    const int small = sides[1].set.count < sides[0].set.count;
    if (levels > 1) {
        const ew_coarse *coarse = grown->request->columns;
        divide_rows(work, cut, own.set);
        ew_moments *counted = sides[small].histogram += coarse->size;
        ew_histogram_fill(coarse, sides[small].set, counted);
        for (int64_t cell = 0, size = coarse->size; cell < size; cell++)
            own.histogram[cell] -= counted[cell];
    }
    grow_node(grown, sides[small], levels - 1);
    grow_node(grown, sides[!small], levels - 1);
}

int32_t grow_tree(const planter *work, const tree_request *request, ew_tree_split *splits,
                  float *values) {
    tree grown = {work, request, splits, values, 0};
    const node root = find_gradients(work, request);
    ew_histogram_fill(request->columns, root.set, root.histogram);
    grow_node(&grown, root, work->depth);
    return grown.count;
}

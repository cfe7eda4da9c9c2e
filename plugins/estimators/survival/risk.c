#include "risk.h"

#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <string.h>

enum { BINS = 16, MOST_SORTED = 4096, MOST_ROUNDS = 3 * MOST_TREES };

static const double FARTHEST = 3; /* in standard deviations */
static const double RIDGE = 4, LONGEST_STEP = 0.5, RATE = 0.5;

static void prepare_feature(const ew_rows *rows, int64_t j, const risk_inputs *made) {
    const int64_t width = made->width,
                  count = rows->count < MOST_SORTED ? rows->count : MOST_SORTED;
    double sorted[MOST_SORTED], mean = 0, squares = 0;
    for (int64_t k = 0; k < count; k++)
        sorted[k] = rows->covariates[k * rows->count / count * width + j];
    ew_sort_numbers(sorted, count);
    for (int64_t i = 0; i < rows->count; i++) {
        const double value = rows->covariates[i * width + j], step = value - mean;
        mean += step / (double)(i + 1);
        squares += step * (value - mean);
    }
    const double scale = squares > 0 ? sqrt((double)rows->count / squares) : 0;
    for (int64_t cell = j; cell < rows->count * width; cell += width) {
        const double value = rows->covariates[cell];
        made->scaled[cell] = (float)fmax(-FARTHEST, fmin((value - mean) * scale, FARTHEST));
        for (int bin = 1; bin < BINS; bin++)
            made->bins[cell] += value > sorted[bin * count / BINS];
    }
}

ew_status prepare_inputs(const ew_host *host, const ew_rows *rows, risk_inputs *made) {
    const int64_t width = rows->schema->feature_count;
    *made = (risk_inputs){width, .scaled = EW_NEW(host, float, (rows->count * width))};
    made->bins = made->scaled ? EW_NEW(host, uint8_t, (rows->count * width)) : NULL;
    for (int64_t j = 0; made->bins && j < width; j++)
        prepare_feature(rows, j, made);
    return made->bins ? EW_OK : EW_FAILED;
}

/* The log likelihood's first derivative, and less its second. */
typedef struct {
    double score, information;
} derivatives;

typedef struct {
    risk_model *model;
    const spells *all;
    double *residuals;
    uint8_t *leaves;
    derivatives *histograms; /* inputs x leaves x bins */
} boosting;

static void refit_baseline(const boosting *work) {
    fit_baseline(work->all);
    for (int64_t k = 0; k < work->all->count; k++) {
        const spell *one = &work->all->items[k];
        work->residuals[k] = one->hit * one->weight - one->expected;
    }
}

/* A Newton step for one slope, over the spells from `first` to `end`. Gives its chi-squared. */
static double move_slope(const boosting *work, int64_t j, int64_t first, int64_t end, double bar,
                         double *slope) {
    const int64_t width = work->model->inputs->width;
    const float *scaled = work->model->inputs->scaled + j;
    spell *items = work->all->items;
    double total = 0, sum = 0, squares = 0, score = 0;
    for (int64_t k = first; k < end; k++) {
        const double value = scaled[items[k].row * width];
        total += items[k].expected;
        sum += items[k].expected * value;
        squares += items[k].expected * value * value;
        score += work->residuals[k] * value;
    }
    const double mean = total > 0 ? sum / total : 0, information = squares - mean * sum + RIDGE;
    score -= RIDGE * *slope;
    const double gain = score * score / information;
    if (gain < (*slope == 0 ? bar : 0.01))
        return 0;
    const double step = fmax(-LONGEST_STEP, fmin(score / information, LONGEST_STEP));
    *slope += step;
    for (int64_t k = first; k < end; k++) {
        const double value = scaled[items[k].row * width];
        items[k].log_risk += step * value;
        work->residuals[k] -= items[k].expected * step * (value - mean);
    }
    return gain;
}

static double move_slopes(const boosting *work) {
    const spells *all = work->all;
    const int64_t width = work->model->inputs->width;
    const double shared_bar = 2 * log((double)width + 1);
    const double own_bar = shared_bar + 2 * log((double)all->arms + 1);
    double gain = 0, *slopes = work->model->slopes;
    for (int64_t j = 0; j < width; j++)
        gain += move_slope(work, j, 0, all->count, shared_bar, slopes++);
    for (int64_t arm = 0; gain < 1 && arm < all->arms; arm++)
        for (int64_t j = 0; j < width; j++)
            gain += move_slope(work, j, all->starts[arm], all->starts[arm + 1], own_bar, slopes++);
    return gain;
}

static int bin_of(const risk_inputs *inputs, const spell *one, int64_t input) {
    return input < inputs->width    ? inputs->bins[one->row * inputs->width + input]
           : input == inputs->width ? one->period
                                    : one->arm == input - inputs->width - 1;
}

static double gain_of(derivatives sum) {
    return sum.score * sum.score / (sum.information + RIDGE);
}

/* Sets the question for one level, and the leaves that it makes. Gives their chi-squared. */
static double split_level(const boosting *work, int level, tree *grown) {
    const risk_inputs *inputs = work->model->inputs;
    const int64_t input_count = inputs->width + 1 + work->all->arms, nodes = 1 << level;
    memset(work->histograms, 0, input_count * nodes * BINS * sizeof *work->histograms);
    for (int64_t k = 0; k < work->all->count; k++) {
        const spell *one = &work->all->items[k];
        for (int64_t j = 0; j < input_count; j++) {
            derivatives *bin =
                &work->histograms[(j * nodes + work->leaves[k]) * BINS + bin_of(inputs, one, j)];
            bin->score += work->residuals[k];
            bin->information += one->expected;
        }
    }
    for (int64_t cell = 1; cell < input_count * nodes * BINS; cell++)
        if (cell % BINS > 0) {
            work->histograms[cell].score += work->histograms[cell - 1].score;
            work->histograms[cell].information += work->histograms[cell - 1].information;
        }
    double best = -1;
    for (int64_t j = 0; j < input_count; j++)
        for (int cut = 0; cut < BINS - 1; cut++) {
            derivatives sides[1 << DEPTH];
            double gain = 0;
            for (int64_t node = 0; node < nodes; node++) {
                const derivatives *sums = work->histograms + (j * nodes + node) * BINS;
                sides[node] = sums[cut];
                sides[nodes + node] =
                    (derivatives){sums[BINS - 1].score - sums[cut].score,
                                  sums[BINS - 1].information - sums[cut].information};
                gain += gain_of(sides[node]) + gain_of(sides[nodes + node]);
            }
            if (gain <= best)
                continue;
            best = gain, grown->inputs[level] = j, grown->cuts[level] = cut;
            for (int64_t leaf = 0; leaf < 2 * nodes; leaf++)
                grown->leaves[leaf] =
                    RATE * fmin(sides[leaf].score / (sides[leaf].information + RIDGE), 2);
        }
    for (int64_t k = 0; k < work->all->count; k++)
        work->leaves[k] |=
            (bin_of(inputs, &work->all->items[k], grown->inputs[level]) > grown->cuts[level])
            << level;
    grown->depth = level + 1;
    return best;
}

/* Keeps the depth that gains most beyond chance. Gives false if none does. */
static bool add_tree(const boosting *work) {
    const double search = 2 * log(2.0 * (double)(work->model->inputs->width + 2));
    tree grown = {0}, kept = {0};
    double best = 0;
    memset(work->leaves, 0, work->all->count);
    for (int level = 0; level < DEPTH; level++) {
        const double gain = split_level(work, level, &grown) - (level + 1) * search - (2 << level);
        if (gain > best)
            best = gain, kept = grown;
    }
    if (kept.depth == 0)
        return false;
    work->model->trees[work->model->tree_count++] = kept;
    for (int64_t k = 0; k < work->all->count; k++)
        work->all->items[k].log_risk += kept.leaves[work->leaves[k] % (1 << kept.depth)];
    return true;
}

ew_status fit_risk(const ew_host *host, const risk_inputs *inputs, const spells *training,
                   risk_model *fitted) {
    const int64_t bins = (inputs->width + 1 + training->arms) * (BINS << (DEPTH - 1));
    *fitted =
        (risk_model){inputs, .slopes = EW_NEW(host, double, (1 + training->arms) * inputs->width)};
    const boosting work = {fitted, training, EW_NEW(host, double, training->count),
                           EW_NEW(host, uint8_t, training->count), EW_NEW(host, derivatives, bins)};
    if (!fitted->slopes || !work.residuals || !work.leaves || !work.histograms)
        return EW_FAILED;
    for (int round = 0; round < MOST_ROUNDS && fitted->tree_count < MOST_TREES; round++) {
        refit_baseline(&work);
        if (move_slopes(&work) < 1 && !add_tree(&work))
            break;
    }
    host->release(host, work.residuals);
    host->release(host, work.leaves);
    host->release(host, work.histograms);
    return EW_OK;
}

double log_risk_of(const risk_model *fitted, const spell *one) {
    const int64_t width = fitted->inputs->width;
    const double *own = fitted->slopes + (1 + one->arm) * width;
    double sum = 0;
    for (int64_t j = 0; j < width; j++)
        sum += (fitted->slopes[j] + own[j]) * fitted->inputs->scaled[one->row * width + j];
    for (const tree *t = fitted->trees; t < fitted->trees + fitted->tree_count; t++) {
        int leaf = 0;
        for (int level = 0; level < t->depth; level++)
            leaf |= (bin_of(fitted->inputs, one, t->inputs[level]) > t->cuts[level]) << level;
        sum += t->leaves[leaf];
    }
    return sum;
}

#include "risk.h"

#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <string.h>

enum { BINS = 16, BENDS = 3, MOST_SORTED = 4096, MOST_ROUNDS = 3 * MOST_TREES };

static const double FARTHEST = 2.5; /* in standard deviations */
static const double RIDGE = 4, LONGEST_STEP = 0.5, RATE = 0.5;
static const double LOW_BAR = 2; /* of chi-squared, as by Akaike's criterion */

static bool is_number(const ew_rows *rows, int64_t j) {
    return ew_feature_at(rows->schema, j)->kind == EW_FEATURE_NUMBER;
}

/* Takes from one term its part along another, whose mean square is 1, or along 1 if that is NULL.
 */
static void project_out(float *term, const float *other, int64_t count, int64_t stride) {
    double part = 0;
    for (int64_t i = 0; i < count * stride; i += stride)
        part += term[i] * (other ? other[i] : 1.0) / (double)count;
    for (int64_t i = 0; i < count * stride; i += stride)
        term[i] -= (float)(part * (other ? other[i] : 1.0));
}

/* A term that is left with nothing, as a flag's square is, becomes 0. */
static void normalise(float *term, int64_t count, int64_t stride) {
    double squares = 0;
    for (int64_t i = 0; i < count * stride; i += stride)
        squares += (double)term[i] * term[i] / (double)count;
    for (int64_t i = 0; i < count * stride; i += stride)
        term[i] = squares > 1e-6 ? (float)(term[i] / sqrt(squares)) : 0;
}

/* Orthogonal polynomials of the term `line`, by Gram and Schmidt. */
static void bend(const float *line, float *bends, int64_t count, int64_t stride) {
    for (int k = 0; k < BENDS; k++) {
        const float *before = k ? bends + k - 1 : line;
        for (int64_t i = 0; i < count * stride; i += stride)
            bends[i + k] = line[i] * before[i];
        project_out(bends + k, NULL, count, stride);
        project_out(bends + k, line, count, stride);
        for (int earlier = 0; earlier < k; earlier++)
            project_out(bends + k, bends + earlier, count, stride);
        normalise(bends + k, count, stride);
    }
}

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
    for (int64_t i = 0; i < rows->count; i++) {
        const double value = rows->covariates[i * width + j];
        made->terms[i * made->term_count + j] =
            (float)fmax(-FARTHEST, fmin((value - mean) * scale, FARTHEST));
        for (int bin = 1; bin < BINS; bin++)
            made->bins[i * width + j] += value > sorted[bin * count / BINS];
    }
    project_out(made->terms + j, NULL, rows->count, made->term_count);
    normalise(made->terms + j, rows->count, made->term_count);
}

ew_status prepare_inputs(const ew_host *host, const ew_rows *rows, risk_inputs *made) {
    const int64_t width = rows->schema->feature_count;
    *made = (risk_inputs){width, .term_count = width};
    for (int64_t j = 0; j < width; j++)
        made->term_count += is_number(rows, j) ? BENDS : 0;
    made->sources = EW_NEW(host, int64_t, made->term_count);
    made->terms = made->sources ? EW_NEW(host, float, (rows->count * made->term_count)) : NULL;
    made->bins = made->terms ? EW_NEW(host, uint8_t, (rows->count * width)) : NULL;
    for (int64_t j = 0, bends = width; made->bins && j < width; j++) {
        prepare_feature(rows, j, made);
        if (is_number(rows, j))
            bend(made->terms + j, made->terms + bends, rows->count, made->term_count);
        made->sources[j] = j;
        for (int k = 0; k < BENDS && is_number(rows, j); k++)
            made->sources[bends++] = j;
    }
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
    const int64_t width = work->model->inputs->term_count;
    const float *term = work->model->inputs->terms + j;
    spell *items = work->all->items;
    double total = 0, sum = 0, squares = 0, score = 0;
    for (int64_t k = first; k < end; k++) {
        const double value = term[items[k].row * width];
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
        const double value = term[items[k].row * width];
        items[k].log_risk += step * value;
        work->residuals[k] -= items[k].expected * step * (value - mean);
    }
    return gain;
}

/* A term that has entered needs less to gain a slope of an arm's own, and a feature that has
 * entered needs less to bend. */
static double move_slopes(const boosting *work) {
    const spells *all = work->all;
    const risk_inputs *inputs = work->model->inputs;
    const int64_t terms = inputs->term_count;
    const double shared_bar = 2 * log((double)inputs->width + 1);
    const double high_bar = 2 * log((double)(terms * all->arms + 1));
    double gain = 0, *shared = work->model->slopes;
    for (int64_t j = 0; j < terms; j++) {
        const double bar = j < inputs->width                 ? shared_bar
                           : shared[inputs->sources[j]] != 0 ? LOW_BAR
                                                             : high_bar;
        gain += move_slope(work, j, 0, all->count, bar, shared + j);
    }
    for (int64_t arm = 0; gain < 1 && arm < all->arms; arm++)
        for (int64_t j = 0; j < terms; j++)
            gain += move_slope(work, j, all->starts[arm], all->starts[arm + 1],
                               shared[j] != 0 ? LOW_BAR : high_bar, shared + (1 + arm) * terms + j);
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
    *fitted = (risk_model){
        inputs, .slopes = EW_NEW(host, double, (1 + training->arms) * inputs->term_count)};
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
    const int64_t count = fitted->inputs->term_count;
    const float *terms = fitted->inputs->terms + one->row * count;
    const double *own = fitted->slopes + (1 + one->arm) * count;
    double sum = 0;
    for (int64_t j = 0; j < count; j++)
        sum += (fitted->slopes[j] + own[j]) * terms[j];
    for (const tree *t = fitted->trees; t < fitted->trees + fitted->tree_count; t++) {
        int leaf = 0;
        for (int level = 0; level < t->depth; level++)
            leaf |= (bin_of(fitted->inputs, one, t->inputs[level]) > t->cuts[level]) << level;
        sum += t->leaves[leaf];
    }
    return sum;
}

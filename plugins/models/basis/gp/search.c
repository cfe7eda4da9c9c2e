/* The search for terms of one or two columns. Each round scores every candidate against the
 * residuals, admits the best, and lets the marginal likelihood of the whole model keep or drop
 * them. A candidate may be shared or belong to one arm: only the second kind makes effects vary. */
#include "training.h"

#include <elsewise/sdk/dense.h>
#include <math.h>
#include <string.h>

enum {
    ROUNDS = 8,
    RESUMED_ROUNDS = 3,
    ADMITTED = 20,     /* in a round */
    RESTING = 2,       /* rounds that a dropped candidate sits out */
    PAIRED = 14,       /* columns whose pairs are candidates */
    WIDTH_LIMIT = 640, /* of all optional terms together */
    SIDE = GP_BINS + 2,
    TRIED = 16, /* variances of a candidate */
};

/* Weighted sums of products among a constant, the residual and a candidate's basis functions. */
typedef double products[SIDE][SIDE];

typedef struct {
    gp_training *training;
    gp_term *shapes; /* the candidates, before they are given an arm */
    int64_t shape_count;
    products *sums; /* shapes x arms */
    double *column_gains;
    int64_t leaders[PAIRED], leader_count;   /* the columns that are paired */
    double (*walks)[GP_PAIR_SIDE][GP_BLOCK]; /* by column: of a leader, in the present block */
    gp_term admitted[ROUNDS][ADMITTED];      /* best first; a gain of 0 marks an empty place */
} term_search;

void gp_column_gains(const gp_model *model, int own_only, double *gains) {
    memset(gains, 0, model->column_count * sizeof(double));
    for (const gp_term *term = model->terms; term < model->terms + model->term_count; term++) {
        if (!gp_is_optional(term) || (own_only && term->arm == GP_SHARED))
            continue;
        gains[term->column] += fmax(term->gain, 1);
        if (term->kind == GP_PAIR)
            gains[term->partner] += fmax(term->gain, 1);
    }
}

static void add_shape(term_search *search, int64_t kind, int64_t column, int64_t partner) {
    gp_term shape = {.kind = kind, .column = column, .partner = partner};
    shape.width = gp_term_width(search->training->model, &shape);
    search->shapes[search->shape_count++] = shape;
}

/* Columns that matter alone are the likeliest to matter together. */
static void add_pairs(term_search *search) {
    const gp_model *model = search->training->model;
    double *gains = search->column_gains;
    gp_column_gains(model, 0, gains);
    int64_t *leaders = search->leaders;
    for (int64_t i = 0; i < PAIRED && i < model->column_count; i++) {
        int64_t best = 0;
        for (int64_t column = 1; column < model->column_count; column++)
            if (gains[column] > gains[best])
                best = column;
        gains[best] = -1;
        leaders[i] = best;
        search->leader_count = i + 1;
        for (int64_t j = 0; j < i; j++)
            add_shape(search, GP_PAIR, leaders[j] < best ? leaders[j] : best,
                      leaders[j] < best ? best : leaders[j]);
    }
}

static void list_shapes(term_search *search, int with_pairs) {
    const gp_model *model = search->training->model;
    search->shape_count = 0;
    for (int64_t column = 0; column < model->column_count; column++) {
        add_shape(search, GP_SLOPE, column, column);
        if (model->columns[column].knot_count > 2) {
            add_shape(search, GP_SMOOTH, column, column);
            add_shape(search, GP_ROUGH, column, column);
        }
    }
    if (with_pairs)
        add_pairs(search);
}

/* The candidate's basis, with each row times its root. */
static void weighted_basis(const term_search *search, const gp_term *shape, const double *roots,
                           double *basis) {
    const gp_model *model = search->training->model;
    if (shape->kind != GP_PAIR) {
        gp_term_basis(model, shape, &search->training->block, basis);
        gp_scale_rows(basis, roots, shape->width, basis);
        return;
    }
    const int64_t side = gp_pair_side(&model->columns[shape->partner]);
    double right[GP_PAIR_SIDE * GP_BLOCK];
    gp_scale_rows(search->walks[shape->partner][0], roots, side, right);
    for (int64_t i = 0; i * side < shape->width; i++)
        gp_scale_rows(right, search->walks[shape->column][i], side, basis + i * side * GP_BLOCK);
}

static void sum_products(const term_search *search) {
    gp_training *training = search->training;
    gp_block *block = &training->block;
    const int64_t arms = training->model->schema->treatment_count;
    memset(search->sums, 0, search->shape_count * arms * sizeof(products));
    for (gp_pass pass = {0}; gp_next_block(training, &pass);) {
        _Alignas(64) double values[SIDE][GP_BLOCK] = {{0}};
        for (const int64_t *led = search->leaders; led < search->leaders + search->leader_count;
             led++)
            gp_walk_basis(&training->model->columns[*led], block->inputs + *led * GP_BLOCK,
                          GP_PAIR_SIDE, search->walks[*led][0]);
        for (int64_t row = 0; row < block->count; row++) {
            const gp_observation *observation = &training->observations[pass.rows[row]];
            values[0][row] = sqrt(observation->weight / training->noise);
            values[1][row] = values[0][row] * (observation->response - observation->fitted);
        }
        for (int64_t i = 0; i < search->shape_count; i++) {
            weighted_basis(search, &search->shapes[i], values[0], values[2]);
            gp_best_algebra()->add_gram(block->count, search->shapes[i].width + 2, values[0],
                                        GP_BLOCK, search->sums[i * arms + pass.arm][0], SIDE);
        }
    }
}

/* With M = I + variance x gram, fills pull' M^-1 pull and det M for each variance. The pull is the
 * gram's last row, and is eliminated with it. */
EW_VECTORISED static void eliminate(double gram[GP_BINS][GP_BINS + 1], int64_t width,
                                    const double *restrict variances, double *restrict squares,
                                    double *restrict determinants) {
    double lower[GP_BINS][GP_BINS + 1][TRIED], inverses[GP_BINS][TRIED];
    for (int64_t j = 0; j < width; j++) {
        for (int64_t i = j; i <= width; i++) {
            const double entry = gram[j][i], unit = i == j, scaled = i < width;
            double sums[TRIED];
            for (int t = 0; t < TRIED; t++)
                sums[t] = unit + entry * (scaled * variances[t] + (1 - scaled));
            for (int64_t k = 0; k < j; k++)
                for (int t = 0; t < TRIED; t++)
                    sums[t] -= lower[k][i][t] * lower[k][j][t] * inverses[k][t];
            memcpy(lower[j][i], sums, sizeof sums);
        }
        for (int t = 0; t < TRIED; t++) {
            const double pivot = lower[j][j][t] > 1 ? lower[j][j][t] : 1;
            inverses[j][t] = 1 / pivot;
            determinants[t] *= pivot;
            squares[t] += lower[j][width][t] * lower[j][width][t] * inverses[j][t];
        }
    }
}

/* Sets the candidate's best variance, and the gain it would bring if the other terms stood still.
 * They would not: an arm's own term is taken to find half its work already done by a shared one. */
static void score(const term_search *search, int64_t shape, gp_term *candidate) {
    const int64_t arms = search->training->model->schema->treatment_count;
    const int64_t width = candidate->width;
    const double undone = candidate->arm == GP_SHARED ? 1 : 0.5;
    double gram[GP_BINS][GP_BINS + 1] = {{0}};
    for (int64_t arm = 0; arm < arms; arm++) {
        double(*sums)[SIDE] = search->sums[shape * arms + arm];
        if (!gp_applies(candidate, arm) || sums[0][0] <= 0)
            continue;
        for (int64_t j = 0; j < width; j++) {
            const double mean = sums[0][j + 2] / sums[0][0];
            gram[j][width] += sums[1][j + 2] - mean * sums[0][1];
            for (int64_t i = j; i < width; i++)
                gram[j][i] += undone * (sums[j + 2][i + 2] - mean * sums[0][i + 2]);
        }
    }
    double variances[TRIED], squares[TRIED] = {0}, determinants[TRIED];
    for (int t = 0; t < TRIED; t++) {
        variances[t] = t ? variances[t - 1] / 3 : 3;
        determinants[t] = 1;
    }
    eliminate(gram, width, variances, squares, determinants);
    for (int t = 0; t < TRIED; t++) {
        const double gain = (variances[t] * squares[t] - log(determinants[t])) / 2;
        if (gain > candidate->gain) {
            candidate->gain = gain;
            candidate->variance = variances[t];
        }
    }
}

static int is_among(const gp_term *term, const gp_term *terms, int64_t count) {
    for (const gp_term *other = terms; other < terms + count; other++)
        if (other->kind == term->kind && other->arm == term->arm && other->column == term->column &&
            other->partner == term->partner)
            return 1;
    return 0;
}

static int is_eligible(const term_search *search, int64_t round, const gp_term *candidate) {
    for (int64_t past = round - 1; past >= 0 && past >= round - RESTING; past--)
        if (is_among(candidate, search->admitted[past], ADMITTED))
            return 0;
    const gp_model *model = search->training->model;
    return !is_among(candidate, model->terms, model->term_count);
}

static void choose_candidates(term_search *search, int64_t round) {
    const int64_t arms = search->training->model->schema->treatment_count;
    gp_term *best = search->admitted[round];
    for (int64_t shape = 0; shape < search->shape_count; shape++)
        for (int64_t arm = GP_SHARED; arm < (arms > 1 ? arms : 0); arm++) {
            gp_term candidate = search->shapes[shape];
            candidate.arm = arm;
            if (is_eligible(search, round, &candidate))
                score(search, shape, &candidate);
            if (candidate.gain <= fmax(gp_price(&candidate) / 3, best[ADMITTED - 1].gain))
                continue;
            int64_t place = ADMITTED - 1;
            for (; place > 0 && best[place - 1].gain < candidate.gain; place--)
                best[place] = best[place - 1];
            best[place] = candidate;
        }
}

/* Gives how many were added. */
static int64_t add_candidates(gp_model *model, const gp_term *candidates) {
    int64_t width = 0, added = 0;
    for (int64_t i = 0; i < model->term_count; i++)
        width += gp_is_optional(&model->terms[i]) ? model->terms[i].width : 0;
    /* Places are kept for the surfaces. */
    for (; added < ADMITTED && model->term_count < GP_TERM_LIMIT - GP_ARM_LIMIT - 1; added++) {
        width += candidates[added].width;
        if (candidates[added].gain <= 0 || width > WIDTH_LIMIT)
            break;
        model->terms[model->term_count++] = candidates[added];
    }
    return added;
}

ew_status gp_search_terms(gp_training *training, int resumed) {
    const ew_host *host = training->host;
    gp_model *model = training->model;
    const int64_t most = 3 * model->column_count + PAIRED * (PAIRED - 1) / 2;
    term_search search = {.training = training, .shapes = EW_NEW(host, gp_term, most)};
    search.sums =
        search.shapes ? EW_NEW(host, products, most * model->schema->treatment_count) : NULL;
    search.column_gains = search.sums ? EW_NEW(host, double, model->column_count) : NULL;
    search.walks = search.column_gains
                       ? host->allocate(host, model->column_count, sizeof *search.walks)
                       : NULL;
    if (!search.walks)
        return EW_FAILED;

    for (int64_t round = 0; round < (resumed ? RESUMED_ROUNDS : ROUNDS); round++) {
        const double before = training->evidence;
        list_shapes(&search, resumed || round > 0);
        sum_products(&search);
        choose_candidates(&search, round);
        if (add_candidates(model, search.admitted[round]))
            EW_TRY(gp_tune(training, 5));
        if ((resumed || round > 1) && training->evidence < before + 1)
            break;
    }
    host->release(host, search.shapes);
    host->release(host, search.sums);
    host->release(host, search.column_gains);
    host->release(host, search.walks);
    return EW_OK;
}

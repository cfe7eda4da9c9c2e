/* The basis functions of each kind of term. */
#include "model.h"

#include <cblas.h>
#include <elsewise/sdk/dense.h>
#include <math.h>
#include <string.h>

enum { SMOOTH_WIDTH = 7 };

ew_status gp_block_new(const ew_host *host, const gp_model *model, int64_t width, gp_block *block) {
    const int64_t inputs = GP_BLOCK * model->column_count;
    block->inputs = EW_NEW(host, double, 2 * inputs + GP_BLOCK * (width + 1));
    block->positions = block->inputs ? EW_NEW(host, int64_t, width) : NULL;
    if (!block->positions)
        return EW_FAILED;
    block->stretched = block->inputs + inputs;
    block->basis = block->stretched + inputs;
    return EW_OK;
}

void gp_block_release(const ew_host *host, const gp_block *block) {
    host->release(host, block->inputs);
    host->release(host, block->positions);
}

void gp_block_read(const gp_model *model, const ew_rows *rows, const int64_t *indices,
                   int64_t count, gp_block *block) {
    block->count = count;
    for (int64_t i = 0; i < model->column_count; i++) {
        const gp_column *column = &model->columns[i];
        const float *values = rows->covariates + column->feature;
        const double inverse_scale = 1 / column->scale;
        for (int64_t row = 0; row < count; row++)
            block->inputs[i * GP_BLOCK + row] =
                (values[indices[row] * rows->schema->feature_count] - column->centre) *
                inverse_scale;
    }
}

EW_VECTORISED static void scale_rows(const double *from, const double *restrict scales,
                                     int64_t width, double *to) {
    enum { LANES = 8 };
    for (int64_t i = 0; i < width; i++)
        for (int first = 0; first < GP_BLOCK; first += LANES, from += LANES, to += LANES) {
            double scaled[LANES];
            for (int lane = 0; lane < LANES; lane++)
                scaled[lane] = from[lane] * scales[first + lane];
            memcpy(to, scaled, sizeof scaled);
        }
}

void gp_scale_rows(const double *from, const double *scales, int64_t width, double *to) {
    scale_rows(from, scales, width, to);
}

int64_t gp_term_width(const gp_model *model, const gp_term *term) {
    switch (term->kind) {
    case GP_LINEAR:
    case GP_TILT:
        return model->column_count;
    case GP_SURFACE:
        return model->surfaces[term->arm + 1].count;
    case GP_CURVE:
        return GP_INDEX_WIDTH;
    case GP_SMOOTH:
        return SMOOTH_WIDTH;
    case GP_ROUGH:
        return model->columns[term->column].knot_count - 1;
    case GP_PAIR:
        return gp_pair_side(&model->columns[term->column]) *
               gp_pair_side(&model->columns[term->partner]);
    default:
        return 1;
    }
}

void gp_lay_out(gp_model *model) {
    model->width = 0;
    for (gp_term *term = model->terms; term < model->terms + model->term_count; term++) {
        term->start = model->width;
        term->width = gp_term_width(model, term);
        model->width += term->width;
    }
}

/* In one dimension, the RBF kernel is the sum over k of f_k(a) f_k(b), where
 * f_k(a) = exp(-a^2 / 2) a^k / sqrt(k!). Within a few lengths of 0, a few k suffice. */
EW_VECTORISED static void rbf_series(const double *restrict places, int64_t width,
                                     double *restrict basis) {
    double values[GP_BLOCK] = {0}, half_squares[GP_BLOCK];
    for (int row = 0; row < GP_BLOCK; row++)
        half_squares[row] = places[row] * places[row] / 2;
    gp_best_algebra()->exponentiate(values, GP_BLOCK, half_squares, 0);
    for (int64_t k = 0; k < width; k++) {
        const double scale = 1 / sqrt(k + 1.0);
        for (int row = 0; row < GP_BLOCK; row++) {
            basis[k * GP_BLOCK + row] = values[row];
            values[row] *= places[row] * scale;
        }
    }
}

static double within(double reach, double place) {
    return place < -reach ? -reach : place > reach ? reach : place;
}

/* The length scale is a third of the column's range. Past that range the term soon goes flat. */
EW_VECTORISED static void smooth_basis(const gp_column *column, const double *values,
                                       double *basis) {
    const double low = column->knots[0], high = column->knots[column->knot_count - 1];
    double places[GP_BLOCK];
    for (int row = 0; row < GP_BLOCK; row++)
        places[row] = within(2, 3 * (values[row] - (low + high) / 2) / (high - low));
    rbf_series(places, SMOOTH_WIDTH, basis);
}

static void pair_basis(const gp_model *model, const gp_term *term, const gp_block *block,
                       double *basis) {
    const gp_column *column = &model->columns[term->column];
    const gp_column *partner = &model->columns[term->partner];
    double left[GP_PAIR_SIDE][GP_BLOCK], right[GP_PAIR_SIDE][GP_BLOCK];
    gp_walk_basis(column, block->inputs + term->column * GP_BLOCK, gp_pair_side(column), left[0]);
    gp_walk_basis(partner, block->inputs + term->partner * GP_BLOCK, gp_pair_side(partner),
                  right[0]);
    for (int64_t i = 0; i < gp_pair_side(column); i++)
        gp_scale_rows(right[0], left[i], gp_pair_side(partner),
                      basis + i * gp_pair_side(partner) * GP_BLOCK);
}

void gp_project(const gp_model *model, const gp_block *block, double *places) {
    cblas_dgemv(CblasColMajor, CblasNoTrans, block->count, model->column_count, 1, block->inputs,
                GP_BLOCK, model->index.direction, 1, 0, places, 1);
}

/* A curve's basis functions at a block's places on the index, and their slopes. */
EW_VECTORISED static void curve_series(const gp_index *index, const double *restrict places,
                                       double *restrict basis, double *restrict slopes) {
    double reached[GP_BLOCK], beyond[GP_BLOCK], values[1 + GP_INDEX_WIDTH][GP_BLOCK];
    const double inverse_length = 1 / index->length;
    for (int row = 0; row < GP_BLOCK; row++) {
        const double wanted = (places[row] - index->middle) * inverse_length;
        reached[row] = within(index->reach, wanted);
        beyond[row] = wanted - reached[row];
        values[0][row] = 0;
    }
    rbf_series(reached, GP_INDEX_WIDTH, values[1]);
    for (int64_t k = 0; k < GP_INDEX_WIDTH; k++) {
        const double root = sqrt(k);
        for (int row = 0; row < GP_BLOCK; row++) {
            const double slope = root * values[k][row] - reached[row] * values[k + 1][row];
            basis[k * GP_BLOCK + row] = values[k + 1][row] + slope * beyond[row];
            slopes[k * GP_BLOCK + row] = slope * inverse_length;
        }
    }
}

static void curve_basis(const gp_model *model, const gp_block *block, double *basis) {
    double places[GP_BLOCK] = {0}, slopes[GP_INDEX_WIDTH * GP_BLOCK];
    gp_project(model, block, places);
    curve_series(&model->index, places, basis, slopes);
}

/* To first order, g(w.x) = g(v.x) + g'(v.x) (w - v).x about the present direction v. The part in w
 * is linear, so the direction gets a posterior like any coefficients; the part in v is an offset.
 */
static void tilt_basis(const gp_model *model, gp_block *block, double *basis) {
    const gp_index *index = &model->index;
    double places[GP_BLOCK] = {0}, rises[GP_BLOCK];
    double values[GP_INDEX_WIDTH * GP_BLOCK], slopes[GP_INDEX_WIDTH * GP_BLOCK];
    gp_project(model, block, places);
    curve_series(index, places, values, slopes);
    cblas_dgemv(CblasColMajor, CblasNoTrans, GP_BLOCK, GP_INDEX_WIDTH, 1, slopes, GP_BLOCK,
                index->curves + block->arm * GP_INDEX_WIDTH, 1, 0, rises, 1);
    for (int64_t row = 0; row < block->count; row++)
        block->offsets[row] -= rises[row] * places[row];
    for (int64_t i = 0; i < model->column_count; i++)
        for (int64_t row = 0; row < block->count; row++)
            basis[i * GP_BLOCK + row] =
                rises[row] * index->spread[i] * block->inputs[i * GP_BLOCK + row];
}

EW_VECTORISED static void linear_basis(const double *restrict inputs, int64_t width,
                                       double *restrict basis) {
    const double scale = 1 / sqrt(width);
    for (int64_t i = 0; i < width; i++)
        for (int row = 0; row < GP_BLOCK; row++)
            basis[i * GP_BLOCK + row] = scale * inputs[i * GP_BLOCK + row];
}

void gp_term_basis(const gp_model *model, const gp_term *term, gp_block *block, double *basis) {
    const double *values = block->inputs + term->column * GP_BLOCK;
    switch (term->kind) {
    case GP_LINEAR:
    case GP_SLOPE:
        linear_basis(values, term->width, basis);
        break;
    case GP_SURFACE:
        gp_surface_kernel(&model->surfaces[term->arm + 1], model->column_count, block, basis);
        break;
    case GP_CURVE:
        curve_basis(model, block, basis);
        break;
    case GP_TILT:
        tilt_basis(model, block, basis);
        break;
    case GP_SMOOTH:
        smooth_basis(&model->columns[term->column], values, basis);
        break;
    case GP_ROUGH:
        gp_walk_basis(&model->columns[term->column], values, term->width, basis);
        break;
    case GP_PAIR:
        pair_basis(model, term, block, basis);
        break;
    default:
        for (int64_t row = 0; row < block->count; row++)
            basis[row] = 1;
    }
}

void gp_design(const gp_model *model, gp_block *block) {
    for (int64_t row = 0; row < block->count; row++)
        block->offsets[row] = model->baseline;
    block->width = 0;
    for (const gp_term *term = model->terms; term < model->terms + model->term_count; term++) {
        if (!gp_applies(term, block->arm))
            continue;
        gp_term_basis(model, term, block, block->basis + block->width * GP_BLOCK);
        for (int64_t i = 0; i < term->width; i++)
            block->positions[block->width++] = term->start + i;
    }
}

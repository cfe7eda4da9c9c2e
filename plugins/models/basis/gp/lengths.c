/* The objective is the lower bound on the log marginal likelihood of Titsias (2009), "Variational
 * learning of inducing variables in sparse Gaussian processes": it charges for the variance that
 * the inducing points miss. With B the basis, S and m the posterior covariance and mean, and r the
 * residual, its gradient in a surface's part of B is (r m' - B S + variance B) / noise. The chain
 * rule carries that through B = k(x, points) L^-T to the kernel, and on to the length scales. */
#include "lengths.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

/* Standard deviations of the prior, on logarithms. */
static const double length_spread = 1.5, variance_spread = 3;

/* The scratch holds two kernel-sized matrices, one of points by columns, and then the covariance of
 * an arm's coefficients with those of its two surfaces. */
enum { KERNEL_ROOM = GP_SEARCH_POINTS * GP_SEARCH_POINTS };

static int64_t covariance_start(const gp_model *model) {
    return 2L * KERNEL_ROOM + GP_SEARCH_POINTS * model->column_count;
}

int64_t gp_length_scratch(const gp_model *model) {
    const int64_t points = 2L * GP_SEARCH_POINTS;
    return covariance_start(model) + (model->width + points) * points;
}

/* Given the loss's gradient in the kernel of two sets of points, adds that in the log inverse
 * length scales: each kernel value changes by minus itself times the squared distance. */
static void add_length_gradient(gp_points left, gp_points right, int64_t columns, double *slopes,
                                const double *kernel, double *scratch, double *gradient) {
    double left_sums[GP_SEARCH_POINTS] = {0}, right_sums[GP_SEARCH_POINTS] = {0};
    for (int64_t j = 0; j < right.count; j++)
        for (int64_t i = 0; i < left.count; i++) {
            const double slope = slopes[j * left.stride + i] *= kernel[j * left.stride + i];
            left_sums[i] += slope;
            right_sums[j] += slope;
        }
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, left.count, columns, right.count, 1,
                slopes, left.stride, right.values, right.stride, 0, scratch, left.count);
    for (int64_t column = 0; column < columns; column++) {
        const double *a = left.values + column * left.stride;
        const double *b = right.values + column * right.stride;
        double sum = 0;
        for (int64_t i = 0; i < left.count; i++)
            sum += a[i] * (left_sums[i] * a[i] - 2 * scratch[column * left.count + i]);
        for (int64_t j = 0; j < right.count; j++)
            sum += right_sums[j] * b[j] * b[j];
        gradient[column] -= sum;
    }
}

/* An entry of one of the model's symmetric matrices. */
static double entry(const gp_model *model, const double *matrix, int64_t i, int64_t j) {
    return matrix[i > j ? j * model->width + i : i * model->width + j];
}

/* Through the kernel between a block's rows and the inducing points. `covariance` is that between
 * the block's coefficients and the term's. */
static void add_row_gradient(const gp_lengths *lengths, const gp_term *term, const double *basis,
                             const double *covariance, const double *residual, double *gradient) {
    gp_training *training = lengths->training;
    gp_block *block = &training->block;
    const gp_model *model = training->model;
    const gp_surface *surface = &model->surfaces[term->arm + 1];
    const int64_t count = surface->count;
    double *slopes = lengths->scratch, *kernel = slopes + KERNEL_ROOM;

    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, block->count, count, block->width, 1,
                block->basis, GP_BLOCK, covariance, block->width, 0, slopes, GP_BLOCK);
    for (int64_t j = 0; j < count; j++)
        cblas_daxpy(block->count, -term->variance, basis + j * GP_BLOCK, 1, slopes + j * GP_BLOCK,
                    1);
    cblas_dger(CblasColMajor, block->count, count, -1, residual, 1,
               model->coefficients + term->start, 1, slopes, GP_BLOCK);
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, block->count,
                count, 1 / training->noise, surface->factor, count, slopes, GP_BLOCK);
    memcpy(kernel, basis, GP_BLOCK * count * sizeof(double));
    cblas_dtrmm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, block->count,
                count, 1, surface->factor, count, kernel, GP_BLOCK);
    gp_stretch(surface, model->column_count, block);
    add_length_gradient((gp_points){block->stretched, block->count, GP_BLOCK},
                        gp_inducing_points(surface), model->column_count, slopes, kernel,
                        kernel + KERNEL_ROOM, gradient);
}

static void add_row_gradients(const gp_lengths *lengths, double *gradient) {
    gp_training *training = lengths->training;
    const gp_model *model = training->model;
    const gp_block *block = &training->block;
    double *covariances = lengths->scratch + covariance_start(model);
    for (gp_pass pass = {0}; gp_next_block(training, &pass);) {
        double residual[GP_BLOCK];
        gp_weighted_design(training, &pass, residual);
        for (int64_t i = 0; i < block->width; i++)
            cblas_daxpy(block->count, -model->coefficients[block->positions[i]],
                        block->basis + i * GP_BLOCK, 1, residual, 1);

        const int64_t first =
            block->width - model->surfaces[0].count - model->surfaces[pass.arm + 1].count;
        if (pass.next == GP_BLOCK)
            for (int64_t j = first; j < block->width; j++)
                for (int64_t i = 0; i < block->width; i++)
                    covariances[(j - first) * block->width + i] = entry(
                        model, training->covariance, block->positions[i], block->positions[j]);
        for (int64_t i = 0, at = 0; i < lengths->surface_count; i++) {
            const gp_term *term = &gp_surface_terms(lengths)[i];
            if (!gp_applies(term, pass.arm))
                continue;
            add_row_gradient(lengths, term, block->basis + (first + at) * GP_BLOCK,
                             covariances + at * block->width, residual,
                             gradient + (i ? model->column_count : 0));
            at += term->width;
        }
    }
}

/* Through the kernel among the inducing points, where the gradient is
 * L^-T ((m m' + S) / variance - I + variance B'B / noise) L^-1 / 2. */
static void add_point_gradient(const gp_lengths *lengths, const gp_term *term, double *gradient) {
    const gp_training *training = lengths->training;
    const gp_model *model = training->model;
    const gp_surface *surface = &model->surfaces[term->arm + 1];
    const gp_points points = gp_inducing_points(surface);
    const int64_t count = surface->count;
    const double *mean = model->coefficients + term->start;
    double *slopes = lengths->scratch, *kernel = slopes + KERNEL_ROOM;
    for (int64_t j = 0; j < count; j++)
        for (int64_t i = 0; i < count; i++) {
            const int64_t a = term->start + i, b = term->start + j;
            const double square = mean[i] * mean[j] + entry(model, training->covariance, a, b);
            slopes[j * count + i] =
                square / term->variance - (i == j) +
                term->variance * entry(model, training->gram, a, b) / training->noise;
        }
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, count, count, 0.5,
                surface->factor, count, slopes, count);
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, count, count, 1,
                surface->factor, count, slopes, count);
    gp_kernel(points, points, model->column_count, kernel);
    add_length_gradient(points, points, model->column_count, slopes, kernel, kernel + KERNEL_ROOM,
                        gradient);
}

/* The term's prior variance that its basis does not hold, summed over the weighted rows. The model
 * starts with its constants, whose sums of squares are the sums of the weights. */
static double missed_variance(const gp_training *training, const gp_term *term) {
    const gp_model *model = training->model;
    double missed = training->gram[(term->arm + 1) * (model->width + 1)];
    for (int64_t i = term->start; i < term->start + term->width; i++)
        missed -= training->gram[i * (model->width + 1)];
    return term->variance * missed;
}

ew_status gp_length_loss(void *context, const double *point, double *value, double *gradient) {
    const gp_lengths *lengths = context;
    gp_training *training = lengths->training;
    const gp_model *model = training->model;
    const int64_t columns = model->column_count;
    EW_TRY(gp_lengths_apply(lengths, point));
    EW_TRY(gp_gather(training));
    EW_TRY(gp_solve(training));
    const double misfit = gp_residual_squares(training) / training->noise;
    *value = training->complexity + (misfit + training->counted * log(training->noise)) / 2;

    memset(gradient, 0, lengths->count * sizeof(double));
    add_row_gradients(lengths, gradient);
    double missed = 0;
    for (int64_t i = 0; i < lengths->surface_count; i++) {
        const gp_term *term = &gp_surface_terms(lengths)[i];
        const gp_usage usage = gp_usage_of(training, term);
        add_point_gradient(lengths, term, gradient + (i ? columns : 0));
        const double loss = missed_variance(training, term) / training->noise / 2;
        gradient[2 * columns + 1 + i] = (usage.determined - usage.size) / 2 + loss;
        missed += loss;
        *value += loss;
    }
    if (!gp_is_binary(model)) {
        gradient[2 * columns] = (training->counted - misfit) / 2 - missed;
        for (int64_t i = 0; i < model->term_count; i++)
            gradient[2 * columns] -= gp_usage_of(training, &model->terms[i]).determined / 2;
    }
    for (int64_t i = 0; i < lengths->count; i++) {
        const double spread = i < 2 * columns ? length_spread : variance_spread;
        const double distance = (point[i] - lengths->prior[i]) / spread;
        *value += distance * distance / 2;
        gradient[i] += distance / spread;
    }
    return EW_OK;
}

/* With B the basis, S and m the posterior covariance and mean, and r the residual, the gradient of
 * the log marginal likelihood in B is (r m' - B S) / noise. The chain rule carries it through
 * B = k(x, points) L^-T to the kernel, and from there to the length scales. */
#include "lengths.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

/* Inducing points while length scales are sought. */
enum { SHARED_POINTS = 96, OWN_POINTS = 48 };

/* Standard deviations of the prior, on logarithms. */
static const double length_spread = 1.5, variance_spread = 3;

void gp_sample_points(gp_training *training, int64_t arm, const gp_surface *surface) {
    const int64_t *rows = arm == GP_SHARED || !gp_rows_of(training, arm)
                              ? training->shuffled
                              : training->order + training->starts[arm];
    const int64_t columns = training->model->column_count;
    gp_block *block = &training->block;
    for (int64_t first = 0; first < surface->count; first += GP_BLOCK) {
        const int64_t count = surface->count - first < GP_BLOCK ? surface->count - first : GP_BLOCK;
        gp_block_read(training->model, training->rows, rows + first, count, block);
        gp_stretch(surface, columns, block);
        for (int64_t i = 0; i < columns; i++)
            memcpy(surface->points + i * surface->count + first, block->stretched + i * GP_BLOCK,
                   count * sizeof(double));
    }
}

/* Columns that already have a term are expected to have short length scales. */
static void centre_prior(const gp_lengths *lengths) {
    const int64_t columns = lengths->training->model->column_count;
    double *prior = lengths->prior, in_use = 0;
    gp_column_gains(lengths->training->model, prior);
    for (int64_t i = 0; i < columns; i++)
        in_use += prior[i] > 0;
    for (int64_t i = 0; i < columns; i++)
        prior[i] = prior[columns + i] =
            log(prior[i] > 0 ? 1 / sqrt(in_use + 1) : 0.3 / sqrt(columns));
    prior[2 * columns] = log(lengths->training->noise);
    for (int64_t i = 0; i < lengths->surface_count; i++)
        prior[2 * columns + 1 + i] = log(i ? 0.03 : 0.1);
}

ew_status gp_lengths_new(gp_training *training, gp_lengths *lengths) {
    gp_model *model = training->model;
    const int64_t columns = model->column_count, before = model->term_count;
    gp_add_family(model, GP_SURFACE, 1, 1);
    *lengths = (gp_lengths){training, .surface_count = model->term_count - before};
    lengths->count = 2 * columns + 1 + lengths->surface_count;
    for (int64_t i = 0; i < lengths->surface_count; i++) {
        const int64_t count = fmin(i ? OWN_POINTS : SHARED_POINTS, gp_rows_of(training, i - 1));
        EW_TRY(gp_surface_new(training->host, count ? count : 1, columns, &model->surfaces[i]));
    }
    EW_TRY(gp_make_room(training));
    const int64_t scratch =
        (model->width + 2 * GP_BLOCK) * (SHARED_POINTS + OWN_POINTS) + GP_BLOCK * columns;
    lengths->point = EW_NEW(training->host, double, 2 * lengths->count + scratch);
    if (!lengths->point)
        return EW_FAILED;
    lengths->prior = lengths->point + lengths->count;
    lengths->scratch = lengths->prior + lengths->count;
    centre_prior(lengths);
    memcpy(lengths->point, lengths->prior, lengths->count * sizeof(double));
    return EW_OK;
}

static gp_term *surface_terms(const gp_lengths *lengths) {
    gp_model *model = lengths->training->model;
    return model->terms + model->term_count - lengths->surface_count;
}

ew_status gp_lengths_apply(const gp_lengths *lengths, const double *point) {
    gp_training *training = lengths->training;
    const int64_t columns = training->model->column_count;
    training->noise = exp(point[2 * columns]);
    for (int64_t i = 0; i < lengths->surface_count; i++) {
        const gp_surface *surface = &training->model->surfaces[i];
        for (int64_t column = 0; column < columns; column++)
            surface->inverse_lengths[column] = exp(fmin(point[(i ? columns : 0) + column], 4));
        surface_terms(lengths)[i].variance = exp(point[2 * columns + 1 + i]);
        gp_sample_points(training, i - 1, surface);
        EW_TRY(gp_surface_factor(training->host, columns, surface));
    }
    return EW_OK;
}

/* Given the loss's gradient in the kernel of two sets of points, adds that in the log inverse
 * length scales: each kernel value changes by minus itself times the squared distance. */
static void add_length_gradient(gp_points left, gp_points right, int64_t columns, double *slopes,
                                const double *kernel, double *scratch, double *gradient) {
    double left_sums[GP_BLOCK] = {0}, right_sums[GP_BLOCK] = {0};
    for (int64_t j = 0; j < right.count; j++)
        for (int64_t i = 0; i < left.count; i++) {
            const double slope = slopes[j * left.stride + i] *= kernel[j * left.stride + i];
            left_sums[i] += slope;
            right_sums[j] += slope;
        }
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, left.count, columns, right.count, 1,
                slopes, left.stride, right.values, right.stride, 0, scratch, GP_BLOCK);
    for (int64_t column = 0; column < columns; column++) {
        const double *a = left.values + column * left.stride;
        const double *b = right.values + column * right.stride;
        double sum = 0;
        for (int64_t i = 0; i < left.count; i++)
            sum += a[i] * (left_sums[i] * a[i] - 2 * scratch[column * GP_BLOCK + i]);
        for (int64_t j = 0; j < right.count; j++)
            sum += right_sums[j] * b[j] * b[j];
        gradient[column] -= sum;
    }
}

static double covariance_at(const gp_training *training, int64_t i, int64_t j) {
    const int64_t width = training->model->width;
    return training->covariance[i > j ? j * width + i : i * width + j];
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
    double *slopes = lengths->scratch, *kernel = slopes + GP_BLOCK * SHARED_POINTS;

    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, block->count, count, block->width, 1,
                block->basis, GP_BLOCK, covariance, block->width, 0, slopes, GP_BLOCK);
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
                        kernel + GP_BLOCK * SHARED_POINTS, gradient);
}

static void add_row_gradients(const gp_lengths *lengths, double *gradient) {
    gp_training *training = lengths->training;
    const gp_model *model = training->model;
    const gp_block *block = &training->block;
    double *covariances = lengths->scratch + GP_BLOCK * (2 * SHARED_POINTS + model->column_count);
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
                    covariances[(j - first) * block->width + i] =
                        covariance_at(training, block->positions[i], block->positions[j]);
        for (int64_t i = 0, at = 0; i < lengths->surface_count; i++) {
            const gp_term *term = &surface_terms(lengths)[i];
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
 * L^-T ((m m' + S) / variance - I) L^-1 / 2. */
static void add_point_gradient(const gp_lengths *lengths, const gp_term *term, double *gradient) {
    const gp_model *model = lengths->training->model;
    const gp_surface *surface = &model->surfaces[term->arm + 1];
    const gp_points points = gp_inducing_points(surface);
    const int64_t count = surface->count;
    const double *mean = model->coefficients + term->start;
    double *slopes = lengths->scratch, *kernel = slopes + GP_BLOCK * SHARED_POINTS;
    for (int64_t j = 0; j < count; j++)
        for (int64_t i = 0; i < count; i++) {
            const double covariance =
                covariance_at(lengths->training, term->start + i, term->start + j);
            slopes[j * count + i] = (mean[i] * mean[j] + covariance) / term->variance - (i == j);
        }
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, count, count, 0.5,
                surface->factor, count, slopes, count);
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, count, count, 1,
                surface->factor, count, slopes, count);
    gp_kernel(points, points, model->column_count, kernel);
    add_length_gradient(points, points, model->column_count, slopes, kernel,
                        kernel + GP_BLOCK * SHARED_POINTS, gradient);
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
    for (int64_t i = 0; i < lengths->surface_count; i++) {
        const gp_term *term = &surface_terms(lengths)[i];
        const gp_usage usage = gp_usage_of(training, term);
        add_point_gradient(lengths, term, gradient + (i ? columns : 0));
        gradient[2 * columns + 1 + i] = (usage.determined - usage.size) / 2;
    }
    if (!gp_is_binary(model)) {
        gradient[2 * columns] = (training->counted - misfit) / 2;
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

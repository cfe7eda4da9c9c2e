/* The objective is the lower bound on the log marginal likelihood of Titsias (2009), "Variational
 * learning of inducing variables in sparse Gaussian processes": it charges for the variance that
 * the inducing points miss. With B the basis, S and m the posterior covariance and mean, and r the
 * residual, its gradient in a surface's part of B is (r m' - B S + variance B) / noise. The chain
 * rule carries that through B = k(x, points) L^-T to the kernel, and on to the length scales. */
#include "lengths.h"

#include <elsewise/sdk/dense.h>
#include <math.h>
#include <string.h>

/* Standard deviations of the prior, on logarithms. */
static const double length_spread = 1, variance_spread = 3;

/* The scratch, in parts. */
typedef struct {
    double *slopes;    /* GP_BLOCK x points */
    double *kernels;   /* GP_BLOCK x the points of an arm's two surfaces */
    double *products;  /* GP_BLOCK x columns */
    double *inverse;   /* points x points */
    double *responses; /* (width + 1) x the points of three surfaces: see find_responses */
} workspace;

enum { KERNEL_ROOM = GP_BLOCK * GP_SEARCH_POINTS };

int64_t gp_length_scratch(const gp_model *model) {
    return 4L * KERNEL_ROOM + GP_BLOCK * model->column_count +
           (model->width + 2L * GP_SEARCH_POINTS + 1) * 3 * GP_SEARCH_POINTS;
}

static workspace workspace_of(const gp_lengths *lengths) {
    double *start = lengths->scratch, *products = start + 4L * KERNEL_ROOM;
    return (workspace){start, start + KERNEL_ROOM, products, start + 3L * KERNEL_ROOM,
                       products + GP_BLOCK * lengths->training->model->column_count};
}

/* Multiplies the slopes by the kernel, adds them to `sums`, and gives their total. */
EW_VECTORISED static double weigh_slopes(double *restrict slopes, const double *restrict kernel,
                                         int64_t count, double *restrict sums) {
    enum { LANES = 8 };
    double totals[LANES] = {0}, total = 0;
    int64_t first = 0;
    for (; first + LANES <= count; first += LANES)
        for (int i = 0; i < LANES; i++) {
            const double slope = slopes[first + i] *= kernel[first + i];
            sums[first + i] += slope;
            totals[i] += slope;
        }
    for (; first < count; first++) {
        sums[first] += slopes[first] *= kernel[first];
        total += slopes[first];
    }
    for (int i = 0; i < LANES; i++)
        total += totals[i];
    return total;
}

/* Given the loss's gradient in the kernel of two sets of points, adds that in the log inverse
 * length scales: each kernel value changes by minus itself times the squared distance. */
static void add_length_gradient(gp_points left, gp_points right, int64_t columns, double *slopes,
                                const double *kernel, double *scratch, double *gradient) {
    double left_sums[GP_BLOCK] = {0}, right_sums[GP_SEARCH_POINTS];
    for (int64_t j = 0; j < right.count; j++)
        right_sums[j] =
            weigh_slopes(slopes + j * left.stride, kernel + j * left.stride, left.count, left_sums);
    gp_multiply((gp_product){left.count,
                             columns,
                             right.count,
                             {slopes, left.stride, 0},
                             {right.values, right.stride, 0},
                             scratch,
                             left.count,
                             .scale = 1});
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

/* Fills the matrix that turns a block's basis and response into the loss's gradient in its kernel
 * with the term's points: (S + m m' - variance I, and below that -m') L^-1 / noise. */
static void find_responses(const gp_lengths *lengths, const gp_term *term, double *responses) {
    const gp_training *training = lengths->training;
    const gp_model *model = training->model;
    const gp_block *block = &training->block;
    const workspace room = workspace_of(lengths);
    const int64_t side = block->width + 1, count = term->width;
    double *plain = room.responses + 2 * side * GP_SEARCH_POINTS;
    for (int64_t j = 0; j < count; j++) {
        const int64_t own = term->start + j;
        for (int64_t i = 0; i < block->width; i++) {
            const int64_t other = block->positions[i];
            plain[j * side + i] = entry(model, training->covariance, other, own) +
                                  model->coefficients[other] * model->coefficients[own] -
                                  (other == own ? term->variance : 0);
        }
        plain[j * side + block->width] = -model->coefficients[own];
    }
    gp_best_algebra()->invert(count, model->surfaces[term->arm + 1].factor, room.inverse);
    gp_multiply((gp_product){side,
                             count,
                             count,
                             {plain, side, 0},
                             {room.inverse, count, 1},
                             responses,
                             side,
                             .scale = 1 / training->noise});
}

/* Through the kernel between the rows and the inducing points. */
static void add_row_gradients(const gp_lengths *lengths, double *gradient) {
    gp_training *training = lengths->training;
    const gp_model *model = training->model;
    gp_block *block = &training->block;
    const workspace room = workspace_of(lengths);
    for (gp_pass pass = {0}; gp_next_block(training, &pass);) {
        gp_weighted_design(training, &pass);
        const int64_t points = model->surfaces[0].count + model->surfaces[pass.arm + 1].count;
        const int64_t side = block->width + 1;
        memcpy(room.kernels, block->basis + (block->width - points) * GP_BLOCK,
               points * GP_BLOCK * sizeof(double));
        gp_whiten(model, block);
        for (int64_t i = 0, at = 0; i < lengths->surface_count; i++) {
            const gp_term *term = &gp_surface_terms(lengths)[i];
            if (!gp_applies(term, pass.arm))
                continue;
            if (pass.next == GP_BLOCK)
                find_responses(lengths, term, room.responses + at * side);
            gp_multiply((gp_product){block->count,
                                     term->width,
                                     side,
                                     {block->basis, GP_BLOCK, 0},
                                     {room.responses + at * side, side, 0},
                                     room.slopes,
                                     GP_BLOCK,
                                     .scale = 1});
            gp_stretch(&model->surfaces[i], model->column_count, block);
            add_length_gradient((gp_points){block->stretched, block->count, GP_BLOCK},
                                gp_inducing_points(&model->surfaces[i]), model->column_count,
                                room.slopes, room.kernels + at * GP_BLOCK, room.products,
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
    const workspace room = workspace_of(lengths);
    double *slopes = room.slopes, *kernel = room.kernels;
    for (int64_t j = 0; j < count; j++)
        for (int64_t i = 0; i < count; i++) {
            const int64_t a = term->start + i, b = term->start + j;
            const double square = mean[i] * mean[j] + entry(model, training->covariance, a, b);
            slopes[j * count + i] =
                square / term->variance - (i == j) +
                term->variance * entry(model, training->gram, a, b) / training->noise;
        }
    gp_best_algebra()->invert(count, surface->factor, room.inverse);
    gp_multiply((gp_product){count,
                             count,
                             count,
                             {room.inverse, count, 0},
                             {slopes, count, 0},
                             kernel,
                             count,
                             .scale = 0.5});
    gp_multiply((gp_product){count,
                             count,
                             count,
                             {kernel, count, 0},
                             {room.inverse, count, 1},
                             slopes,
                             count,
                             .scale = 1});
    gp_kernel(points, points, model->column_count, kernel);
    add_length_gradient(points, points, model->column_count, slopes, kernel, room.products,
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
    gp_fill_covariance(training, model->width);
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

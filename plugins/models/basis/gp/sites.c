/* Choosing the rows that serve as inducing points, and placing them under given length scales. */
#include "lengths.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

/* No more points are added once what they miss of a surface is this share of the noise. */
static const double tolerated_share = 0.02;

/* Gives the `which`th surface its length scales, and the listed rows as its points. */
static void place_points(const gp_lengths *lengths, const double *point, int64_t which,
                         const int64_t *rows, const gp_surface *surface) {
    gp_training *training = lengths->training;
    const int64_t columns = training->model->column_count;
    for (int64_t column = 0; column < columns; column++)
        surface->inverse_lengths[column] = exp(fmin(point[(which ? columns : 0) + column], 4));
    gp_read_points(training, surface, rows, surface->count, surface->points);
}

static ew_status place_surface(const gp_lengths *lengths, const double *point, int64_t which) {
    const gp_model *model = lengths->training->model;
    const gp_surface *surface = &model->surfaces[which];
    place_points(lengths, point, which, lengths->sites + which * lengths->site_limit, surface);
    return gp_surface_factor(lengths->training->host, model->column_count, surface);
}

ew_status gp_lengths_apply(const gp_lengths *lengths, const double *point) {
    const int64_t columns = lengths->training->model->column_count;
    lengths->training->noise = exp(point[2 * columns]);
    for (int64_t i = 0; i < lengths->surface_count; i++) {
        gp_surface_terms(lengths)[i].variance = exp(point[2 * columns + 1 + i]);
        EW_TRY(place_surface(lengths, point, i));
    }
    return EW_OK;
}

/* From a random pool of the surface's rows, takes those that a pivoted Cholesky factorisation picks
 * first: each is the one that those before it describe worst. It stops once none has more than
 * `tolerance` of its variance undescribed. */
static ew_status choose_sites(const gp_lengths *lengths, int64_t which, int64_t limit,
                              double tolerance, int for_keeps) {
    const gp_training *training = lengths->training;
    const ew_host *host = training->host;
    const int64_t columns = training->model->column_count,
                  available = gp_rows_of(training, which - 1);
    const int64_t *rows =
        which && available ? training->order + training->starts[which - 1] : training->shuffled;
    const int64_t count = fmax(fmin(2 * limit, available), 1);
    gp_surface pool, *surface = &training->model->surfaces[which];
    EW_TRY(gp_surface_new(host, count, columns, &pool));
    double *workspace = EW_NEW(host, double, 3 * count);
    if (!workspace)
        return EW_FAILED;
    lapack_int rank = 0, *pivots = (lapack_int *)(workspace + 2 * count);
    place_points(lengths, lengths->point, which, rows, &pool);
    if (for_keeps)
        EW_TRY(gp_blur_points(lengths->training, &pool));
    gp_kernel(gp_inducing_points(&pool), gp_inducing_points(&pool), columns, pool.factor);
    LAPACKE_dpstrf_work(LAPACK_COL_MAJOR, 'L', count, pool.factor, count, pivots, &rank,
                        fmax(1e-6, fmin(tolerance, 0.5)), workspace);

    gp_surface_release(host, surface);
    EW_TRY(gp_surface_new(host, fmin(rank, limit), columns, surface));
    memcpy(surface->inverse_lengths, pool.inverse_lengths, columns * sizeof(double));
    for (int64_t i = 0; i < surface->count; i++) {
        lengths->sites[which * lengths->site_limit + i] = rows[pivots[i] - 1];
        cblas_dcopy(columns, pool.points + pivots[i] - 1, count, surface->points + i,
                    surface->count);
    }
    gp_surface_release(host, &pool);
    host->release(host, workspace);
    return gp_surface_factor(host, columns, surface);
}

static ew_status choose_all(const gp_lengths *lengths, int64_t limit, int for_keeps) {
    const gp_training *training = lengths->training;
    const int64_t arms = training->model->schema->treatment_count;
    /* A binary outcome tells at best as much as a normal one of variance 4. */
    const double noise = gp_is_binary(training->model) ? 4 : training->noise;
    for (int64_t i = 0; i < lengths->surface_count; i++) {
        /* What they miss goes into the draws. The shared surface's cancels between arms. Any
         * other's would keep intervals from narrowing, however many the rows. */
        const double share = (arms == 1        ? 2.0
                              : i && for_keeps ? 4.0
                                               : INFINITY) /
                             training->rows->count;
        EW_TRY(choose_sites(lengths, i, i ? (limit + arms - 1) / arms : limit,
                            fmin(tolerated_share, share) * noise /
                                gp_surface_terms(lengths)[i].variance,
                            for_keeps));
    }
    return EW_OK;
}

ew_status gp_choose_sites(const gp_lengths *lengths, int64_t limit) {
    return choose_all(lengths, limit, 0);
}

ew_status gp_choose_final_points(const gp_lengths *lengths, int64_t limit) {
    return choose_all(lengths, limit, 1);
}

/* Fitting the surfaces: length scales on a few inducing points, and then as many points as those
 * length scales call for. */
#include "lengths.h"
#include "minimise.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

enum {
    ROUNDS = 2,         /* of length scales, then the other terms' variances */
    SAMPLE_ROWS = 6000, /* that length scales are fitted on */
};

/* Points are added until what they leave of a surface's variance is this share of the noise. */
static const double tolerated_share = 0.002;

/* Keeps the rows that a pivoted Cholesky factorisation picks first: each is the one that those
 * before it describe worst. */
static ew_status choose_points(gp_training *training, const gp_term *term, int64_t limit) {
    const ew_host *host = training->host;
    gp_surface *surface = &training->model->surfaces[term->arm + 1], pool;
    const int64_t columns = training->model->column_count;
    const int64_t count = fmax(fmin(2 * limit, gp_rows_of(training, term->arm)), 1);
    EW_TRY(gp_surface_new(host, count, columns, &pool));
    lapack_int *pivots = EW_NEW(host, lapack_int, count);
    double *workspace = pivots ? EW_NEW(host, double, 2 * count) : NULL;
    if (!workspace)
        return EW_FAILED;
    cblas_dcopy(columns, surface->inverse_lengths, 1, pool.inverse_lengths, 1);
    gp_sample_points(training, term->arm, &pool);
    gp_kernel(gp_inducing_points(&pool), gp_inducing_points(&pool), columns, pool.factor);

    const double weight = gp_is_binary(training->model) ? 0.25 : 1;
    const double tolerance = tolerated_share * training->noise / weight / term->variance;
    lapack_int rank = 0;
    LAPACKE_dpstrf_work(LAPACK_COL_MAJOR, 'L', count, pool.factor, count, pivots, &rank,
                        fmax(1e-6, fmin(tolerance, 0.05)), workspace);
    gp_surface_release(host, surface);
    EW_TRY(gp_surface_new(host, rank < limit ? rank : limit, columns, surface));
    cblas_dcopy(columns, pool.inverse_lengths, 1, surface->inverse_lengths, 1);
    for (int64_t i = 0; i < surface->count; i++)
        cblas_dcopy(columns, pool.points + pivots[i] - 1, count, surface->points + i,
                    surface->count);
    gp_surface_release(host, &pool);
    host->release(host, pivots);
    host->release(host, workspace);
    return gp_surface_factor(host, columns, surface);
}

ew_status gp_fit_surfaces(gp_training *training, int64_t steps, int64_t inducing) {
    gp_model *model = training->model;
    gp_lengths lengths;
    EW_TRY(gp_lengths_new(training, &lengths));
    for (int64_t round = 0; round < ROUNDS; round++) {
        training->share = fmin(1, (double)SAMPLE_ROWS / training->rows->count);
        EW_TRY(gp_minimise(training->host, gp_length_loss, &lengths, lengths.count, steps / ROUNDS,
                           lengths.point));
        training->share = 1;
        training->done += 0.4 / ROUNDS;
        EW_TRY(gp_lengths_apply(&lengths, lengths.point));
        EW_TRY(gp_tune(training, 5));
        lengths.point[2 * model->column_count] = log(training->noise);
    }
    training->host->release(training->host, lengths.point);

    for (const gp_term *term = model->terms; term < model->terms + model->term_count; term++) {
        const int64_t sharers = term->arm == GP_SHARED ? 1 : model->schema->treatment_count;
        if (term->kind == GP_SURFACE)
            EW_TRY(choose_points(training, term, (inducing + sharers - 1) / sharers));
    }
    return gp_tune(training, 4);
}

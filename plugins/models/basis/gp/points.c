/* Inducing points that are nobody's row. They need only lie among the rows, so a mean of neighbours
 * serves as well. Means that overlap could be solved for the rows, which rounding prevents. */
#include "lengths.h"

#include <cblas.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>

enum { SEARCHED_ROWS = 2048 };

/* As a share of the column's standard deviation, or of its length scale if that is shorter. */
static const double grid_step = 0.25;

void gp_read_points(gp_training *training, const gp_surface *surface, const int64_t *rows,
                    int64_t count, double *points) {
    const int64_t columns = training->model->column_count;
    gp_block *block = &training->block;
    for (int64_t first = 0; first < count; first += GP_BLOCK) {
        gp_block_read(training->model, training->rows, rows + first, fmin(count - first, GP_BLOCK),
                      block);
        gp_stretch(surface, columns, block);
        for (int64_t i = 0; i < columns; i++)
            cblas_dcopy(block->count, block->stretched + i * GP_BLOCK, 1,
                        points + i * count + first, 1);
    }
}

/* The rows among which neighbours are sought, in units of the length scales. */
typedef struct {
    int64_t count, columns;
    double *rows; /* count x columns */
    double *squares, *distances;
} sample;

static ew_status read_sample(gp_training *training, const gp_surface *surface, sample *near) {
    const int64_t count = near->count = fmin(training->rows->count, SEARCHED_ROWS),
                  columns = near->columns = training->model->column_count;
    near->rows = EW_NEW(training->host, double, (columns + 2) * count);
    if (!near->rows)
        return EW_FAILED;
    near->squares = near->rows + columns * count;
    near->distances = near->squares + count;
    gp_read_points(training, surface, training->shuffled, count, near->rows);
    for (int64_t i = 0; i < count; i++)
        near->squares[i] = cblas_ddot(columns, near->rows + i, count, near->rows + i, count);
    return EW_OK;
}

static void move_to_mean(const sample *near, double *point, int64_t stride) {
    const int64_t count = near->count, size = fmin(count, EW_LEAST_GROUP);
    /* Squared distances from the point, less its own square. */
    cblas_dcopy(count, near->squares, 1, near->distances, 1);
    cblas_dgemv(CblasColMajor, CblasNoTrans, count, near->columns, -2, near->rows, count, point,
                stride, 1, near->distances, 1);
    cblas_dscal(near->columns, 0, point, stride);
    for (int64_t taken = 0; taken < size; taken++) {
        int64_t nearest = 0;
        for (int64_t i = 1; i < count; i++)
            nearest = near->distances[i] < near->distances[nearest] ? i : nearest;
        near->distances[nearest] = INFINITY;
        cblas_daxpy(near->columns, 1.0 / size, near->rows + nearest, count, point, stride);
    }
}

ew_status gp_blur_points(gp_training *training, const gp_surface *surface) {
    sample near;
    EW_TRY(read_sample(training, surface, &near));
    for (int64_t i = 0; i < surface->count; i++)
        move_to_mean(&near, surface->points + i, surface->count);
    for (int64_t j = 0; j < near.columns; j++) {
        const double step = grid_step * fmin(surface->inverse_lengths[j], 1);
        double *column = surface->points + j * surface->count;
        for (int64_t i = 0; step > 0 && i < surface->count; i++)
            column[i] = step * round(column[i] / step);
    }
    training->host->release(training->host, near.rows);
    return EW_OK;
}

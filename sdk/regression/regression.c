#include <elsewise/sdk/regression.h>

#include <cblas.h>
#include <elsewise/sdk/memory.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/statistics.h>
#include <lapack.h>
#include <math.h>
#include <string.h>

enum { BLOCK = 256, SPARSE = 5, MOST_NEWTON_STEPS = 50 };

typedef struct {
    double *block, *gradient;
    int64_t *places;      /* of a row's values that are not 0 */
    double rows, squares; /* rows used, and their squared residuals */
} workspace;

static ew_status allocate(const ew_host *host, int64_t width, ew_regression *fitted) {
    *fitted = (ew_regression){.width = width,
                              .coefficients = EW_NEW(host, double, width),
                              .factor = EW_NEW(host, double, (width * width))};
    return fitted->coefficients && fitted->factor ? EW_OK : EW_FAILED;
}

/* Adds a row's products to the curvature if nearly all of it is 0, as with many levels or arms.
 * Gives whether it did. */
static int add_if_sparse(const double *design, const ew_regression *fitted, int64_t *places) {
    int64_t count = 0;
    for (int64_t j = 0; j < fitted->width; j++) {
        places[count] = j;
        count += design[j] != 0;
    }
    if (SPARSE * count > fitted->width)
        return 0;
    for (int64_t j = 0; j < count; j++)
        for (int64_t i = 0; i <= j; i++)
            fitted->factor[places[j] * fitted->width + places[i]] +=
                design[places[i]] * design[places[j]];
    return 1;
}

/* The log posterior's gradient at the present coefficients and, if asked, its curvature. */
static void accumulate(const ew_regression_problem *problem, ew_regression *fitted,
                       workspace *space, int with_curvature) {
    const int width = (int)problem->width;
    space->rows = space->squares = 0;
    if (with_curvature)
        memset(fitted->factor, 0, problem->width * problem->width * sizeof(double));
    for (int64_t j = 0; problem->penalties && j < width; j++) {
        space->gradient[j] = -problem->penalties[j] * fitted->coefficients[j];
        if (with_curvature)
            fitted->factor[j * width + j] = problem->penalties[j];
    }
    for (int64_t i = 0, held = 0; i < problem->count; i++) {
        double *design = memset(space->block + held * width, 0, width * sizeof(double)), target;
        const double weight = problem->row(problem->context, i, design, &target);
        if (weight > 0) {
            const double score = cblas_ddot(width, design, 1, fitted->coefficients, 1);
            const double mean = problem->logistic ? ew_expit(score) : score;
            cblas_daxpy(width, weight * (target - mean), design, 1, space->gradient, 1);
            const double curvature = problem->logistic ? weight * mean * (1 - mean) : weight;
            if (curvature != 1)
                cblas_dscal(width, sqrt(curvature), design, 1);
            space->rows += weight;
            space->squares += weight * (target - mean) * (target - mean);
            held += with_curvature && !add_if_sparse(design, fitted, space->places);
        }
        if (held == BLOCK || (held > 0 && i + 1 == problem->count)) {
            cblas_dsyrk(CblasColMajor, CblasUpper, CblasNoTrans, width, (int)held, 1, space->block,
                        width, 1, fitted->factor, width);
            held = 0;
        }
    }
}

double ew_weight_scale(const double *weights, int64_t count) {
    double total = 0, squares = 0;
    for (int64_t i = 0; weights && i < count; i++)
        total += weights[i], squares += weights[i] * weights[i];
    return squares > 0 ? total / squares : 1;
}

static ew_status begin(const ew_host *host, int64_t width, workspace *space,
                       ew_regression *fitted) {
    *space = (workspace){.block = EW_NEW(host, double, (BLOCK + 1) * width),
                         .places = EW_NEW(host, int64_t, width)};
    if (!space->block || !space->places)
        return EW_FAILED;
    space->gradient = space->block + BLOCK * width;
    return allocate(host, width, fitted);
}

ew_status ew_regression_fit(const ew_host *host, const ew_regression_problem *problem,
                            ew_regression *fitted) {
    const int width = (int)problem->width;
    workspace space;
    EW_TRY(begin(host, width, &space, fitted));

    /* Newton's method, which is exact in one step for the linear model. */
    for (int step = 0; step < MOST_NEWTON_STEPS; step++) {
        accumulate(problem, fitted, &space, 1);
        const lapack_int order = (lapack_int)width, one = 1;
        lapack_int failure;
        LAPACK_dposv("U", &order, &one, fitted->factor, &order, space.gradient, &order, &failure);
        if (failure)
            return EW_FAIL(host, "the regression is singular; raise its penalty");
        const double largest = fabs(space.gradient[cblas_idamax(width, space.gradient, 1)]);
        const double stride = problem->logistic && largest > 3 ? 3 / largest : 1;
        cblas_daxpy(width, stride, space.gradient, 1, fitted->coefficients, 1);
        if (!problem->logistic || largest < 1e-6)
            break;
    }
    fitted->noise = 1;
    if (!problem->logistic) {
        accumulate(problem, fitted, &space, 0);
        /* With too few rows to tell, the noise stays near the scaled outcome's own spread of 1. */
        fitted->noise = space.rows >= width + 2 ? sqrt(space.squares / (space.rows - width))
                                                : sqrt((space.squares + 1) / 2);
    }
    host->release(host, space.block);
    host->release(host, space.places);
    return EW_OK;
}

/* By Gaussian elimination on the normal equations. */
ew_status ew_least_squares(const ew_host *host, const ew_regression_problem *problem,
                           double *squares, int64_t *rank) {
    const int width = (int)problem->width;
    ew_regression sums;
    workspace space;
    EW_TRY(begin(host, width, &space, &sums));
    accumulate(
        &(ew_regression_problem){problem->count, width, .row = problem->row, problem->context},
        &sums, &space, 1);
    double *lengths = sums.coefficients, *moments = space.gradient;
    cblas_dcopy(width, sums.factor, width + 1, lengths, 1);
    *rank = 0;
    for (int64_t j = 0; j < width; j++) {
        double *pivot = sums.factor + j * (width + 1);
        const int rest = (int)(width - 1 - j);
        if (*pivot <= 1e-10 * lengths[j])
            continue;
        ++*rank;
        space.squares -= moments[j] * moments[j] / *pivot;
        cblas_daxpy(rest, -moments[j] / *pivot, pivot + width, width, moments + j + 1, 1);
        cblas_dsyr(CblasColMajor, CblasUpper, rest, -1 / *pivot, pivot + width, width,
                   pivot + width + 1, width);
    }
    *squares = fmax(space.squares, 0);
    host->release(host, space.block);
    host->release(host, sums.factor);
    return EW_OK;
}

double *ew_regression_draw(const ew_host *host, const ew_regression *fitted, int64_t draws,
                           uint64_t seed) {
    const int64_t width = fitted->width, pairs = draws / 2;
    double *drawn = EW_NEW(host, double, (draws * width));
    if (!drawn)
        return NULL;
    ew_random random = ew_random_from(seed);
    for (int64_t i = 0; i < pairs * width; i++)
        drawn[i] = ew_random_normal(&random);
    if (pairs > 0)
        cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, (int)width,
                    (int)pairs, fitted->noise, fitted->factor, (int)width, drawn, (int)width);
    for (int64_t i = 0; i < pairs * width; i++)
        drawn[pairs * width + i] = -drawn[i];
    for (int64_t j = 0; j < draws; j++)
        cblas_daxpy((int)width, 1, fitted->coefficients, 1, drawn + j * width, 1);
    return drawn;
}

ew_status ew_regression_save(const ew_regression *fitted, const ew_archive *archive,
                             int64_t index) {
    const int64_t width = fitted->width;
    EW_TRY(archive->write(archive, ew_name("coefficients%ld", index).text, EW_F64, width,
                          fitted->coefficients));
    EW_TRY(archive->write(archive, ew_name("factor%ld", index).text, EW_F64, width * width,
                          fitted->factor));
    return archive->write(archive, ew_name("noise%ld", index).text, EW_F64, 1, &fitted->noise);
}

ew_status ew_regression_load(const ew_host *host, const ew_archive *archive, int64_t index,
                             int64_t width, ew_regression *fitted) {
    EW_TRY(allocate(host, width, fitted));
    EW_TRY(archive->read(archive, ew_name("coefficients%ld", index).text, EW_F64, width,
                         fitted->coefficients));
    EW_TRY(archive->read(archive, ew_name("factor%ld", index).text, EW_F64, width * width,
                         fitted->factor));
    return archive->read(archive, ew_name("noise%ld", index).text, EW_F64, 1, &fitted->noise);
}

/* Regression adjustment with one slope for all arms, as in CUPED (Deng, Xu, Kohavi and Walker
 * 2013). The slope minimises the sum of the arms' variances,
 *
 *     sum over units of (weight / the arm's weight)^2 (score - the arm's mean - slope'x)^2,
 *
 * so it suits an uneven split too. It is cross-fitted: no unit's own score shapes its slope. */
#include "covariates.h"

#include "split.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { FOLDS = 10, MOST_FEATURES = 200, MOST_FITTED = 100000, MOST_NAMED = 6 };

static const double RIDGE = 1e-3; /* of each feature's own sum of squares */

bool is_listed(name_list names, const char *name) {
    for (int64_t k = 0; k < names.count; k++)
        if (strcmp(names.items[k], name) == 0)
            return true;
    return false;
}

static void add_name(name_list *names, const char *name) {
    if (!is_listed(*names, name))
        names->items[names->count++] = name;
}

const char *list_words(writer *out, name_list names) {
    const char *list = "";
    for (int64_t k = 0; k < names.count; k++) {
        if (k == MOST_NAMED && k + 1 < names.count)
            return words(out, "%s and %ld more", list, (long)(names.count - k));
        const char *joint = k + 1 < names.count ? ", " : " and ";
        list = words(out, "%s%s'%s'", list, k ? joint : "", names.items[k]);
    }
    return list;
}

static const char *column_of(const unit_set *units, int64_t feature) {
    const ew_feature *about = ew_feature_at(units->split->rows->schema, feature);
    return about->source ? about->source : about->column;
}

static const float *features_of(const unit_set *units, int64_t row) {
    const ew_rows *rows = units->split->rows;
    return rows->covariates + row * rows->schema->feature_count;
}

/* A unit has one past, so what differs between its rows came during the experiment. */
static bool is_steady(const unit_set *units, int64_t feature) {
    for (int64_t i = 0; units->of_row && i < units->split->rows->count; i++)
        if (features_of(units, i)[feature] !=
            features_of(units, units->first_row[units->of_row[i]])[feature])
            return false;
    return true;
}

/* Numbers and flags come before levels. A metric is no covariate, even if it is listed as one. */
static void list_candidates(const unit_set *units, covariate_set *chosen) {
    const ew_schema *schema = units->split->rows->schema;
    for (int levels = 0; levels < 2; levels++)
        for (int64_t j = 0; j < schema->feature_count && chosen->count < MOST_FEATURES; j++)
            if ((ew_feature_at(schema, j)->kind == EW_FEATURE_LEVEL) == levels &&
                !ew_column_named(units->split, column_of(units, j)))
                chosen->features[chosen->count++] = j;
}

ew_status choose_covariates(const ew_host *host, const unit_set *units, double *room,
                            covariate_set *chosen) {
    const char **names = EW_NEW(host, const char *, INT64_C(3) * MOST_FEATURES);
    arm_mean *arms = EW_NEW(host, arm_mean, units->arm_count);
    *chosen = (covariate_set){.features = EW_NEW(host, int64_t, MOST_FEATURES),
                              .imbalances = EW_NEW(host, double, MOST_FEATURES)};
    if (!names || !arms || !chosen->features || !chosen->imbalances)
        return EW_FAILED;
    chosen->used.items = names;
    chosen->moved.items = chosen->used.items + MOST_FEATURES;
    chosen->unsteady.items = chosen->moved.items + MOST_FEATURES;
    list_candidates(units, chosen);
    const int64_t tried = chosen->count;
    for (int64_t k = 0; k < tried; k++) {
        const int64_t j = chosen->features[k];
        if (!is_steady(units, j)) {
            add_name(&chosen->unsteady, column_of(units, j));
            continue;
        }
        for (int64_t u = 0; u < units->count; u++)
            room[u] = features_of(units, first_row_of(units, u))[j];
        EW_TRY(measure_arms(host, units, room, arms));
        chosen->imbalances[k] = imbalance_p(arms, units->arm_count);
        if (chosen->imbalances[k] * (double)tried < BEYOND_CHANCE)
            add_name(&chosen->moved, column_of(units, j));
    }
    chosen->count = 0;
    for (int64_t k = 0; k < tried; k++) {
        const char *column = column_of(units, chosen->features[k]);
        if (is_listed(chosen->moved, column) || is_listed(chosen->unsteady, column))
            continue;
        add_name(&chosen->used, column);
        chosen->imbalances[chosen->count] = chosen->imbalances[k];
        chosen->features[chosen->count++] = chosen->features[k];
    }
    return EW_OK;
}

/* A line of the regression has the features, an intercept and the score. */
typedef struct {
    const unit_set *units;
    const covariate_set *chosen;
    const double *scores;
    const arm_mean *arms;
    int64_t width, stride;
    double *centres;
    double *products; /* width x width for each fold, and then for all */
    double *slopes;   /* width for each fold */
} regression;

static int64_t fold_of(const unit_set *units, int64_t unit) {
    return cluster_of(units, unit) % FOLDS;
}

/* A slope needs only so many units. They are taken in runs, which have some of each fold. */
static bool is_fitted(const regression *fit, int64_t unit) {
    return !isnan(fit->scores[unit]) && (uint32_t)(unit / FOLDS) % (uint32_t)fit->stride == 0;
}

static double feature_at(const regression *fit, int64_t unit, int64_t k) {
    return features_of(fit->units, first_row_of(fit->units, unit))[fit->chosen->features[k]];
}

static void find_centres(regression *fit) {
    double count = 0;
    for (int64_t u = 0; u < fit->units->count; u++) {
        if (!is_fitted(fit, u))
            continue;
        count++;
        for (int64_t k = 0; k < fit->chosen->count; k++)
            fit->centres[k] += (feature_at(fit, u, k) - fit->centres[k]) / count;
    }
}

static void add_products(regression *fit, double *line) {
    const int64_t width = fit->width, cells = width * width;
    for (int64_t u = 0; u < fit->units->count; u++) {
        if (!is_fitted(fit, u))
            continue;
        const arm_mean *arm = &fit->arms[fit->units->arms[u]];
        for (int64_t k = 0; k < fit->chosen->count; k++)
            line[k] = feature_at(fit, u, k) - fit->centres[k];
        line[width - 2] = 1;
        line[width - 1] = fit->scores[u] - arm->mean;
        cblas_dsyr(CblasColMajor, CblasUpper, (int)width,
                   pow(weight_of(fit->units, u) / arm->weight, 2), line, 1,
                   fit->products + fold_of(fit->units, u) * cells, (int)width);
    }
    for (int64_t c = 0; c < FOLDS * cells; c++)
        fit->products[FOLDS * cells + c % cells] += fit->products[c];
}

/* From the other folds' units. Where that fails, the slopes stay 0. */
static void solve_fold(regression *fit, int64_t fold) {
    const int64_t width = fit->width, cells = width * width, terms = width - 1;
    const double *all = fit->products + FOLDS * cells;
    double *others = fit->products + fold * cells, *right = others + terms * width;
    for (int64_t c = 0; c < cells; c++)
        others[c] = all[c] - others[c];
    for (int64_t k = 0; k < fit->chosen->count; k++)
        others[k * (width + 1)] += all[k * (width + 1)] > 0 ? RIDGE * all[k * (width + 1)] : 1;
    if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'U', (int)terms, 1, others, (int)width, right,
                           (int)width) == 0)
        memcpy(fit->slopes + fold * width, right, terms * sizeof *right);
}

/* By its slope for a standard deviation, times about the standard errors that the arms differ by.
 */
static const char *find_suspect(const regression *fit) {
    const double *all = fit->products + FOLDS * fit->width * fit->width;
    int64_t worst = 0;
    double most = 0;
    for (int64_t k = 0; k < fit->chosen->count; k++) {
        const double pull =
            pow(fit->slopes[k], 2) * all[k * (fit->width + 1)] * -log(fit->chosen->imbalances[k]);
        if (pull > most)
            most = pull, worst = k;
    }
    return column_of(fit->units, fit->chosen->features[worst]);
}

ew_status expect_scores(const ew_host *host, const unit_set *units, const covariate_set *chosen,
                        const double *scores, const arm_mean *arms, double *expected,
                        const char **suspect) {
    int64_t scored = 0;
    for (int64_t a = 0; a < units->arm_count; a++)
        scored += arms[a].count;
    const int64_t width = chosen->count + 2;
    double *room = EW_NEW(host, double, (width * (2 + FOLDS + (FOLDS + 1) * width)));
    if (!room)
        return EW_FAILED;
    regression fit = {units,
                      chosen,
                      scores,
                      arms,
                      width,
                      .stride = 1 + scored / MOST_FITTED,
                      .centres = room + width,
                      .products = room + (2 + FOLDS) * width,
                      .slopes = room + 2 * width};
    find_centres(&fit);
    add_products(&fit, room);
    for (int64_t fold = 0; fold < FOLDS; fold++)
        solve_fold(&fit, fold);
    double total = 0, weight = 0;
    for (int64_t u = 0; u < units->count; u++) {
        expected[u] = isnan(scores[u]) ? NAN : 0;
        if (isnan(scores[u]))
            continue;
        const double *slopes = fit.slopes + fold_of(units, u) * width;
        for (int64_t k = 0; k < chosen->count; k++)
            expected[u] += slopes[k] * (feature_at(&fit, u, k) - fit.centres[k]);
        total += weight_of(units, u) * expected[u];
        weight += weight_of(units, u);
    }
    for (int64_t u = 0; u < units->count; u++)
        expected[u] -= total / weight;
    *suspect = find_suspect(&fit);
    host->release(host, room);
    return EW_OK;
}

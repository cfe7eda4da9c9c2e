/* Arms are alike if their rows' mean covariates are. Each group is sorted along the direction in
 * which its arms differ most, and divided where half of its rows lie on either side. */
#include "basics/dichotomies.h"

#include <elsewise/sdk/memory.h>
#include <elsewise/sdk/rows.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_FITTED_ROWS = 40, POWER_STEPS = 20 };

typedef struct {
    int32_t arm;
    int64_t rows;
    double *means; /* of the features, in standard deviations */
    double position;
} arm_profile;

static ew_status new_dichotomies(const ew_host *host, int64_t arms, ew_dichotomies *nested) {
    int32_t *places = EW_NEW(host, int32_t, 3 * arms);
    double *shares = EW_NEW(host, double, arms);
    if (!places || !shares)
        return EW_FAILED;
    *nested = (ew_dichotomies){places, places + arms, places + 2 * arms, shares};
    return EW_OK;
}

/* A flag counts as if it were balanced, or the noise in many rare levels would decide. */
static void describe_arms(const ew_rows *rows, double *squares, arm_profile *profiles) {
    const int64_t width = rows->schema->feature_count, arms = rows->schema->treatment_count;
    for (int64_t i = 0; i < rows->count; i++) {
        arm_profile *own = &profiles[rows->treatments[i]];
        own->rows++;
        for (int64_t j = 0; j < width; j++) {
            const double value = (double)rows->covariates[i * width + j] - rows->covariates[j];
            own->means[j] += value;
            squares[j] += value * value;
        }
    }
    for (int64_t j = 0; j < width; j++) {
        double mean = 0;
        for (int64_t arm = 0; arm < arms; arm++)
            mean += profiles[arm].means[j] / rows->count;
        const double deviation = ew_feature_at(rows->schema, j)->kind == EW_FEATURE_NUMBER
                                     ? sqrt(fmax(squares[j] / rows->count - mean * mean, 1e-300))
                                     : 0.5;
        for (arm_profile *own = profiles; own < profiles + arms; own++)
            own->means[j] = own->rows ? (own->means[j] / own->rows - mean) / deviation : 0;
    }
}

/* Their first principal component, by power iteration. */
static void find_positions(arm_profile *group, int64_t count, int64_t width, double *direction) {
    for (int64_t k = 0; k < count; k++)
        group[k].position = sqrt(k + 1.0);
    for (int step = 0; step < POWER_STEPS; step++) {
        double rows = 1e-300, centre = 0, squares = 1e-300;
        for (int64_t k = 0; k < count; k++)
            rows += group[k].rows, centre += group[k].rows * group[k].position;
        memset(direction, 0, width * sizeof *direction);
        for (int64_t k = 0; k < count; k++)
            for (int64_t j = 0; j < width; j++)
                direction[j] +=
                    group[k].rows * (group[k].position - centre / rows) * group[k].means[j];
        for (int64_t j = 0; j < width; j++)
            squares += direction[j] * direction[j];
        for (int64_t k = 0; k < count; k++) {
            group[k].position = 0;
            for (int64_t j = 0; j < width; j++)
                group[k].position += group[k].means[j] * direction[j] / sqrt(squares);
        }
    }
}

static int by_position(const void *left, const void *right) {
    const arm_profile *a = left, *b = right;
    return a->position != b->position ? (a->position > b->position ? 1 : -1) : a->arm - b->arm;
}

/* Divides the places from `first` to before `end`, and gives the middle. */
static int32_t divide(const arm_profile *profiles, int32_t first, int32_t end,
                      const ew_dichotomies *nested) {
    int64_t total = 0, lower = profiles[first].rows;
    for (int32_t place = first; place < end; place++)
        total += profiles[place].rows;
    int32_t middle = first + 1;
    while (middle + 1 < end && 2 * lower + profiles[middle].rows < total)
        lower += profiles[middle++].rows;
    nested->firsts[middle] = first;
    nested->ends[middle] = end;
    if (total < LEAST_FITTED_ROWS || lower == 0 || lower == total)
        nested->shares[middle] = (total - lower + 0.5) / (total + 1);
    return middle;
}

static ew_status order_rows(const ew_host *host, const ew_rows *rows, const arm_profile *profiles,
                            ew_rows *ordered, const int64_t **starts) {
    const int64_t arms = rows->schema->treatment_count;
    int64_t *start = EW_NEW(host, int64_t, 2 * arms + 1);
    int64_t *order = EW_NEW(host, int64_t, rows->count);
    if (!start || !order)
        return EW_FAILED;
    int64_t *next = start + arms + 1;
    for (int64_t place = 0; place < arms; place++) {
        next[profiles[place].arm] = start[place];
        start[place + 1] = start[place] + profiles[place].rows;
    }
    for (int64_t i = 0; i < rows->count; i++)
        order[next[rows->treatments[i]]++] = i;
    EW_TRY(ew_rows_select(host, rows, order, rows->count, ordered));
    host->release(host, order);
    *starts = start;
    return EW_OK;
}

ew_status ew_dichotomies_choose(const ew_host *host, const ew_rows *rows, ew_dichotomies *nested,
                                ew_rows *ordered, const int64_t **starts) {
    const int64_t width = rows->schema->feature_count, arms = rows->schema->treatment_count;
    EW_TRY(new_dichotomies(host, arms, nested));
    arm_profile *profiles = EW_NEW(host, arm_profile, arms);
    double *scratch = EW_NEW(host, double, (arms + 1) * width);
    int32_t *group_ends = EW_NEW(host, int32_t, arms); /* by the group's first place */
    if (!profiles || !scratch || !group_ends)
        return EW_FAILED;
    for (int32_t arm = 0; arm < arms; arm++)
        profiles[arm] = (arm_profile){arm, .means = scratch + (arm + 1) * width};
    describe_arms(rows, scratch, profiles);

    group_ends[0] = (int32_t)arms;
    for (int32_t first = 0; first < arms; first++) {
        for (int32_t end = group_ends[first]; end > first + 1;) {
            find_positions(profiles + first, end - first, width, scratch);
            qsort(profiles + first, end - first, sizeof *profiles, by_position);
            const int32_t middle = divide(profiles, first, end, nested);
            group_ends[middle] = end;
            end = middle;
        }
        nested->order[first] = profiles[first].arm;
    }
    host->release(host, scratch);
    return order_rows(host, rows, profiles, ordered, starts);
}

ew_status ew_dichotomies_save(const ew_dichotomies *nested, int64_t arms,
                              const ew_archive *archive) {
    if (!nested->order)
        return EW_OK;
    EW_TRY(archive->write(archive, "propensity_places", EW_I32, 3 * arms, nested->order));
    return archive->write(archive, "propensity_shares", EW_F64, arms, nested->shares);
}

ew_status ew_dichotomies_load(const ew_host *host, int64_t arms, const ew_archive *archive,
                              ew_dichotomies *nested) {
    if (archive->count(archive, "propensity_places") < 0)
        return EW_OK;
    EW_TRY(new_dichotomies(host, arms, nested));
    EW_TRY(archive->read(archive, "propensity_places", EW_I32, 3 * arms, nested->order));
    EW_TRY(archive->read(archive, "propensity_shares", EW_F64, arms, nested->shares));
    for (int64_t place = 0; place < arms; place++)
        if (nested->order[place] < 0 || nested->order[place] >= arms || nested->firsts[place] < 0 ||
            nested->ends[place] > arms ||
            !(nested->shares[place] >= 0 && nested->shares[place] < 1))
            return ew_refuse_damaged(host, "propensity model");
    return EW_OK;
}

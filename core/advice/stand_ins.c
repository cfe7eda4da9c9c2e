/* A stand-in comes from a group of five like rows. The groups' means keep how the columns go
 * together, and lose some of their spread. So each column's means are then replaced, rank for rank,
 * by the means of that column's own sorted values, five at a time. */
#include "advice/stand_ins.h"

#include "advice/covariates.h"
#include "base/list.h"
#include "base/need.h"

#include <elsewise/sdk/random.h>
#include <elsewise/sdk/statistics.h>
#include <string.h>

enum { MOST_STAND_INS = 1000, GROUP = EW_LEAST_GROUP, POWER_STEPS = 4 };

static const char covariates_array[] = "stand_ins.covariates",
                  bundles_array[] = "stand_ins.bundles", outcomes_array[] = "stand_ins.outcomes";

/* The columns are the features, then the flags, and last the outcome. */
typedef struct {
    const ew_rows *rows;
    int64_t count, width; /* of the groups, and of the columns */
    ew_ranked *members;   /* count x GROUP rows, with each group's side by side */
    ew_random random;
    double *centres, *scales, *direction, *next; /* each for the columns */
} grouping;

static double value_of(const grouping *work, const ew_ranked *member, int64_t j) {
    const ew_rows *rows = work->rows;
    const int64_t features = rows->schema->feature_count, flags = rows->schema->treatment_count;
    if (j < features)
        return rows->covariates[member->index * features + j];
    return j < features + flags ? rows->treatments[member->index * flags + j - features]
                                : rows->outcomes[member->index];
}

static void read_column(const grouping *work, const ew_ranked *members, int64_t count, int64_t j,
                        double *values) {
    for (int64_t i = 0; i < count; i++)
        values[i] = value_of(work, &members[i], j);
}

static double deviation(const grouping *work, const ew_ranked *member, int64_t j) {
    return (value_of(work, member, j) - work->centres[j]) * work->scales[j];
}

/* Halves the rows across their first principal component, and so on, down to single groups. */
static void divide(grouping *work, ew_ranked *members, int64_t groups, double *values) {
    const int64_t count = groups * GROUP;
    if (groups < 2)
        return;
    for (int64_t j = 0; j < work->width; j++) {
        read_column(work, members, count, j, values);
        work->centres[j] = ew_average(values, count);
        work->next[j] = ew_random_normal(&work->random);
    }
    for (int step = 0; step < POWER_STEPS; step++) {
        memcpy(work->direction, work->next, work->width * sizeof *work->next);
        memset(work->next, 0, work->width * sizeof *work->next);
        for (ew_ranked *member = members; member < members + count; member++) {
            member->key = 0;
            for (int64_t j = 0; j < work->width; j++)
                member->key += deviation(work, member, j) * work->direction[j];
            for (int64_t j = 0; j < work->width; j++)
                work->next[j] += deviation(work, member, j) * member->key;
        }
    }
    ew_sort_ranked(members, count);
    divide(work, members, groups / 2, values);
    divide(work, members + groups / 2 * GROUP, groups - groups / 2, values);
}

static ew_status form_groups(const ew_host *host, grouping *work, double *values) {
    const int64_t count = work->count * GROUP;
    int64_t *order = NEED(EW_NEW(host, int64_t, work->rows->count));
    work->members = NEED(EW_NEW(host, ew_ranked, count));
    work->centres = NEED(EW_NEW(host, double, 4 * work->width));
    work->scales = work->centres + work->width;
    work->direction = work->scales + work->width;
    work->next = work->direction + work->width;
    ew_random_order(&work->random, order, work->rows->count);
    for (int64_t i = 0; i < count; i++)
        work->members[i].index = order[i];
    host->release(host, order);
    for (int64_t j = 0; j < work->width; j++) {
        read_column(work, work->members, count, j, values);
        const double spread = ew_mean_of(values, count).standard_error * sqrt(count);
        work->scales[j] = spread > 0 ? 1 / spread : 0;
    }
    divide(work, work->members, work->count, values);
    return EW_OK;
}

static void set_value(const ew_rows *rows, int64_t row, int64_t j, double value) {
    const ew_schema *schema = rows->schema;
    const int64_t features = schema->feature_count, flags = schema->treatment_count;
    if (j < features)
        ((float *)rows->covariates)[row * features + j] =
            (float)(ew_feature_at(schema, j)->kind == EW_FEATURE_NUMBER ? value : round(value));
    else if (j < features + flags)
        ((int32_t *)rows->treatments)[row * flags + j - features] = value > 0.5;
    else
        ((double *)rows->outcomes)[row] =
            schema->outcome_kind == EW_OUTCOME_BINARY ? round(value) : value;
}

static void make_column(grouping *work, int64_t j, double *values, ew_ranked *means,
                        const ew_rows *stand_ins) {
    read_column(work, work->members, work->count * GROUP, j, values);
    for (int64_t i = 0; i < work->count; i++) {
        const double lot = 1e-6 * ew_random_uniform(&work->random); /* for ties */
        means[i] = (ew_ranked){lot - ew_average(values + i * GROUP, GROUP) * work->scales[j], i};
    }
    ew_sort_ranked(means, work->count);
    ew_sort_numbers(values, work->count * GROUP);
    for (int64_t rank = 0; rank < work->count; rank++)
        set_value(stand_ins, means[rank].index, j, ew_average(values + rank * GROUP, GROUP));
}

/* A category's features must agree, so a stand-in takes the level of one of its group. */
static void make_category(grouping *work, const ew_covariate *own, const ew_rows *stand_ins) {
    for (int64_t i = 0; i < work->count; i++) {
        const ew_ranked *member = work->members + i * GROUP + ew_random_below(&work->random, GROUP);
        FOR_EACH (const int64_t, j, *own)
            set_value(stand_ins, i, *j, value_of(work, member, *j));
    }
}

static ew_status new_rows(const ew_host *host, const ew_schema *schema, int64_t count,
                          ew_rows *rows) {
    *rows = (ew_rows){sizeof *rows,
                      .schema = schema,
                      .count = count,
                      .covariates = NEED(EW_NEW(host, float, (count * schema->feature_count))),
                      .treatments = NEED(EW_NEW(host, int32_t, (count * schema->treatment_count))),
                      .outcomes = NEED(EW_NEW(host, double, count))};
    return EW_OK;
}

ew_status ew_stand_ins_make(const ew_host *host, const ew_rows *rows, uint64_t seed,
                            ew_rows *stand_ins) {
    const ew_schema *schema = rows->schema;
    grouping work = {rows, (int64_t)fmin(floor((double)rows->count / GROUP), MOST_STAND_INS),
                     schema->feature_count + schema->treatment_count + 1,
                     .random = ew_random_from(seed)};
    double *values = NEED(EW_NEW(host, double, (work.count * GROUP)));
    ew_ranked *means = NEED(EW_NEW(host, ew_ranked, work.count));
    EW_TRY(form_groups(host, &work, values));
    EW_TRY(new_rows(host, schema, work.count, stand_ins));
    ew_covariate_list covariates;
    EW_TRY(ew_list_covariates(host, schema, &covariates));
    FOR_EACH (const ew_covariate, own, covariates) {
        if (ew_feature_at(schema, own->items[0])->kind == EW_FEATURE_LEVEL)
            make_category(&work, own, stand_ins);
        else
            FOR_EACH (const int64_t, j, *own)
                make_column(&work, *j, values, means, stand_ins);
    }
    for (int64_t j = schema->feature_count; j < work.width; j++)
        make_column(&work, j, values, means, stand_ins);
    return EW_OK;
}

ew_status ew_stand_ins_save(const ew_rows *stand_ins, const ew_archive *archive) {
    const int64_t count = stand_ins->count;
    EW_TRY(archive->write(archive, covariates_array, EW_F32,
                          count * stand_ins->schema->feature_count, stand_ins->covariates));
    EW_TRY(archive->write(archive, bundles_array, EW_I32,
                          count * stand_ins->schema->treatment_count, stand_ins->treatments));
    return archive->write(archive, outcomes_array, EW_F64, count, stand_ins->outcomes);
}

ew_status ew_stand_ins_load(const ew_host *host, const ew_schema *schema, const ew_archive *archive,
                            ew_rows *stand_ins) {
    const int64_t count = archive->count(archive, outcomes_array);
    if (count <= 0)
        return EW_OK;
    EW_TRY(new_rows(host, schema, count, stand_ins));
    EW_TRY(archive->read(archive, covariates_array, EW_F32, count * schema->feature_count,
                         (float *)stand_ins->covariates));
    EW_TRY(archive->read(archive, bundles_array, EW_I32, count * schema->treatment_count,
                         (int32_t *)stand_ins->treatments));
    for (int64_t cell = 0; cell < count * schema->treatment_count; cell++)
        if (stand_ins->treatments[cell] & ~1)
            return ew_refuse_damaged(host, "model");
    return archive->read(archive, outcomes_array, EW_F64, count, (double *)stand_ins->outcomes);
}

/* Rows that are not independent: a treatment given by village, or a person with several rows. A
 * wrong guess here costs only width, since no column that could be adjusted for is lost. Only the
 * numbers decide, so that renaming a column changes no estimate. */
#include "../names.h"
#include "../variation.h"
#include "copies.h"

enum { MOST_PAIRS = 200 };

static const double ALIKE_Z = 3;
static const double DIFFER_Z = 2; /* lower, since few columns decide the treatment */

/* From the surest. */
typedef enum { TREATED_WHOLE, SMALL_AND_ALIKE, NO_CLUSTER } cluster_kind;

typedef struct {
    const ew_sheet_column *column;
    cluster_kind kind;
    int64_t count;
    bool is_label;       /* and so no amount to adjust for */
    bool mixes_arms;     /* two groups share its rounded value, so the treatment parts them */
    ew_partition groups; /* kept only if they are large */
} candidate;

/* Bands such as "60-64" and "65+" are in order, so one arm for each is a rule and not a draw. */
static bool holds_bands(const sample *rows, const ew_sheet_column *column) {
    int64_t count = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        const char *text = column->text(column, rows->rows[i]);
        count += text && strchr("0123456789<>[(", *text) && strpbrk(text + 1, "-+,)]");
    }
    return 2 * count > rows->count && column->level_count <= 40;
}

/* Nearly every number from the lowest to the highest is taken, as an amount's would not be. */
static ew_status is_numbering(const ew_host *host, const column_groups *by, bool *numbering) {
    const int64_t count = by->groups.row_count;
    entry *sorted = EW_NEW(host, entry, count);
    if (!sorted)
        return EW_FAILED;
    sort_entries(by->values, count, sorted);
    double step = INFINITY, low = INFINITY, steps = 0;
    for (int64_t i = 1; i < count; i++)
        if (sorted[i].key > sorted[i - 1].key && isfinite(sorted[i - 1].key)) {
            step = fmin(step, sorted[i].key - sorted[i - 1].key);
            low = fmin(low, sorted[i - 1].key), steps++;
        }
    *numbering = steps * step > 0.9 * (sorted[count - 1].key - low);
    host->release(host, sorted);
    return EW_OK;
}

static bool has_fractions(const column_groups *by) {
    for (int64_t i = 0; i < by->groups.row_count; i++)
        if (fabs(by->values[i] - trunc(by->values[i])) > 0)
            return true;
    return false;
}

/* Leaves the residuals of a straight line. A row that lacks `along` takes no part. */
static void remove_trend(const double *along, int64_t count, double *values) {
    double mean = 0, known = 0, above = 0, below = 0;
    for (int64_t i = 0; i < count; i++)
        if (isfinite(along[i]))
            mean += (along[i] - mean) / ++known;
    for (int64_t i = 0; i < count; i++)
        if (isfinite(along[i])) {
            above += (along[i] - mean) * values[i];
            below += pow(along[i] - mean, 2);
        }
    for (int64_t i = 0; below > 0 && i < count; i++)
        if (isfinite(along[i]))
            values[i] -= above / below * (along[i] - mean);
}

/* One arm for the low values and one for the high may be a rule, or villages that were numbered arm
 * by arm. Only villages' outcomes differ from each value to the next, beyond a trend and what the
 * treatment does. Where they do not, the rows are as good as independent anyway. */
static ew_status differ_within_arms(const ew_host *host, const sample *rows,
                                    const column_groups *by, bool *differ) {
    double *residuals = EW_NEW(host, double, 2 * rows->count);
    if (!residuals)
        return EW_FAILED;
    double *treatments = residuals + rows->count;
    memcpy(residuals, rows->ranks, rows->count * sizeof *residuals);
    memcpy(treatments, rows->treatments, rows->count * sizeof *treatments);
    remove_trend(by->values, rows->count, treatments);
    remove_trend(by->values, rows->count, residuals);
    remove_trend(treatments, rows->count, residuals);
    variation rest;
    EW_TRY(vary(host, &by->groups, by->values, residuals, &rest));
    *differ = rest.rough_z > DIFFER_Z && rest.rough > rest.between / 2;
    host->release(host, residuals);
    return EW_OK;
}

/* An amount such as a district's income stands for its group only if the treatment or the outcome
 * jumps about along it. One or two jumps in the treatment are a rule. */
static ew_status judge(const ew_host *host, const sample *rows, const column_groups *by,
                       candidate *found) {
    const ew_sheet_column *column = by->column;
    const variation *arm = &by->treatment;
    const bool is_text = column->kind == EW_VALUES_LABELS && !holds_bands(rows, column);
    const bool jumps_about = arm->jumps > 2 && arm->rough_z > BEYOND_CHANCE;
    const bool orderless = is_orderless(arm) || (by->is_even && is_orderless(&by->outcome));
    const bool are_small = !could_be_levels(by);
    double unmixed;
    *found = (candidate){column, NO_CLUSTER, by->groups.count, .is_label = is_text};
    if (is_text && is_covariate(column) && column->level_count > MOST_LEVELS)
        found->kind = SMALL_AND_ALIKE;
    /* One that the user left out may be made from the treatment, as a residual is. */
    const bool is_derived = !is_covariate(column) && column->kind == EW_VALUES_NUMBERS &&
                            !by->is_even && has_fractions(by);
    if (arm->groups < FEWEST_GROUPS || 2 * arm->largest > rows->count || is_derived)
        return EW_OK;
    EW_TRY(share_unmixed(host, &by->groups, rows->treatments, &unmixed, &(int64_t){0}));
    const bool are_whole = unmixed > 0.98 && arm->between_z > BEYOND_CHANCE;
    bool are_units = is_text || jumps_about || orderless;
    if (are_whole && !are_units && !is_covariate(column) && by->is_even)
        EW_TRY(differ_within_arms(host, rows, by, &are_units));
    if (are_whole && are_units)
        found->kind = TREATED_WHOLE;
    else if (are_small &&
             (is_text ? fmax(arm->between_z, by->outcome.between_z) > ALIKE_Z : orderless))
        found->kind = SMALL_AND_ALIKE;
    else if (!are_small && !is_text && jumps_about && by->is_even && unmixed > 0.5)
        found->kind = TREATED_WHOLE, found->mixes_arms = true;
    if (found->kind != NO_CLUSTER && column->kind == EW_VALUES_NUMBERS && !found->mixes_arms)
        EW_TRY(is_numbering(host, by, &found->is_label));
    return EW_OK;
}

/* The largest groups of the surest kind. A label goes before an amount that nearly matches it. */
static bool is_better(const candidate *a, const candidate *b) {
    return a->kind != b->kind ? a->kind < b->kind
                              : a->count * (a->is_label ? 3 : 5) < b->count * (b->is_label ? 3 : 5);
}

/* What the groups may have been given as a whole. */
typedef struct {
    sample rows;
    const char *column, *words; /* the second is "treatment" or "instrument" */
} assignment;

/* Diagnoses that each have their own treatment look just like villages that drew lots. */
static ew_status ask_whether_by_lot(const ew_host *host, const ew_inspection *inspection,
                                    const assignment *given, const ew_setting *settings,
                                    int64_t count) {
    const char *name = settings->value;
    const bool has_arms = !inspection->sheet->dose && !instrument_at(inspection->sheet, 0);
    const char *question = ew_format(host,
                                     "Each value of '%s' %s%s, so it cannot be adjusted "
                                     "for. Did its groups get their %s as if by lot?",
                                     name, has_arms ? "is in one arm" : "has one value of ",
                                     has_arms ? "" : given->column, given->words);
    return ask(inspection,
               (ew_suspicion){.column = name,
                              question,
                              {"they did", count, .settings = settings},
                              {"they did not",
                               EW_SETTINGS({"cluster", NULL, NULL}, {"confirmed", name, NULL})}});
}

/* Another label whose groups were treated whole, or that names the same groups, adds nothing. */
static ew_status adopt_column(const ew_host *host, const ew_inspection *inspection,
                              const assignment *given, const candidate *all,
                              const candidate *best) {
    const ew_sheet *sheet = inspection->sheet;
    const char *name = best->column->name;
    ew_setting *settings = EW_NEW(host, ew_setting, sheet->column_count + 3);
    if (!settings)
        return EW_FAILED;
    int64_t count = 0;
    settings[count++] = (ew_setting){"cluster", .value = name};
    if (best->mixes_arms)
        settings[count++] = (ew_setting){"cluster", .value = given->column};
    if (is_covariate(best->column) && !best->is_label)
        settings[count++] = (ew_setting){"include", .value = name};
    /* So that no guess has a column adjusted for that the user left out. */
    if (!(best->column->uses & (EW_USE_COVARIATE | EW_USE_EXCLUDED)))
        settings[count++] = (ew_setting){"exclude", .value = name};
    for (const candidate *other = all; other < all + sheet->column_count; other++)
        if (other != best && other->kind == best->kind && other->is_label &&
            is_unvouched(other->column) &&
            (best->kind == TREATED_WHOLE || other->count == best->count))
            settings[count++] = (ew_setting){"exclude", .value = other->column->name};
    if (best->kind == TREATED_WHOLE && best->column->kind == EW_VALUES_LABELS &&
        is_covariate(best->column) && !names_a_unit(name))
        EW_TRY(ask_whether_by_lot(host, inspection, given, settings, count));
    const char *premise =
        ew_format(host, "rows with the same '%s' %s%s, so they are a cluster", name,
                  best->kind == TREATED_WHOLE ? "share their " : "are alike",
                  best->kind == TREATED_WHOLE ? given->words : "");
    return adopt(inspection, name, (ew_interpretation){premise, count, .settings = settings});
}

static ew_status is_whole_in_pairs(const ew_host *host, const sample *rows, const candidate *outer,
                                   const candidate *inner, double *values, bool *whole) {
    ew_partition cells;
    variation arm = {0};
    double unmixed;
    for (int64_t i = 0; i < rows->count; i++)
        values[i] = (double)outer->groups.of_row[i] * inner->count + inner->groups.of_row[i];
    EW_TRY(ew_partition_of(host, values, rows->count, &cells));
    EW_TRY(share_unmixed(host, &cells, rows->treatments, &unmixed, &(int64_t){0}));
    if (unmixed > 0.98 && 2 * cells.count <= rows->count)
        EW_TRY(vary(host, &cells, NULL, rows->treatments, &arm));
    *whole = arm.groups >= FEWEST_GROUPS && arm.between_z > BEYOND_CHANCE;
    host->release(host, cells.of_row);
    return EW_OK;
}

/* An amount that the user left out may only restate the treatment, as age does with schooling and
 * experience. */
static bool may_be_a_unit(const candidate *a, const candidate *b) {
    return a->is_label || b->is_label || (is_covariate(a->column) && is_covariate(b->column));
}

/* Classes numbered within each school, or a policy by state and year. Both stay covariates, so that
 * a rule of treatment in the two is still found. */
static ew_status adopt_pair(const ew_host *host, const ew_inspection *inspection,
                            const assignment *given, const candidate *all, bool *found) {
    const sample *rows = &given->rows;
    double *values = EW_NEW(host, double, rows->count);
    int64_t tried = 0;
    for (const candidate *b = all; values && b < all + rows->sheet->column_count; b++)
        for (const candidate *a = all; a < b && b->groups.of_row && tried < MOST_PAIRS; a++) {
            if (!a->groups.of_row || a->count * b->count < FEWEST_GROUPS || !may_be_a_unit(a, b))
                continue;
            tried++;
            EW_TRY(is_whole_in_pairs(host, rows, a, b, values, found));
            if (!*found)
                continue;
            const char *first = a->column->name, *second = b->column->name;
            const ew_setting settings[] = {
                {"cluster", .value = first},
                {"cluster", .value = second},
                {is_covariate(a->column) ? "include" : "exclude", .value = first},
                {is_covariate(b->column) ? "include" : "exclude", .value = second}};
            const char *premise = ew_format(
                host, "rows with the same '%s' and '%s' share their %s, so they are a cluster",
                first, second, given->words);
            return adopt(inspection, first,
                         (ew_interpretation){premise, EW_COUNT(settings), .settings = settings});
        }
    return values ? EW_OK : EW_FAILED;
}

static ew_status survey(const ew_host *host, const sample *rows, const ew_sheet_column *column,
                        candidate *found) {
    column_groups by;
    double unmixed;
    *found = (candidate){column, .kind = NO_CLUSTER};
    if (!has_no_role(column))
        return EW_OK;
    EW_TRY(measure_groups(host, rows, column, &by));
    EW_TRY(judge(host, rows, &by, found));
    EW_TRY(share_unmixed(host, &by.groups, rows->treatments, &unmixed, &(int64_t){0}));
    if (by.levels > 1 && could_be_levels(&by) && unmixed < 0.9) {
        found->groups = by.groups;
        by.groups.of_row = NULL;
    }
    release_groups(host, &by);
    return EW_OK;
}

/* Gives the best column. Unless its groups share the assignment, a pair whose do is adopted. */
static ew_status survey_all(const ew_host *host, const ew_inspection *inspection,
                            const assignment *given, candidate *all, candidate **best,
                            bool *found) {
    const ew_sheet *sheet = inspection->sheet;
    *best = all;
    for (int64_t k = 0; k < sheet->column_count; k++) {
        EW_TRY(survey(host, &given->rows, sheet->columns[k], &all[k]));
        *best = is_better(&all[k], *best) ? &all[k] : *best;
    }
    return (*best)->kind == TREATED_WHOLE ? EW_OK : adopt_pair(host, inspection, given, all, found);
}

/* An instrument that was drawn by group comes first, since it is what the interval rests on. */
static ew_status find_clusters(const ew_host *host, const ew_inspection *inspection) {
    const ew_sheet *sheet = inspection->sheet;
    const ew_schema *schema = sheet->rows->schema;
    if (!sheet->allows_guesses || sheet->rows->count < FEWEST_ROWS ||
        sheet->rows->crossed_clusters || inspection->option(inspection, "cluster") ||
        inspection->option(inspection, "counts"))
        return EW_OK;
    assignment given;
    candidate *all = EW_NEW(host, candidate, sheet->column_count), *best;
    EW_TRY(all ? draw_stretches(host, sheet, &given.rows) : EW_FAILED);
    bool found = false;
    for (int64_t k = 0; instrument_at(sheet, k); k++) {
        given.column = instrument_at(sheet, k)->name, given.words = "instrument";
        use_contrast(&given.rows, k);
        EW_TRY(survey_all(host, inspection, &given, all, &best, &found));
        if (found || best->kind == TREATED_WHOLE)
            return found ? EW_OK : adopt_column(host, inspection, &given, all, best);
    }
    given.column = schema->treatment_column ? schema->treatment_column : schema->treatment_names[0];
    given.words = "treatment";
    use_treatment(&given.rows);
    EW_TRY(survey_all(host, inspection, &given, all, &best, &found));
    if (!found)
        EW_TRY(cluster_copies(host, inspection, &given.rows,
                              best->kind == NO_CLUSTER ? 0 : best->count, &found));
    return found || best->kind == NO_CLUSTER ? EW_OK
                                             : adopt_column(host, inspection, &given, all, best);
}

CHECK_PLUGIN("clusters", find_clusters, "Makes clusters of rows that are not independent")

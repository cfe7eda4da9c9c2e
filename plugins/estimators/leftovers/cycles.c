/* The helpers see a date as one rising number, from which they cannot learn that nights or weekends
 * differ. Where the treatment follows such a cycle, rows are compared within its phases. */
#include "checks.h"
#include "table/reading.h"

#include <math.h>

typedef struct {
    const char *name;
    double days;
    int phases;
} cycle;

enum { MOST_PHASES = 24 };
static const cycle cycles[] = {{"hour", 1, 24}, {"weekday", 7, 7}, {"month", 365.2425, 12}};

/* Groups are the clusters of the comparison, so a few phases are dealt into about this many. */
enum { ENOUGH_GROUPS = 48 };

/* Plain numbers may be dates too, of about 1990 to 2045. */
static const struct {
    double low, high, units_a_day;
} clocks[] = {
    {33000, 53000, 1},       /* a spreadsheet's days */
    {6e8, 2.4e9, 86400},     /* seconds since 1970 */
    {6e11, 2.4e12, 86400e3}, /* milliseconds */
};

typedef struct {
    const ew_rows *rows;
    int64_t feature;
    double units_a_day;
} timeline;

static ew_status find_units(const ew_host *host, const ew_feature *feature, double *units_a_day) {
    ew_reading reading;
    *units_a_day = 0;
    if (feature->kind != EW_FEATURE_NUMBER)
        return EW_OK;
    EW_TRY(ew_load_reading(host, feature->reading, &reading));
    if (reading.kind == EW_DATES)
        *units_a_day = 1;
    for (int64_t k = 0; k < EW_COUNT(clocks); k++)
        if (feature->low >= clocks[k].low && feature->high <= clocks[k].high)
            *units_a_day = clocks[k].units_a_day;
    return EW_OK;
}

static int phase_of(const timeline *time, cycle of, int64_t row) {
    const ew_schema *schema = time->rows->schema;
    const double value = time->rows->covariates[row * schema->feature_count + time->feature] +
                         ew_feature_at(schema, time->feature)->origin;
    const double steps = floor(value / time->units_a_day * (of.phases / of.days));
    return (int)fmod(fmod(steps, of.phases) + of.phases, of.phases);
}

/* The scores' weights sum to about 0 in each phase if the propensities allow for the cycle. Their
 * squared sums are then chi-squared, and two deviations will do, since another test follows. */
static bool treatment_follows(const timeline *time, cycle of, const effect_scores *usual) {
    for (int64_t k = 0; k < effect_count(time->rows->schema); k++) {
        double sums[MOST_PHASES] = {0}, squares[MOST_PHASES] = {0}, statistic = 0;
        for (int64_t row = 0; usual[k].scores && row < time->rows->count; row++) {
            const double weight = weight_of(time->rows, row) * usual[k].weights[row];
            const int phase = phase_of(time, of, row);
            sums[phase] += weight;
            squares[phase] += weight * weight;
        }
        for (int phase = 0; phase < of.phases; phase++)
            statistic += squares[phase] > 0 ? sums[phase] * sums[phase] / squares[phase] : 0;
        if (statistic > of.phases + 2 * sqrt(2.0 * of.phases))
            return true;
    }
    return false;
}

static ew_status check_time(const averages *given, const timeline *time) {
    writer *out = given->out;
    int32_t *of_row = EW_NEW(out->host, int32_t, time->rows->count), count = 1;
    if (!of_row)
        return EW_FAILED;
    const char *names = "";
    for (const cycle *of = cycles; of < cycles + EW_COUNT(cycles); of++) {
        if (!treatment_follows(time, *of, given->usual))
            continue;
        for (int64_t row = 0; row < time->rows->count; row++)
            of_row[row] += count * phase_of(time, *of, row);
        count *= of->phases;
        names = words(out, "%s%s%s", names, *names ? " and " : "", of->name);
    }
    if (count > 1) {
        const int32_t hands = (ENOUGH_GROUPS + count - 1) / count;
        for (int64_t row = 0; row < time->rows->count; row++)
            of_row[row] += count * (int32_t)(row % hands);
        const char *column = ew_feature_at(out->schema, time->feature)->column;
        const second_opinion opinion = {"effect_within_cycles",
                                        {.group = column},
                                        words(out, "rows with the same %s", names),
                                        words(out,
                                              "This is confounded by the %s of '%.200s', which no "
                                              "covariate holds; add the %s to the file.",
                                              names, column, names)};
        EW_TRY(
            stretch_if_groups_disagree(given, (grouping){of_row, (int64_t)count * hands}, opinion));
    }
    out->host->release(out->host, of_row);
    return EW_OK;
}

ew_status allow_for_cycles(averages *given) {
    const ew_host *host = given->out->host;
    const ew_schema *schema = given->out->schema;
    for (int64_t j = 0; j < schema->feature_count; j++) {
        double units_a_day;
        EW_TRY(find_units(host, ew_feature_at(schema, j), &units_a_day));
        if (units_a_day == 0)
            continue;
        EW_TRY(score_usual(given));
        if (given->usual->scores)
            EW_TRY(check_time(given, &(timeline){&given->usual->rows, j, units_a_day}));
    }
    return EW_OK;
}

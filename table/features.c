#include "table/features.h"

#include <elsewise/sdk/memory.h>
#include <float.h>

#include "table/reading.h"

typedef struct {
    const ew_host *host;
    const uint8_t *training;
    int64_t smallest_level;
    ew_feature *items;
    int64_t count, room;
} feature_list;

static int keeps_case(const ew_column *column) {
    return column->storage == EW_LABELS;
}

ew_status ew_inspect_covariate(const ew_host *host, const ew_column *column, const uint8_t *chosen,
                               ew_covariate *covariate) {
    *covariate = (ew_covariate){column, EW_NUMBERS, .profile = ew_profile_column(column, chosen)};
    const ew_profile *profile = &covariate->profile;
    const int only_missing_words = profile->numbers == 0 && column->words.count > 1;
    if (profile->words == 0 && column->storage != EW_LABELS && !only_missing_words) {
        covariate->clock = column->reading.kind == EW_DATES ? &ew_calendar_clock : NULL;
        return EW_OK;
    }
    const ew_levels *levels = &covariate->levels;
    EW_TRY(ew_count_levels(host, column, chosen, keeps_case(column), &covariate->levels));
    const int many_numbers =
        levels->count > EW_FEW_NUMBERS && !isnan(levels->items[EW_FEW_NUMBERS].number);
    const int64_t missing_words = profile->missing - levels->missing; /* such as "none" */
    const int mixed = profile->numbers >= profile->words + missing_words || many_numbers ||
                      column->reading.kind != EW_PLAIN || column->reading.unit;
    covariate->content =
        mixed && profile->words > 0 && column->storage != EW_LABELS ? EW_MIXED : EW_CATEGORY;
    return EW_OK;
}

int ew_is_slipped(const ew_covariate *covariate) {
    return covariate->content == EW_MIXED &&
           (!covariate->profile.whole || covariate->profile.words < EW_SMALLEST_LEVEL);
}

int ew_is_missing(const ew_covariate *covariate, int64_t row) {
    return covariate->content == EW_NUMBERS ? isnan(ew_cell_number(covariate->column, row))
                                            : ew_cell_is_empty(ew_cell(covariate->column, row));
}

static ew_status refuse_mixture(const ew_host *host, const ew_covariate *covariate) {
    const ew_column *column = covariate->column;
    const char *rest = ew_format(host,
                                 ", but other rows hold %s; correct or empty the cell, add it to "
                                 "`missing`, or list the column under `categorical` or `exclude`",
                                 ew_amounts_text(&column->reading).text);
    return rest ? ew_refuse_cell(host, column, covariate->profile.first_word_row, rest) : EW_FAILED;
}

static ew_status add(feature_list *list, ew_feature feature) {
    EW_TRY(ew_reserve(list->host, &list->items, &list->room, list->count + 1, sizeof feature));
    list->items[list->count++] = feature;
    return EW_OK;
}

static ew_status add_indicator(feature_list *list, const ew_column *column, int64_t missing) {
    return missing > 0 ? add(list, (ew_feature){column->name, .kind = EW_FEATURE_MISSING}) : EW_OK;
}

/* The ends of a range are two people's values, so they move out to round numbers. */
static void round_range(ew_profile *profile) {
    const double width = profile->high - profile->low;
    const double step = pow(10, floor(log10(width))) / 2;
    if (!isnormal(step) || (profile->whole && width < EW_FEW_NUMBERS))
        return;
    profile->low = floor(profile->low / step) * step;
    profile->high = ceil(profile->high / step) * step;
}

/* Models see floats, whose seven digits would lose the detail of a number such as a timestamp. */
static double origin_of(const ew_profile *profile, double size) {
    const int exact = profile->whole && size <= 1 << FLT_MANT_DIG;
    return !exact && size > 1000 * profile->deviation && size <= FLT_MAX ? profile->low : 0;
}

static ew_status add_numbers(feature_list *list, const ew_column *column) {
    ew_profile profile = ew_profile_column(column, list->training);
    const double size = fmax(-profile.low, profile.high);
    round_range(&profile);
    const double origin = origin_of(&profile, size);
    if (size > 0 && size < 1e-30)
        return EW_REFUSE(list->host,
                         "%s: no number in column '%s' is as large as 1e-30; use smaller units",
                         column->table->path, ew_excerpt_of(column->name).text);
    const int flag = ew_is_flag(&profile);
    const int in_range = profile.numbers > 0 && size <= FLT_MAX;
    const double mean = size <= FLT_MAX ? profile.mean - origin : 0; /* else the encoder refuses */
    EW_TRY(add(list, (ew_feature){column->name, .fill = flag ? round(mean) : mean, .origin = origin,
                                  .kind = flag ? EW_FEATURE_FLAG : EW_FEATURE_NUMBER,
                                  .low = in_range ? profile.low : 0,
                                  .high = in_range ? profile.high : 0}));
    return add_indicator(list, column, profile.missing);
}

/* A model would see a date only as one rising number, and so miss nights and weekends. */
static ew_status add_cycles(feature_list *list, const ew_covariate *covariate) {
    const ew_column *column = covariate->column;
    const ew_profile profile = ew_profile_column(column, list->training);
    const double days =
        ew_days_by(profile.high, *covariate->clock) - ew_days_by(profile.low, *covariate->clock);
    for (const ew_cycle *cycle = ew_cycles; cycle < ew_cycles + EW_CYCLE_COUNT; cycle++) {
        double sum = 0, low = INFINITY, high = -INFINITY;
        for (int64_t i = 0; i < column->table->row_count && days > cycle->days; i++) {
            const double phase =
                list->training[i]
                    ? ew_phase_of(ew_cell_number(column, i), *covariate->clock, cycle->derivation)
                    : NAN;
            sum += isnan(phase) ? 0 : phase;
            low = fmin(low, phase), high = fmax(high, phase);
        }
        if (!(low < high))
            continue;
        const char *name = ew_format(list->host, "%s (%s)", column->name, cycle->name);
        double *parameters = EW_NEW(list->host, double, 2);
        if (!name || !parameters)
            return EW_FAILED;
        parameters[0] = covariate->clock->units_a_day;
        parameters[1] = covariate->clock->first_day;
        EW_TRY(add(list, (ew_feature){name, .fill = sum / profile.numbers,
                                      .derivation = cycle->derivation, .low = low, .high = high,
                                      .source = column->name, 2, parameters}));
    }
    return EW_OK;
}

/* Takes out of `levels`, which are the training rows', those that are rare in the whole table. */
static ew_status drop_rare_levels(const feature_list *list, const ew_covariate *covariate,
                                  ew_levels *levels, int64_t *rare_rows) {
    ew_matcher *among_all;
    EW_TRY(ew_matcher_of_levels(list->host, covariate->column, &covariate->levels, &among_all));
    int64_t count = 0;
    for (const ew_level *level = levels->items; level < levels->items + levels->count; level++) {
        const int64_t whole = ew_match(among_all, level->first_row);
        if (whole >= 0 && covariate->levels.items[whole].count < list->smallest_level)
            *rare_rows += level->count;
        else
            levels->items[count++] = *level;
    }
    levels->count = count;
    return EW_OK;
}

static ew_status add_category(feature_list *list, const ew_covariate *covariate) {
    const ew_column *column = covariate->column;
    const char *path = column->table->path;
    const ew_excerpt name = ew_excerpt_of(column->name);
    if (covariate->levels.count > EW_MOST_LEVELS)
        return EW_REFUSE(list->host,
                         "%s: column %ld, '%s', has more than 1,000 levels, the limit for a "
                         "category; list it under `exclude`, or group its values",
                         path, column->position, name.text);
    ew_levels levels;
    int64_t rare_rows = 0;
    EW_TRY(ew_count_levels(list->host, column, list->training, keeps_case(column), &levels));
    EW_TRY(drop_rare_levels(list, covariate, &levels, &rare_rows));
    if (covariate->levels.merged_into)
        ew_log(list->host, EW_LOG_WARNING,
               "%s: in column '%s', values that differ only in case or Unicode form are read as "
               "one; where case matters, list the column under `categorical`",
               path, name.text);
    if (rare_rows > 0)
        ew_log(list->host, EW_LOG_NOTE,
               "%s: in column '%s', levels of under %ld rows are not told apart",
               column->table->name, name.text, list->smallest_level);
    if (levels.count == 0)
        return EW_OK;
    int64_t commonest = 0;
    for (int64_t k = 0; k < levels.count; k++)
        commonest = levels.items[k].count > levels.items[commonest].count ? k : commonest;
    for (int64_t k = 0; k < levels.count; k++)
        EW_TRY(add(list, (ew_feature){column->name, levels.items[k].name,
                                      .fill = k == commonest && levels.missing == 0,
                                      .kind = EW_FEATURE_LEVEL}));
    if (rare_rows >= list->smallest_level)
        EW_TRY(add(list, (ew_feature){column->name, "(rare levels)", .kind = EW_FEATURE_LEVEL,
                                      .derivation = EW_DERIVED_RARE_LEVELS}));
    return add_indicator(list, column, levels.missing);
}

ew_status ew_fit_features(const ew_host *host, const ew_covariate *covariates, int64_t count,
                          const uint8_t *training, int64_t smallest_level, ew_schema *schema) {
    feature_list list = {host, training, smallest_level, .items = EW_NEW(host, ew_feature, count),
                         .room = count};
    if (!list.items)
        return EW_FAILED;
    for (int64_t k = 0; k < count; k++) {
        const ew_covariate *covariate = &covariates[k];
        const ew_column *column = covariate->column;
        if (covariate->content == EW_MIXED)
            return refuse_mixture(host, covariate);
        const int64_t first = list.count;
        EW_TRY(covariate->content == EW_NUMBERS ? add_numbers(&list, column)
                                                : add_category(&list, covariate));
        if (list.count > first)
            EW_TRY(ew_save_reading(host, &column->reading, &list.items[first].reading));
        if (covariate->clock && covariate->content == EW_NUMBERS)
            EW_TRY(add_cycles(&list, covariate));
        if (list.count > EW_MOST_FEATURES)
            return EW_REFUSE(host,
                             "%s: with column %ld, '%s', the covariates pass the limit of 10,000 "
                             "encoded columns; choose fewer with `covariates` or `exclude`",
                             column->table->path, column->position,
                             ew_excerpt_of(column->name).text);
    }
    schema->feature_stride = sizeof(ew_feature);
    schema->feature_count = list.count;
    schema->features = list.items;
    return EW_OK;
}

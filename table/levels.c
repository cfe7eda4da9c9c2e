#include "table/levels.h"

#include <elsewise/sdk/memory.h>
#include <stdlib.h>
#include <strings.h>

#include "table/calendar.h"

enum { LEVELS_SHOWN = 8 };

typedef struct {
    int64_t count, first_row;
} tally;

/* Where `number` stands, or belongs, among levels in rising order. */
static int64_t place_of(const ew_level *levels, int64_t count, double number) {
    int64_t low = 0;
    while (low < count) {
        const int64_t middle = (low + count) / 2;
        if (levels[middle].number < number)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static void tally_rows(const ew_column *column, const uint8_t *chosen, ew_levels *levels,
                       tally *words) {
    for (int64_t i = 0; i < column->table->row_count && levels->count <= EW_MOST_LEVELS; i++) {
        const double cell = ew_cell(column, i);
        if (!chosen[i])
            continue;
        if (ew_cell_is_empty(cell)) {
            levels->missing++;
        } else if (isnan(cell)) {
            tally *word = &words[ew_cell_word(cell)];
            word->first_row = word->count++ ? word->first_row : i;
        } else {
            const int64_t at = place_of(levels->items, levels->count, cell);
            ew_level *level = &levels->items[at];
            if (at == levels->count || level->number != cell) {
                memmove(level + 1, level, (levels->count++ - at) * sizeof *level);
                *level = (ew_level){.number = cell, .first_row = i};
            }
            level->count++;
        }
    }
}

static ew_status add_words(const ew_host *host, const ew_column *column, const tally *words,
                           int keep_case, ew_levels *levels) {
    ew_level *texts = levels->items + levels->count;
    ew_words keys = {0};
    for (int64_t w = 0; w < column->words.count && levels->count <= EW_MOST_LEVELS; w++) {
        if (words[w].count == 0)
            continue;
        const char *name = column->words.items[w], *key = ew_fold(host, name, keep_case);
        int64_t at;
        EW_TRY(key ? ew_words_add(host, &keys, key, &at) : EW_FAILED);
        host->release(host, key);
        ew_level *level = &texts[at];
        if (!level->name) {
            *level = (ew_level){name, NAN, words[w].count, words[w].first_row};
            levels->count++;
            continue;
        }
        const int commoner =
            words[w].count > words[ew_words_find(&column->words, level->name)].count;
        levels->merged_into = level->name = commoner ? name : level->name;
        level->count += words[w].count;
    }
    return EW_OK;
}

static int alphabetically(const void *first, const void *second) {
    const char *a = ((const ew_level *)first)->name, *b = ((const ew_level *)second)->name;
    const int order = strcasecmp(a, b);
    return order ? order : strcmp(a, b);
}

ew_status ew_count_levels(const ew_host *host, const ew_column *column, const uint8_t *chosen,
                          int keep_case, ew_levels *levels) {
    ew_level *all = EW_NEW(host, ew_level, EW_MOST_LEVELS + 1);
    tally *words = EW_NEW(host, tally, column->words.count);
    if (!all || !words)
        return EW_FAILED;
    *levels = (ew_levels){.items = all};
    tally_rows(column, chosen, levels, words);
    const int64_t numbers = levels->count;
    for (int64_t k = 0; k < numbers; k++) {
        all[k].name = ew_format(host, "%s", ew_spell_number(all[k].number).text);
        if (!all[k].name)
            return EW_FAILED;
    }
    EW_TRY(add_words(host, column, words, keep_case, levels));
    qsort(all + numbers, levels->count - numbers, sizeof *all, alphabetically);
    levels->items = EW_NEW(host, ew_level, levels->count);
    if (!levels->items)
        return EW_FAILED;
    memcpy(levels->items, all, levels->count * sizeof *all);
    host->release(host, all);
    host->release(host, words);
    return EW_OK;
}

ew_level_list ew_list_levels(const ew_levels *levels) {
    ew_level_list list = {""};
    int length = 0;
    for (int64_t k = 0; k < levels->count && k < LEVELS_SHOWN; k++) {
        const ew_level *level = &levels->items[k];
        length += snprintf(list.text + length, sizeof list.text - length, "%s'%s' (%ld row%s)",
                           k ? ", " : "", ew_excerpt_of(level->name).text, level->count,
                           level->count == 1 ? "" : "s");
    }
    if (levels->count > LEVELS_SHOWN)
        snprintf(list.text + length, sizeof list.text - length, " and more");
    return list;
}

int ew_likeness_to_control(const char *name) {
    static const char *const controls =
        "false|no|n|none|control|controls|ctrl|ctl|placebo|sham|untreated|unexposed|baseline|"
        "holdout|usual|standard|off|not|non|without";
    if (ew_is_one_of(name, controls))
        return 2;
    ew_excerpt words = ew_excerpt_of(name);
    char *rest;
    for (const char *word = strtok_r(words.text, " _-", &rest); word;
         word = strtok_r(NULL, " _-", &rest))
        if (strlen(word) > 1 && ew_is_one_of(word, controls))
            return 1;
    return 0;
}

int64_t ew_usual_control(const ew_column *column, const ew_levels *arms) {
    int64_t control = 0;
    for (int64_t code = column->label_count - 1; code >= 0; code--) /* the lowest code's label */
        for (int64_t k = 0; k < arms->count; k++)
            control = strcmp(arms->items[k].name, column->labels[code].text) == 0 ? k : control;
    for (int64_t k = 0; k < arms->count && arms->items[0].number != 0; k++)
        if (ew_likeness_to_control(arms->items[k].name) >
            ew_likeness_to_control(arms->items[control].name))
            control = k;
    return control;
}

struct ew_matcher {
    const ew_column *column;
    ew_index names;
    int is_truth; /* the names are 0 and 1, or false and true, or no and yes: any pair will do */
    int64_t number_count;
    ew_level *numbers; /* in rising order, each with its name's position in `first_row` */
    int64_t *by_word;
};

static double value_of(const char *text, int as_truth) {
    double value;
    if (ew_parse_number(text, &value))
        return value;
    return as_truth && ew_truth_of(text) >= 0 ? (double)ew_truth_of(text) : NAN;
}

/* Either side may have passed through single precision, but an equal number comes first. */
static int64_t match_number(const ew_matcher *matcher, double number) {
    const ew_level *levels = matcher->numbers;
    const int64_t at = place_of(levels, matcher->number_count, number);
    for (int64_t k = at; k >= 0 && k >= at - 1; k--)
        if (k < matcher->number_count &&
            (levels[k].number == number || ew_is_rounding_of(levels[k].number, number) ||
             ew_is_rounding_of(number, levels[k].number)))
            return levels[k].first_row;
    return -1;
}

ew_status ew_match_text(const ew_host *host, const ew_matcher *matcher, const char *text,
                        int64_t *match) {
    EW_TRY(ew_index_find(host, &matcher->names, text, match));
    if (*match < 0)
        *match = match_number(matcher, value_of(text, matcher->is_truth));
    return EW_OK;
}

int64_t ew_match(const ew_matcher *matcher, int64_t row) {
    const double cell = ew_cell(matcher->column, row);
    if (!isnan(cell))
        return match_number(matcher, cell);
    return ew_cell_is_empty(cell) ? -1 : matcher->by_word[ew_cell_word(cell)];
}

/* A plain number goes before a formatted one of the same value: 0.1 before 10%. */
static void add_number(ew_matcher *matcher, const char *name, int64_t position) {
    double number = value_of(name, matcher->is_truth);
    if (isnan(number))
        return;
    const int64_t at = place_of(matcher->numbers, matcher->number_count, number);
    ew_level *level = &matcher->numbers[at];
    if (at == matcher->number_count || level->number != number)
        memmove(level + 1, level, (matcher->number_count++ - at) * sizeof *level);
    else if (!ew_parse_plain_number(name, &number))
        return;
    *level = (ew_level){name, number, .first_row = position};
}

/* A date or a time is the same level however it is spelt. */
static ew_status match_moments(const ew_host *host, ew_matcher *matcher, ew_texts names) {
    const ew_column *column = matcher->column;
    const ew_texts words = {column->words.count, column->words.items};
    const double *of_name = ew_moments_of(host, &column->reading, names), *of_word = NULL;
    if (!of_name)
        return EW_FAILED;
    for (int64_t k = 0; k < names.count; k++) {
        if (isnan(of_name[k]))
            continue;
        if (!of_word && !(of_word = ew_moments_of(host, &column->reading, words)))
            return EW_FAILED;
        for (int64_t w = 0; w < words.count; w++)
            if (matcher->by_word[w] < 0 && of_word[w] == of_name[k])
                matcher->by_word[w] = k;
    }
    host->release(host, of_name);
    host->release(host, of_word);
    return EW_OK;
}

ew_status ew_matcher_new(const ew_host *host, const ew_column *column, const char *const *names,
                         int64_t count, ew_matcher **matcher) {
    ew_matcher *made = *matcher = EW_NEW(host, ew_matcher, 1);
    if (!made)
        return EW_FAILED;
    *made = (ew_matcher){column, .is_truth = count <= 2, .numbers = EW_NEW(host, ew_level, count),
                         .by_word = EW_NEW(host, int64_t, column->words.count)};
    if (!made->numbers || !made->by_word)
        return EW_FAILED;
    EW_TRY(ew_index_new(host, names, count, &made->names));
    for (int64_t k = 0; k < count; k++)
        made->is_truth &= value_of(names[k], 1) == 0 || value_of(names[k], 1) == 1;
    for (int64_t k = 0; k < count; k++)
        add_number(made, names[k], k);
    for (int64_t w = 0; w < column->words.count; w++)
        EW_TRY(ew_match_text(host, made, column->words.items[w], &made->by_word[w]));
    return match_moments(host, made, (ew_texts){count, names});
}

ew_status ew_matcher_of_levels(const ew_host *host, const ew_column *column,
                               const ew_levels *levels, ew_matcher **matcher) {
    const char **names = EW_NEW(host, const char *, levels->count);
    if (!names)
        return EW_FAILED;
    for (int64_t k = 0; k < levels->count; k++)
        names[k] = levels->items[k].name;
    return ew_matcher_new(host, column, names, levels->count, matcher);
}

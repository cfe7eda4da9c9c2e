#include "table/screen.h"

#include "basics/text.h"
#include "table/copies.h"
#include "table/design.h"
#include "table/labels.h"
#include "table/leaks.h"
#include "table/names.h"
#include "table/pairs.h"
#include "table/reading.h"
#include "table/strays.h"

enum { ROWS_FOR_LEAKS = 2000, ROWS_FOR_DESIGN = 20000 };

/* Rows without an outcome count too, since they help to weight the others. */
static ew_status blank_strays(const ew_host *host, const ew_study *study, ew_column *column,
                              ew_covariate *covariate) {
    ew_profile profile = study->with_arm_count > study->usable_count
                             ? ew_profile_column(column, study->with_arm)
                             : covariate->profile;
    profile.words = 0; /* in those rows, a word is a gap */
    ew_strays strays;
    EW_TRY(ew_find_strays(host, column, study->with_arm, &profile, &strays));
    if (strays.count == 0)
        return EW_OK;
    for (int64_t i = 0; i < study->table->row_count; i++)
        if (study->with_arm[i] && ew_is_stray(&strays, ew_cell_number(column, i)))
            ew_set_cell(column, i, ew_word_cell(-1));
    covariate->profile = ew_profile_column(column, study->usable);
    return ew_remark(
        host, column, EW_LOG_WARNING,
        ew_format(
            host,
            "%s; %s read as missing. Correct the file, list a code that no other column uses under "
            "`missing`, or set `strays: keep` if the value is true",
            strays.story, strays.count > 1 ? "they are" : "it is"));
}

static ew_status inspect(const ew_host *host, const ew_study_plan *plan, const ew_study *study,
                         ew_column *column, ew_covariate *covariate) {
    const int names_things = ew_thing_named(column->name) != EW_NAMES_NO_THING;
    EW_TRY(ew_apply_labels(host, column, EW_MOST_LEVELS));
    if (column->keeping != EW_LABELS)
        EW_TRY(ew_learn_reading(host, column, study->usable));
    EW_TRY(ew_inspect_covariate(host, column, study->usable, covariate));
    if (covariate->content == EW_MIXED && names_things && covariate->profile.whole)
        covariate->content = EW_CATEGORY; /* ids such as 12 and 12b */
    if (covariate->content != EW_NUMBERS || plan->keep_strays || names_things)
        return EW_OK;
    return blank_strays(host, study, column, covariate);
}

static int is_constant(const ew_covariate *covariate) {
    const ew_profile *profile = &covariate->profile;
    if (covariate->content != EW_NUMBERS)
        return covariate->levels.count + (covariate->levels.missing > 0) <= 1;
    return profile->numbers == 0 || (profile->low == profile->high && profile->missing == 0);
}

/* As P0012 and 3f2a-77c1 are, but not 12.5kg or a sentence. */
static int words_are_codes(const ew_column *column) {
    for (int64_t w = 0; w < column->words.count; w++) {
        const char *word = column->words.items[w];
        if (strpbrk(word, " .,/:'\"<>") || !word[strspn(word, "0123456789-")])
            return 0;
    }
    return 1;
}

static double digits_in(const char *word) {
    double number = 0;
    for (; *word; word++)
        number = *word >= '0' && *word <= '9' ? 10 * number + (*word - '0') : number;
    return number;
}

/* What looks like an id may be the day on which each row came in, or an amount in some code. Then
 * the outcomes drift with it, within each arm. */
static int may_be_amount(const ew_sample *sample, const ew_column *column, double *numbers) {
    if (ew_has_word(column->name, "day|days|date|time|hour|week|month|year|period|age|rank|score"))
        return 1;
    double surprise = 0;
    for (int usual = 0; usual < 2; usual++) {
        int64_t count = 0;
        for (int64_t i = 0; i < sample->count; i++) {
            const double cell =
                sample->usual[i] == usual ? ew_cell(column, sample->rows[i]) : ew_word_cell(-1);
            numbers[i] = !isnan(cell) || ew_cell_is_empty(cell)
                             ? cell
                             : digits_in(column->words.items[ew_cell_word(cell)]);
            count += !isnan(numbers[i]);
        }
        surprise += pow(ew_correlation(numbers, sample->ranks, sample->count), 2) * count;
    }
    return surprise > 14; /* a chance of one in a thousand */
}

static ew_status find_id(const ew_host *host, const ew_sample *sample,
                         const ew_covariate *covariate, double *numbers, ew_flaw *flaw) {
    const ew_column *column = covariate->column;
    const ew_profile *profile = &covariate->profile;
    const ew_thing thing = ew_thing_named(column->name);
    const int text = covariate->content == EW_CATEGORY;
    const int named = thing != EW_NAMES_NO_THING && thing != EW_NAMES_GROUP;
    const int counts_rows = profile->missing == 0 &&
                            profile->high - profile->low + 1 >= profile->numbers &&
                            profile->high - profile->low + 1 <= sample->study->table->row_count;
    if (!text && (!profile->whole || column->reading.kind != EW_PLAIN || !(named || counts_rows)))
        return EW_OK;
    ew_groups values = {sample->rows, .row_count = sample->count};
    EW_TRY(ew_divide_groups(host, column, &values));
    host->release(host, values.of_row);
    int64_t filled = 0;
    for (int64_t i = 0; i < sample->count; i++)
        filled += !ew_cell_is_empty(ew_cell(column, sample->rows[i]));
    const int64_t repeats = filled - values.count + (filled < sample->count);
    if (filled < EW_FEWEST_TO_SCREEN || repeats > 0.1 * filled)
        return EW_OK;
    const int surely = thing == EW_NAMES_OTHER ||
                       (named && (text || ew_has_word(column->name, "id|seqn|uid|pid|mrn|no|nr")));
    const int unique = named
                           ? repeats <= 0.02 * filled * sample->count / sample->study->usable_count
                           : repeats == 0 && words_are_codes(column);
    if (unique && (surely || !may_be_amount(sample, column, numbers)))
        return ew_set_flaw(flaw, EW_USELESS, "looks like an id: each row has its own value");
    if (!text)
        return EW_OK;
    int64_t first = 0;
    while (ew_cell_is_empty(ew_cell(column, sample->rows[first])))
        first++;
    return ew_set_flaw(flaw, EW_UNREADABLE,
                       ew_format(host,
                                 "cannot be read: it holds neither numbers nor dates, and nearly "
                                 "every row has its own text, such as '%s' in %s",
                                 ew_cell_text(column, sample->rows[first]).text,
                                 ew_row_text(column->table, sample->rows[first]).text));
}

/* pandas and R write an index, or names of rows, before the first column. */
static ew_flaw judge_unnamed(const ew_study *study, const ew_covariate *covariate,
                             const ew_flaw *flaw) {
    const ew_profile *profile = &covariate->profile;
    const int varied = flaw->verdict || 3 * covariate->levels.count > study->usable_count ||
                       covariate->levels.count > EW_MOST_LEVELS;
    if (covariate->column->position == 1 && profile->whole && varied)
        return (ew_flaw){EW_USELESS, "has no name, like an index"};
    return (ew_flaw){EW_UNREADABLE, "has values but no name in the header"};
}

static ew_status find_useless(const ew_host *host, const ew_sample *sample, ew_findings *found) {
    const ew_study *study = sample->study;
    double *numbers = EW_NEW(host, double, sample->count);
    if (!numbers)
        return EW_FAILED;
    for (int64_t k = 0; k < found->count; k++) {
        const ew_covariate *covariate = &found->covariates[k];
        const ew_column *column = covariate->column;
        ew_flaw *flaw = &found->flaws[k];
        const int empty = covariate->profile.missing == study->usable_count;
        if (!column->is_covariate && !column->unconfirmed && *column->name)
            flaw->verdict = EW_UNWANTED;
        else if (is_constant(covariate))
            *flaw = (ew_flaw){EW_USELESS, empty ? "is empty, and so constant" : "is constant"};
        else if (covariate->content != EW_MIXED)
            EW_TRY(find_id(host, sample, covariate, numbers, flaw));
        if (!*column->name && !is_constant(covariate))
            *flaw = judge_unnamed(study, covariate, flaw);
    }
    host->release(host, numbers);
    return EW_OK;
}

/* With a few rows to a level, a model learns little from a category. */
static ew_status find_fine_categories(const ew_host *host, const ew_study *study,
                                      ew_findings *found) {
    for (int64_t k = 0; k < found->count; k++) {
        const ew_covariate *covariate = &found->covariates[k];
        const int64_t levels = covariate->levels.count;
        if (found->flaws[k].verdict || covariate->content != EW_CATEGORY)
            continue;
        if (levels > EW_MOST_LEVELS)
            found->flaws[k] =
                (ew_flaw){EW_TOO_FINE, "has over 1,000 different values, too many for a category"};
        else if (levels > EW_FEW_LEVELS &&
                 4 * levels > study->usable_count - covariate->levels.missing &&
                 (covariate->column->keeping != EW_LABELS ||
                  (covariate->column->is_category && covariate->profile.words > 0)))
            EW_TRY(ew_set_flaw(
                &found->flaws[k], EW_TOO_FINE,
                ew_format(host,
                          "is text with %ld different values, such as '%s', too many "
                          "for the rows to adjust for",
                          levels, ew_excerpt_of(covariate->levels.items[levels - 1].name).text)));
    }
    return EW_OK;
}

ew_status ew_screen(const ew_host *host, const ew_study_plan *plan, const ew_study *study,
                    const ew_groups *clusters, ew_findings *found) {
    found->covariates = EW_NEW(host, ew_covariate, found->count);
    found->flaws = EW_NEW(host, ew_flaw, found->count);
    if (!found->covariates || !found->flaws)
        return EW_FAILED;
    for (int64_t k = 0; k < found->count; k++)
        EW_TRY(inspect(host, plan, study, found->columns[k], &found->covariates[k]));
    ew_sample stretches, shuffled;
    EW_TRY(ew_draw_sample(host, study, ROWS_FOR_DESIGN, 0, &stretches));
    EW_TRY(find_useless(host, &stretches, found));
    if (study->usable_count < EW_FEWEST_TO_SCREEN)
        return EW_OK;
    EW_TRY(ew_find_design(host, &stretches, clusters, found));
    EW_TRY(ew_find_copies(host, &stretches, found));
    EW_TRY(find_fine_categories(host, study, found));
    EW_TRY(ew_draw_sample(host, study, ROWS_FOR_LEAKS, 1, &shuffled));
    ew_leak_search search;
    EW_TRY(ew_start_leak_search(host, &shuffled, &search));
    EW_TRY(ew_find_leaks(host, &search, found));
    return ew_find_leaking_pairs(host, &search, found);
}

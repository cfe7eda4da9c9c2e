#include "table/leaks.h"

#include "table/groups.h"
#include "table/names.h"

enum { MOST_LEVELS_OF_A_RULE = 12 };

/* The share of a target's variance that a leak explains, and that puts it beyond doubt. A strong
 * baseline measurement of a continuous outcome is a confounder to keep, so its bars are higher. */
static const double binary_bar = 0.9, certain_binary_bar = 0.97;
static const double continuous_bar = 0.995, certain_continuous_bar = 0.999;

ew_status ew_start_leak_search(const ew_host *host, const ew_sample *sample,
                               ew_leak_search *search) {
    const int64_t count = sample->count;
    *search = (ew_leak_search){sample,
                               EW_NEW(host, ew_entry, count),
                               EW_NEW(host, double, count),
                               EW_NEW(host, ew_entry, count),
                               EW_NEW(host, double, count),
                               EW_NEW(host, double, count)};
    if (!search->by_outcome || !search->keys || !search->by_key || !search->key_ranks ||
        !search->target)
        return EW_FAILED;
    ew_sort_entries(sample->outcomes, count, search->by_outcome);
    return EW_OK;
}

static int64_t end_of_level(const ew_leak_search *search, int64_t start) {
    int64_t end = start;
    while (end < search->sample->count && search->by_key[end].key == search->by_key[start].key)
        end++;
    return end;
}

/* The stretch of levels whose deviations have the largest sum so far, by Kadane's rule. */
typedef struct {
    double sum, rows;
} stretch;

static double extend(stretch *best, double sum, double rows, double count) {
    *best = best->sum > 0 ? (stretch){best->sum + sum, best->rows + rows} : (stretch){sum, rows};
    const int enough =
        best->rows >= EW_FEWEST_OF_A_KIND && count - best->rows >= EW_FEWEST_OF_A_KIND;
    return enough && best->sum > 0
               ? best->sum * best->sum * count / (best->rows * (count - best->rows))
               : 0;
}

/* The share of a 0/1 target's variance that the keys explain: by their levels, or by one stretch.
 */
static double share_explained(const ew_leak_search *search, const double *target, int ordered) {
    const int64_t count = search->sample->count;
    double ones = 0, by_levels = 0, by_stretch = 0;
    for (int64_t i = 0; i < count; i++)
        ones += target[i];
    if (fmin(ones, count - ones) < EW_FEWEST_OF_A_KIND / 2.0)
        return 0;
    const double mean = ones / count, total = ones * (1 - mean);
    stretch above = {0}, below = {0};
    int64_t levels = 0;
    for (int64_t start = 0, end; start < count; start = end, levels++) {
        end = end_of_level(search, start);
        const double rows = (double)(end - start);
        double sum = -mean * rows;
        for (int64_t i = start; i < end; i++)
            sum += target[search->by_key[i].at];
        by_levels += sum * sum / rows;
        const double high = extend(&above, sum, rows, (double)count),
                     low = extend(&below, -sum, rows, (double)count);
        by_stretch = high > by_stretch ? high : by_stretch;
        by_stretch = low > by_stretch ? low : by_stretch;
    }
    const int few = 2 * levels <= count && (!ordered || levels <= MOST_LEVELS_OF_A_RULE);
    return fmax(few ? 1 - (1 - by_levels / total) * (count - 1) / (count - levels) : 0,
                ordered ? by_stretch / total : 0);
}

/* Whether nearly all of the marked rows share one key, while the others have several. */
static int is_fixed_among(const ew_leak_search *search, const double *marks) {
    double marked = 0, most = 0;
    int64_t levels = 0;
    for (int64_t start = 0, end; start < search->sample->count; start = end, levels++) {
        double here = 0;
        end = end_of_level(search, start);
        for (int64_t i = start; i < end; i++)
            here += marks[search->by_key[i].at];
        marked += here;
        most = fmax(most, here);
    }
    return levels > 2 && most >= 0.98 * marked;
}

static ew_leak test_treatment(const ew_leak_search *search, int ordered) {
    const ew_schema *schema = search->sample->study->schema;
    const int two_arms =
        schema->treatment_kind == EW_TREATMENT_ARMS && schema->treatment_count == 2;
    ew_leak leak = {.fixed_arm = -1};
    for (int64_t k = 0; k < schema->treatment_count && leak.fixed_arm < 0; k++) {
        ew_mark_arm(search->sample, k, search->target);
        if (two_arms && k == 1 ? !leak.kind
                               : share_explained(search, search->target, ordered) <= binary_bar)
            continue;
        leak.kind = EW_TELLS_TREATMENT;
        leak.fixed_arm = is_fixed_among(search, search->target) ? k : -1;
    }
    return leak;
}

/* The share that a line explains, or 0 if the arms still differ beside it: a copy of the outcome
 * would leave the treatment nothing to explain. */
static double share_of_line(const ew_sample *sample, const double *keys, const double *outcomes) {
    const double r = ew_correlation(keys, outcomes, sample->count);
    if (r * r <= continuous_bar || r * r > 1 - 1e-9)
        return r * r;
    const double with_keys = ew_correlation(sample->usual, keys, sample->count);
    const double partial =
        (ew_correlation(sample->usual, outcomes, sample->count) - r * with_keys) /
        sqrt((1 - r * r) * (1 - with_keys * with_keys));
    return fabs(partial) * sqrt((double)sample->count) > 5 && fabs(partial) > 0.2 ? 0 : r * r;
}

/* Whether the outcome is any function of the key: it hardly moves from one key to the next. */
static int is_function_of_keys(const ew_leak_search *search) {
    const ew_sample *sample = search->sample;
    double steps = 0, total = 0;
    for (int64_t i = 1; i < sample->count; i++) {
        const double rank = sample->ranks[search->by_key[i].at];
        const double step = rank - sample->ranks[search->by_key[i - 1].at],
                     deviation = rank - sample->count / 2.0;
        steps += step * step;
        total += 2 * deviation * deviation;
    }
    return steps < 0.0005 * total;
}

/* The width of `count` different outcomes from a place in their order, up or down. 0 if they end.
 */
static double width_from(const ew_leak_search *search, int64_t *place, int step, int64_t count) {
    const ew_entry *entries = search->by_outcome;
    const double first = entries[*place].key;
    for (; count > 0; *place += step) {
        if (*place + step < 0 || *place + step >= search->sample->count)
            return 0;
        count -= entries[*place + step].key != entries[*place].key;
    }
    return fabs(entries[*place].key - first);
}

/* A flag with a huge effect also sorts the outcomes, but leaves few of them near the boundary. */
static int is_in_valley(const ew_leak_search *search, int64_t place) {
    for (int64_t reach = 4 + search->sample->count / 100; reach > 0; reach /= 2) {
        int64_t below = place - 1, above = place;
        width_from(search, &below, -1, reach);
        width_from(search, &above, 1, reach);
        const double middle = search->by_outcome[above].key - search->by_outcome[below].key;
        const double lower = width_from(search, &below, -1, 2 * reach),
                     upper = width_from(search, &above, 1, 2 * reach);
        if (lower > 0 && upper > 0)
            return middle > 2 * fmax(lower, upper);
    }
    return 0;
}

/* In the order of the outcomes, a band's level changes only at its cuts. */
static int bands_outcome(const ew_leak_search *search) {
    const int64_t count = search->sample->count;
    const double *keys = search->key_ranks;
    double levels = 0, by_chance = 0, known = 0, changes = 0, valleys = 0;
    for (int64_t start = 0, end; start < count; start = end) {
        end = end_of_level(search, start);
        const double rows = isinf(search->by_key[start].key) ? 0 : (double)(end - start);
        levels += rows > 0, known += rows, by_chance -= rows * rows;
    }
    by_chance = known + by_chance / known;
    const double allowed = levels + 0.02 * by_chance;
    if (!(by_chance >= 4 * allowed))
        return 0;
    double last = NAN, spare_cuts = levels - 1, spare_rows = count / 4.0;
    for (int64_t start = 0, end = 0; start < count && changes <= allowed; start = end) {
        double among_ties = 0;
        for (; end < count && search->by_outcome[end].key == search->by_outcome[start].key; end++) {
            const double key = keys[search->by_outcome[end].at];
            if (key != last && !isnan(key + last))
                among_ties++, valleys += end == start && is_in_valley(search, end);
            last = isnan(key) ? last : key;
        }
        /* An outcome that was rounded after the cut has both bands at one value. */
        const int at_cut =
            among_ties > 2 && spare_cuts-- > 0 && (spare_rows -= (double)(end - start)) > 0;
        changes += at_cut ? 2 : among_ties;
    }
    return changes <= allowed && 2 * valleys <= changes;
}

/* One of a flag's sides, with a tenth of the rows or more, has a single outcome against all odds.
 */
static int limits_outcome(const ew_leak_search *search) {
    const ew_sample *sample = search->sample;
    const int64_t count = sample->count, middle = end_of_level(search, 0);
    if (middle == count || end_of_level(search, middle) < count)
        return 0;
    for (int side = 0; side < 2; side++) {
        const int64_t start = side ? middle : 0, end = side ? count : middle;
        const double outcome = sample->outcomes[search->by_key[start].at];
        int64_t inside = 0, anywhere = 0;
        for (int64_t i = 0; i < count; i++) {
            const int same = sample->outcomes[search->by_key[i].at] == outcome;
            anywhere += same;
            inside += same && i >= start && i < end;
        }
        if (inside == end - start && 10 * inside >= count &&
            inside * log((double)count / anywhere) > 30)
            return 1;
    }
    return 0;
}

static ew_leak test_outcome(const ew_leak_search *search, int ordered) {
    const ew_sample *sample = search->sample;
    if (sample->study->schema->outcome_kind == EW_OUTCOME_BINARY) {
        const double share = share_explained(search, sample->outcomes, ordered);
        if (share > binary_bar)
            return (ew_leak){EW_TELLS_OUTCOME, .is_certain = share > certain_binary_bar};
    } else {
        ew_rank_entries(search->by_key, sample->count, search->key_ranks);
        const int enough = ordered && sample->count >= EW_FEWEST_TO_SCREEN &&
                           isfinite(search->by_key[sample->count - EW_FEWEST_TO_SCREEN].key);
        const double share = enough ? fmax(share_of_line(sample, search->keys, sample->outcomes),
                                           share_of_line(sample, search->key_ranks, sample->ranks))
                                    : 0;
        if (share > continuous_bar || (share > 0 && is_function_of_keys(search)))
            return (ew_leak){EW_TELLS_OUTCOME, .is_certain = share > certain_continuous_bar ||
                                                             is_function_of_keys(search)};
        if (bands_outcome(search))
            return (ew_leak){EW_BANDS_OUTCOME, .is_certain = 1};
    }
    return (ew_leak){.kind = limits_outcome(search) ? EW_LIMITS_OUTCOME : EW_NO_LEAK};
}

ew_leak ew_test_keys(const ew_leak_search *search, int ordered) {
    ew_sort_entries(search->keys, search->sample->count, search->by_key);
    const ew_leak leak = test_treatment(search, ordered);
    return leak.kind ? leak : test_outcome(search, ordered);
}

static ew_status number_levels(const ew_host *host, const ew_leak_search *search,
                               const ew_column *column) {
    const ew_sample *sample = search->sample;
    ew_groups levels = {sample->rows, .row_count = sample->count};
    EW_TRY(ew_divide_groups(host, column, &levels));
    for (int64_t i = 0; i < sample->count; i++)
        search->keys[i] =
            ew_cell_is_empty(ew_cell(column, sample->rows[i])) ? NAN : (double)levels.of_row[i];
    host->release(host, levels.of_row);
    return EW_OK;
}

/* By its name, or by a level such as "placebo". */
static int describes_treatment(const ew_study *study, const ew_covariate *covariate) {
    const char *name = covariate->column->name, *treatment = study->treatment_columns[0]->name;
    for (int64_t k = 0; k < covariate->levels.count; k++)
        if (ew_has_word(covariate->levels.items[k].name, "placebo|control|untreated|sham"))
            return 1;
    return ew_has_word(
               name, "arm|group|treat|treated|treatment|trt|tx|dose|drug|assigned|control|copy") ||
           ew_has_word(name, treatment) || (strlen(treatment) > 2 && strcasestr(name, treatment));
}

static ew_flaw flaw_of(const ew_study *study, const ew_covariate *covariate, ew_leak leak) {
    const int like_a_dose =
        leak.fixed_arm == 0 && (covariate->content == EW_NUMBERS
                                    ? covariate->profile.missing > 0 || covariate->profile.low == 0
                                    : covariate->levels.missing > 0);
    switch (leak.kind) {
    case EW_TELLS_TREATMENT:
        if (like_a_dose || describes_treatment(study, covariate))
            return (ew_flaw){EW_FOLLOWS, "gives away the treatment, and seems to describe it"};
        return (ew_flaw){
            EW_SUSPECT, "decides the treatment, or gives it away, so no like rows can be compared"};
    case EW_TELLS_OUTCOME:
        return (ew_flaw){leak.is_certain ? EW_FOLLOWS : EW_SUSPECT, "gives away the outcome"};
    case EW_BANDS_OUTCOME:
        return (ew_flaw){EW_FOLLOWS, "gives away the outcome: it is a band cut from it"};
    case EW_LIMITS_OUTCOME:
        return (ew_flaw){
            EW_DOUBTFUL,
            "gives away part of the outcome: at one of its two values, every row has the same one"};
    default:
        return (ew_flaw){0};
    }
}

ew_status ew_find_leaks(const ew_host *host, const ew_leak_search *search, ew_findings *found) {
    for (int64_t k = 0; k < found->count; k++) {
        const ew_covariate *covariate = &found->covariates[k];
        const ew_verdict verdict = found->flaws[k].verdict;
        const int ordered = covariate->content == EW_NUMBERS;
        if ((verdict && verdict < EW_NAMED_LABEL) || covariate->content == EW_MIXED)
            continue;
        if (ordered)
            ew_sample_numbers(search->sample, covariate->column, search->keys);
        else
            EW_TRY(number_levels(host, search, covariate->column));
        const ew_leak leak = ew_test_keys(search, ordered);
        if (leak.kind)
            found->flaws[k] = flaw_of(search->sample->study, covariate, leak);
    }
    return EW_OK;
}

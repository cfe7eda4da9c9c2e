/* There are too many pairs to test each in full. So each first faces some contests between two rows
 * that differ in the target: a combination that leaks picks the same winner nearly every time. */
#include "table/pairs.h"

#include "basics/text.h"
#include "table/names.h"

enum { CONTESTS = 128, MOST_COLUMNS = 600, MOST_TESTS = 300, ROWS_FOR_LINES = 128 };

typedef enum { DIFFERENCE, SUM, RATIO, PRODUCT, FORMS } form;

typedef struct {
    const ew_covariate *covariate;
    ew_flaw *flaw;
    double *numbers;
    float margins[2][CONTESTS]; /* in each contest: of the numbers, and of their logarithms */
    int upsets;                 /* that it has alone */
    double unit_vector[ROWS_FOR_LINES], with_outcome;
} candidate;

typedef struct {
    const ew_host *host;
    const ew_leak_search *search;
    ew_findings *found;
    candidate *candidates;
    int64_t count, tests;
} pair_search;

/* The fewer of the wins and the losses, or CONTESTS if too few are decided to tell. */
static int count_upsets(const float *a, const float *b, float sign) {
    int wins = 0, losses = 0;
    for (int k = 0; k < CONTESTS; k++) {
        const float margin = a[k] + sign * b[k];
        wins += margin > 0;
        losses += margin < 0;
    }
    return wins + losses < CONTESTS / 4
               ? CONTESTS
               : (wins < losses ? wins : losses) * CONTESTS / (wins + losses);
}

static void hold_contests(const pair_search *pairs, const double *target) {
    const int64_t rows = pairs->search->sample->count;
    int64_t winners[CONTESTS] = {0}, losers[CONTESTS] = {0};
    for (int64_t k = 0, a = 0, b = 0; k < CONTESTS; k++) {
        a = (k % 2 ? b + 1 : a + 1 + k / 16) % rows; /* by turns, so that rare rows change too */
        b = (a + 1) % rows;
        for (int64_t tried = 0; tried < rows && target[a] == target[b]; tried++)
            b = (b + 1) % rows;
        winners[k] = target[a] > target[b] ? a : b;
        losers[k] = a + b - winners[k];
        a = b;
    }
    for (candidate *next = pairs->candidates; next < pairs->candidates + pairs->count; next++) {
        const int positive = next->covariate->profile.low > 0;
        for (int k = 0; k < CONTESTS; k++) {
            const double winner = next->numbers[winners[k]], loser = next->numbers[losers[k]];
            next->margins[0][k] = fabs(winner - loser) < 1e37 ? (float)(winner - loser) : NAN;
            next->margins[1][k] = positive ? (float)(log(winner) - log(loser)) : NAN;
        }
        next->upsets = count_upsets(next->margins[0], next->margins[0], 0);
    }
}

/* Above 0 if the first is at least the second in nearly every row and moves with it, as a later
 * date does; below 0 for the reverse. */
static int compare_rows(const pair_search *pairs, const candidate *a, const candidate *b) {
    const int64_t rows = pairs->search->sample->count;
    int64_t above = 0, below = 0;
    for (int64_t i = 0; i < rows; i++) {
        above += a->numbers[i] > b->numbers[i];
        below += a->numbers[i] < b->numbers[i];
    }
    if (ew_correlation(a->numbers, b->numbers, rows) < 0.7)
        return 0;
    return (above > 100 * below) - (below > 100 * above);
}

static ew_excerpt name_of(const candidate *column) {
    return ew_excerpt_of(column->covariate->column->name);
}

/* Whether a flag says only if `date` is filled in, as "died" does of the date of death. */
static int marks_gaps(const pair_search *pairs, const ew_covariate *flag, const candidate *date) {
    const ew_sample *sample = pairs->search->sample;
    double cells[2];
    int seen[2] = {0, 0};
    for (int64_t i = 0; i < sample->count; i++) {
        const int gap = isnan(date->numbers[i]) != 0;
        const double cell = ew_cell(flag->column, sample->rows[i]);
        const double value = isnan(cell) ? (double)-ew_cell_word(cell) - 3 : cell;
        if (seen[gap]++ == 0)
            cells[gap] = value;
        if (cells[gap] != value)
            return 0;
    }
    return seen[0] >= EW_FEWEST_OF_A_KIND && seen[1] >= EW_FEWEST_OF_A_KIND && cells[0] != cells[1];
}

/* Once a start and an end are known, other columns can be placed in time by them. */
static ew_status blame_relatives(const pair_search *pairs, const candidate *end,
                                 const candidate *start) {
    const ew_findings *found = pairs->found;
    for (const candidate *other = pairs->candidates; other < pairs->candidates + pairs->count;
         other++)
        if (!other->flaw->verdict && other != start && compare_rows(pairs, other, start) > 0)
            EW_TRY(ew_set_flaw(other->flaw, EW_FOLLOWS,
                               ew_format(pairs->host, "comes after '%s' in every row, as '%s' does",
                                         name_of(start).text, name_of(end).text)));
    for (int64_t k = 0; k < found->count; k++)
        if ((!found->flaws[k].verdict || found->flaws[k].verdict == EW_DOUBTFUL) &&
            marks_gaps(pairs, &found->covariates[k], end))
            EW_TRY(ew_set_flaw(
                &found->flaws[k], EW_FOLLOWS,
                ew_format(pairs->host,
                          "says whether '%s' is filled in, and that gives away the outcome",
                          name_of(end).text)));
    return EW_OK;
}

/* Only a guess can say which came later, so the reason names both. A treatment that two columns
 * decide may be a rule, unless their combination is fixed in one arm: then one of them records it,
 * most likely the one that differs more between the arms. */
static ew_status blame(const pair_search *pairs, const candidate *a, const candidate *b,
                       ew_leak leak) {
    const ew_sample *sample = pairs->search->sample;
    const int of_treatment = leak.kind == EW_TELLS_TREATMENT, order = compare_rows(pairs, a, b);
    int later = ew_compare_times(a->covariate->column->name, b->covariate->column->name);
    if (!later && of_treatment)
        later = fabs(ew_correlation(a->numbers, sample->usual, sample->count)) >
                        fabs(ew_correlation(b->numbers, sample->usual, sample->count))
                    ? 1
                    : -1;
    later = later ? later : order;
    const candidate *first = later > 0 ? b : a, *second = later > 0 ? a : b;
    if (of_treatment && leak.fixed_arm < 0)
        return ew_set_flaw(
            second->flaw, EW_SUSPECT,
            ew_format(pairs->host,
                      "decides the treatment, or gives it away, together with '%s', so no "
                      "like rows can be compared",
                      name_of(first).text));
    const int sure = later && (of_treatment || leak.is_certain);
    EW_TRY(ew_set_flaw(
        second->flaw, sure ? EW_FOLLOWS : EW_SUSPECT,
        ew_format(pairs->host,
                  "gives away the %s, together with '%s', and %s (if '%s' came later, exclude that "
                  "instead)",
                  of_treatment ? "treatment" : "outcome", name_of(first).text,
                  later ? "seems the later of the two" : "the file cannot show which came first",
                  name_of(first).text)));
    return sure && !of_treatment && order * later > 0 ? blame_relatives(pairs, second, first)
                                                      : EW_OK;
}

static ew_status test_pair(pair_search *pairs, const candidate *a, const candidate *b, int by_logs,
                           double slope) {
    const ew_leak_search *search = pairs->search;
    if (pairs->tests++ >= MOST_TESTS)
        return EW_OK;
    for (int64_t i = 0; i < search->sample->count; i++) {
        const double x = a->numbers[i], y = b->numbers[i];
        search->keys[i] = !by_logs ? x + slope * y : slope < 0 ? x / y : x * y;
    }
    const ew_leak leak = ew_test_keys(search, 1);
    return leak.kind && leak.kind != EW_LIMITS_OUTCOME ? blame(pairs, a, b, leak) : EW_OK;
}

static int is_open(const candidate *column) {
    return !column->flaw->verdict || column->flaw->verdict == EW_DOUBTFUL;
}

static ew_status try_forms(pair_search *pairs, const double *target) {
    hold_contests(pairs, target);
    for (const candidate *a = pairs->candidates; a < pairs->candidates + pairs->count; a++)
        for (const candidate *b = pairs->candidates; b < a; b++)
            for (form how = DIFFERENCE; how < FORMS && is_open(a) && is_open(b); how++) {
                const int by_logs = how >= RATIO;
                const float sign = how == SUM || how == PRODUCT ? 1 : -1;
                const int upsets = count_upsets(a->margins[by_logs], b->margins[by_logs], sign);
                if (upsets <= CONTESTS / 25 && 2 * upsets <= a->upsets && 2 * upsets <= b->upsets)
                    EW_TRY(test_pair(pairs, a, b, by_logs, sign));
            }
    return EW_OK;
}

static double dot(const double *a, const double *b) {
    double sums[4] = {0};
    for (int i = 0; i < ROWS_FOR_LINES; i += 4)
        for (int k = 0; k < 4; k++)
            sums[k] += a[i + k] * b[i + k];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* To a mean of 0 and a length of 1, so that dot products are correlations. Gives the length. */
static double normalise(const double *values, int64_t count, double *vector) {
    double mean = 0, known = 0;
    count = count < ROWS_FOR_LINES ? count : ROWS_FOR_LINES;
    for (int64_t i = 0; i < count; i++)
        mean += isnan(values[i]) ? 0 : (values[i] - mean) / ++known;
    for (int64_t i = 0; i < ROWS_FOR_LINES; i++)
        vector[i] = i >= count || isnan(values[i]) ? 0 : values[i] - mean;
    const double length = sqrt(dot(vector, vector));
    for (int64_t i = 0; i < count && length > 0; i++)
        vector[i] /= length;
    return length;
}

/* An outcome that is an exact sum of two columns in different units. */
static ew_status try_lines(pair_search *pairs) {
    const ew_sample *sample = pairs->search->sample;
    double outcome[ROWS_FOR_LINES], lengths[MOST_COLUMNS];
    normalise(sample->outcomes, sample->count, outcome);
    for (int64_t j = 0; j < pairs->count; j++) {
        candidate *a = &pairs->candidates[j];
        lengths[j] = normalise(a->numbers, sample->count, a->unit_vector);
        a->with_outcome = dot(a->unit_vector, outcome);
        for (int64_t k = 0; k < j; k++) {
            const candidate *b = &pairs->candidates[k];
            const double between = dot(a->unit_vector, b->unit_vector),
                         spread = 1 - between * between;
            const double slope_a = a->with_outcome - between * b->with_outcome;
            const double slope_b = b->with_outcome - between * a->with_outcome;
            if (is_open(a) && is_open(b) && spread > 1e-9 &&
                slope_a * a->with_outcome + slope_b * b->with_outcome > 0.9999 * spread)
                EW_TRY(test_pair(pairs, a, b, 0, slope_b / lengths[k] / (slope_a / lengths[j])));
        }
    }
    return EW_OK;
}

ew_status ew_find_leaking_pairs(const ew_host *host, const ew_leak_search *search,
                                ew_findings *found) {
    const ew_sample *sample = search->sample;
    const int64_t room = found->count < MOST_COLUMNS ? found->count : MOST_COLUMNS;
    pair_search pairs = {host, search, found, .candidates = EW_NEW(host, candidate, room)};
    double *numbers = EW_NEW(host, double, room * sample->count);
    if (!pairs.candidates || !numbers)
        return EW_FAILED;
    for (int64_t k = 0; k < found->count && pairs.count < room; k++) {
        if (found->covariates[k].content != EW_NUMBERS || found->flaws[k].verdict)
            continue;
        candidate *next = &pairs.candidates[pairs.count];
        *next = (candidate){&found->covariates[k], &found->flaws[k],
                            .numbers = numbers + pairs.count++ * sample->count};
        ew_sample_numbers(sample, found->columns[k], next->numbers);
    }
    EW_TRY(try_forms(&pairs, sample->outcomes));
    if (sample->study->schema->outcome_kind == EW_OUTCOME_CONTINUOUS)
        EW_TRY(try_lines(&pairs));
    pairs.tests = 0;
    EW_TRY(try_forms(&pairs, sample->usual));
    host->release(host, numbers);
    host->release(host, pairs.candidates);
    return EW_OK;
}

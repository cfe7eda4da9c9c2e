/* There are too many pairs to test each in full. So a prefilter first sets each against some
 * a prefilter on pairs of rows that differ in the target: a combination that leaks picks the same
 * winner nearly every time. */
#include "pairs.h"

#include "../names.h"

enum { ROW_PAIRS = 128, MOST_COLUMNS = 600, MOST_TESTS = 300, ROWS_FOR_LINES = 128 };

typedef enum { DIFFERENCE, SUM, RATIO, PRODUCT, FORMS } form;

typedef struct {
    suspect *own;
    bool is_positive, is_blamed;
    double *numbers;
    float margins[2][ROW_PAIRS]; /* in each pair of rows: of the numbers, and of their logarithms */
    int upsets;                  /* that it has alone */
    double unit_vector[ROWS_FOR_LINES], with_outcome;
} candidate;

typedef struct {
    const ew_host *host;
    const leak_search *search;
    candidate *candidates;
    int64_t count, tests;
} pair_search;

/* The fewer of the wins and the losses, or ROW_PAIRS if too few are decided to tell. */
static int count_upsets(const float *a, const float *b, float sign) {
    int wins = 0, losses = 0;
    for (int k = 0; k < ROW_PAIRS; k++) {
        const float margin = a[k] + sign * b[k];
        wins += margin > 0;
        losses += margin < 0;
    }
    return wins + losses < ROW_PAIRS / 4
               ? ROW_PAIRS
               : (wins < losses ? wins : losses) * ROW_PAIRS / (wins + losses);
}

static void prefilter(const pair_search *pairs, const double *target) {
    const int64_t rows = pairs->search->rows->count;
    int64_t winners[ROW_PAIRS] = {0}, losers[ROW_PAIRS] = {0};
    for (int64_t k = 0, a = 0, b = 0; k < ROW_PAIRS; k++) {
        a = (k % 2 ? b + 1 : a + 1 + k / 16) % rows; /* by turns, so that rare rows change too */
        b = (a + 1) % rows;
        for (int64_t tried = 0; tried < rows && target[a] == target[b]; tried++)
            b = (b + 1) % rows;
        winners[k] = target[a] > target[b] ? a : b;
        losers[k] = a + b - winners[k];
        a = b;
    }
    for (candidate *next = pairs->candidates; next < pairs->candidates + pairs->count; next++) {
        for (int k = 0; k < ROW_PAIRS; k++) {
            const double winner = next->numbers[winners[k]], loser = next->numbers[losers[k]];
            next->margins[0][k] = fabs(winner - loser) < 1e37 ? (float)(winner - loser) : NAN;
            next->margins[1][k] = next->is_positive ? (float)(log(winner) - log(loser)) : NAN;
        }
        next->upsets = count_upsets(next->margins[0], next->margins[0], 0);
    }
}

/* Above 0 if the first is at least the second in nearly every row and moves with it, as a later
 * date does; below 0 for the reverse. */
static int compare_rows(const pair_search *pairs, const candidate *a, const candidate *b) {
    const int64_t rows = pairs->search->rows->count;
    if (correlation(a->numbers, b->numbers, rows) < 0.7)
        return 0;
    int64_t above = 0, below = 0;
    for (int64_t i = 0; i < rows; i++) {
        above += a->numbers[i] > b->numbers[i];
        below += a->numbers[i] < b->numbers[i];
    }
    return (above > 100 * below) - (below > 100 * above);
}

static ew_status suspect_of(candidate *column, const char *sign) {
    column->is_blamed = true;
    column->own->sign = column->own->is_settled ? NULL : sign;
    return sign ? EW_OK : EW_FAILED;
}

/* Once a start and an end are known, other columns can be placed in time by them. */
static ew_status blame_later_ones(const pair_search *pairs, const candidate *end,
                                  const candidate *start) {
    for (candidate *other = pairs->candidates; other < pairs->candidates + pairs->count; other++)
        if (!other->is_blamed && other != start && compare_rows(pairs, other, start) > 0)
            EW_TRY(suspect_of(other,
                              ew_format(pairs->host, "comes after '%s' in every row, as '%s' does",
                                        start->own->column->name, end->own->column->name)));
    return EW_OK;
}

/* The question is about the one that seems later: by its name, by being the larger in every row, or
 * by differing more between the arms. Without a sign, it is about both. */
static ew_status blame(const pair_search *pairs, candidate *a, candidate *b, leak_kind kind) {
    const sample *rows = pairs->search->rows;
    const bool of_treatment = kind == TELLS_TREATMENT;
    const int order = compare_rows(pairs, a, b);
    int later = b->own->is_settled - a->own->is_settled;
    later = later ? later : compare_times(a->own->column->name, b->own->column->name);
    if (!later && of_treatment)
        later = fabs(correlation(a->numbers, rows->treatments, rows->count)) >
                        fabs(correlation(b->numbers, rows->treatments, rows->count))
                    ? 1
                    : -1;
    later = later ? later : order;
    candidate *const both[] = {later > 0 ? a : b, later > 0 ? b : a};
    for (int k = 0; k < (later ? 1 : 2); k++)
        EW_TRY(suspect_of(both[k], ew_format(pairs->host, "gives away the %s, together with '%s'",
                                             of_treatment ? "treatment" : "outcome",
                                             both[!k]->own->column->name)));
    return !of_treatment && order * later > 0 ? blame_later_ones(pairs, both[0], both[1]) : EW_OK;
}

static ew_status test_pair(pair_search *pairs, candidate *a, candidate *b, int by_logs,
                           double slope) {
    const leak_search *search = pairs->search;
    if (pairs->tests++ >= MOST_TESTS)
        return EW_OK;
    for (int64_t i = 0; i < search->rows->count; i++) {
        const double x = a->numbers[i], y = b->numbers[i];
        search->keys[i] = !by_logs ? x + slope * y : slope < 0 ? x / y : x * y;
    }
    const leak_kind kind = test_keys(search, true);
    return kind && kind != LIMITS_OUTCOME ? blame(pairs, a, b, kind) : EW_OK;
}

static bool is_open(const candidate *a, const candidate *b) {
    return !a->is_blamed && !b->is_blamed && !(a->own->is_settled && b->own->is_settled);
}

static ew_status try_forms(pair_search *pairs, const double *target) {
    prefilter(pairs, target);
    for (candidate *a = pairs->candidates; a < pairs->candidates + pairs->count; a++)
        for (candidate *b = pairs->candidates; b < a; b++)
            for (form how = DIFFERENCE; how < FORMS && is_open(a, b); how++) {
                const int by_logs = how >= RATIO;
                const float sign = how == SUM || how == PRODUCT ? 1 : -1;
                const int upsets = count_upsets(a->margins[by_logs], b->margins[by_logs], sign);
                if (upsets <= ROW_PAIRS / 25 && 2 * upsets <= a->upsets && 2 * upsets <= b->upsets)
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
    const sample *rows = pairs->search->rows;
    double outcome[ROWS_FOR_LINES], lengths[MOST_COLUMNS];
    normalise(rows->outcomes, rows->count, outcome);
    for (int64_t j = 0; j < pairs->count; j++) {
        candidate *a = &pairs->candidates[j];
        lengths[j] = normalise(a->numbers, rows->count, a->unit_vector);
        a->with_outcome = dot(a->unit_vector, outcome);
        for (int64_t k = 0; k < j; k++) {
            candidate *b = &pairs->candidates[k];
            const double between = dot(a->unit_vector, b->unit_vector),
                         spread = 1 - between * between;
            const double slope_a = a->with_outcome - between * b->with_outcome;
            const double slope_b = b->with_outcome - between * a->with_outcome;
            if (is_open(a, b) && spread > 1e-9 &&
                slope_a * a->with_outcome + slope_b * b->with_outcome > 0.9999 * spread)
                EW_TRY(test_pair(pairs, a, b, 0, slope_b / lengths[k] / (slope_a / lengths[j])));
        }
    }
    return EW_OK;
}

ew_status find_leaking_pairs(const ew_host *host, const leak_search *search, suspect *all) {
    const sample *rows = search->rows;
    const int64_t width = rows->sheet->column_count,
                  room = width < MOST_COLUMNS ? width : MOST_COLUMNS;
    pair_search pairs = {host, search, .candidates = EW_NEW(host, candidate, room)};
    double *numbers = EW_NEW(host, double, room * rows->count);
    if (!pairs.candidates || !numbers)
        return EW_FAILED;
    for (suspect *one = all; one < all + width && pairs.count < room; one++) {
        if (!is_covariate(one->column) || one->column->kind == EW_VALUES_LABELS || one->leaks_alone)
            continue;
        candidate *next = &pairs.candidates[pairs.count];
        *next = (candidate){one, true, .numbers = numbers + pairs.count++ * rows->count};
        read_column(rows, one->column, next->numbers);
        for (int64_t i = 0; i < rows->count; i++)
            next->is_positive &= !(next->numbers[i] <= 0);
    }
    EW_TRY(try_forms(&pairs, rows->outcomes));
    if (rows->sheet->rows->schema->outcome_kind == EW_OUTCOME_CONTINUOUS)
        EW_TRY(try_lines(&pairs));
    pairs.tests = 0;
    EW_TRY(try_forms(&pairs, rows->treatments));
    host->release(host, numbers);
    host->release(host, pairs.candidates);
    return EW_OK;
}

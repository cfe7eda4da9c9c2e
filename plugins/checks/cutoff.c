/* A score at which take-up jumps. Rows on its two sides are then alike even in what is hidden, so
 * the jump in the outcome is a second estimate, and one that needs fewer assumptions. */
#include "design.h"
#include "names.h"

#include <stdio.h>

enum { FEWEST_ON_A_SIDE = 25, FEWEST_VALUES_ON_A_SIDE = 4, VALUES_PAST_CHANCE = 16 };

static const double LEAST_JUMP = 0.25, OBEYED_JUMP = 0.9, SHARP_JUMP = 0.97, JUMP_Z = 5,
                    DISAGREEMENT_Z = 3, LIKELIHOOD_SLACK = 6;

/* The rows from `first` to before `end`, in the score's order. Those from `cut` are above. */
typedef struct {
    const entry *sorted;
    int64_t first, cut, end;
} window;

/* The place where the treatment differs most between the tenths of the rows on either side. */
static window find_cut(const sample *rows, const entry *sorted, double *sums) {
    int64_t first = 0;
    while (first < rows->count && isinf(sorted[first].key))
        first++;
    for (int64_t i = first; i < rows->count; i++)
        sums[i + 1] = (i > first ? sums[i] : 0) + rows->treatments[sorted[i].index];
    sums[first] = 0;
    const int64_t count = rows->count - first,
                  reach = (int64_t)fmax(count / 10.0, FEWEST_ON_A_SIDE);
    int64_t best = 0;
    double largest = 0;
    for (int64_t cut = first + reach; cut + reach <= rows->count; cut++) {
        const double jump = fabs(sums[cut + reach] - 2 * sums[cut] + sums[cut - reach]);
        if (jump > largest && sorted[cut].key > sorted[cut - 1].key)
            largest = jump, best = cut;
    }
    if (largest < LEAST_JUMP * reach)
        return (window){0};
    return (window){sorted, (int64_t)fmax(best - 2.5 * reach, first), best,
                    (int64_t)fmin(best + 2.5 * reach, rows->count)};
}

static int64_t count_values(const entry *from, const entry *end) {
    int64_t count = 1;
    while (++from < end)
        count += from->key > from[-1].key;
    return count;
}

typedef struct {
    double size, standard_error;
} jump;

/* Rows of one score may be a cluster, and err together. Gives what that adds to the variance of a
 * line's height at `edge`, where the scores have this mean and sum of squares about it. */
static double shared_variance(const entry *from, const entry *end, const double *residuals,
                              double edge, double mean, double squares) {
    double shared = 0, sum = 0;
    for (const entry *one = from; one < end; one++) {
        const double pull = residuals[one->index] * (1.0 / (double)(end - from) +
                                                     (edge - mean) * (one->key - mean) / squares);
        sum = one > from && one->key == one[-1].key ? sum : 0;
        shared += 2 * sum * pull;
        sum += pull;
    }
    const double values = (double)count_values(from, end);
    return fmax(shared, 0) * values / (values - 2);
}

/* Fits a line on each side, and leaves its residuals. */
static jump jump_in(window near, const double *values, double *residuals) {
    const double cutoff = (near.sorted[near.cut - 1].key + near.sorted[near.cut].key) / 2;
    jump found = {0};
    for (int side = 0; side < 2; side++) {
        const entry *from = near.sorted + (side ? near.cut : near.first),
                    *end = near.sorted + (side ? near.end : near.cut);
        const double count = (double)(end - from);
        double x = 0, y = 0, xx = 0, xy = 0, squares = 0;
        for (const entry *one = from; one < end; one++)
            x += (one->key - cutoff) / count, y += values[one->index] / count;
        for (const entry *one = from; one < end; one++)
            xx += pow(one->key - cutoff - x, 2), xy += (one->key - cutoff - x) * values[one->index];
        for (const entry *one = from; one < end; one++) {
            residuals[one->index] = values[one->index] - y - xy / xx * (one->key - cutoff - x);
            squares += pow(residuals[one->index], 2) / (count - 2);
        }
        found.size += (side ? 1 : -1) * (y - xy / xx * x);
        const double variance = squares * (1 / count + x * x / xx) +
                                shared_variance(from, end, residuals, cutoff, cutoff + x, xx);
        found.standard_error = hypot(found.standard_error, sqrt(variance));
    }
    return found;
}

/* Without hidden confounders, the outcome jumps by the effect times the jump in take-up. A step
 * among other causes of the treatment, as strong as itself, is no rule of eligibility. */
static ew_status estimates_disagree(const ew_host *host, const sample *rows,
                                    const ew_sheet_column *score, window near, bool *disagree) {
    const int64_t count = rows->count;
    double *treatments = EW_NEW(host, double, 4 * count), *outcomes = treatments + count;
    double *of_treatment = outcomes + count, *of_outcome = of_treatment + count;
    design terms;
    EW_TRY(treatments ? design_of(host, rows, score, &terms) : EW_FAILED);
    EW_TRY(residuals_of(host, &terms, terms.leading, NULL, rows->treatments, treatments));
    EW_TRY(residuals_of(host, &terms, terms.leading, NULL, rows->outcomes, outcomes));
    host->release(host, terms.cells);
    const jump take_up = jump_in(near, treatments, of_treatment);
    jump_in(near, outcomes, of_outcome);
    const double effect = sum_of_products(of_treatment, of_outcome, count) /
                          sum_of_products(of_treatment, of_treatment, count);
    for (int64_t i = 0; i < count; i++)
        outcomes[i] -= effect * treatments[i];
    const jump excess = jump_in(near, outcomes, of_outcome);
    const double by_others = 1 - pow(correlation(treatments, rows->treatments, count), 2);
    *disagree = fabs(excess.size) > DISAGREEMENT_Z * excess.standard_error &&
                by_others < take_up.size * take_up.size / 2;
    return EW_OK;
}

static double share_treated(const entry *from, const entry *end, const double *treatments) {
    double sum = 0;
    for (const entry *one = from; one < end; one++)
        sum += treatments[one->index];
    return fmin(fmax(sum / (double)(end - from), 1e-4), 1 - 1e-4);
}

/* The roundest of the cutoffs that explain the treatment nearly as well as the best. Under a sharp
 * rule, those all part the rows alike. */
static double roundest_cutoff(window near, const double *treatments) {
    const entry *from = near.sorted + near.first, *end = near.sorted + near.end;
    const double below = share_treated(from, near.sorted + near.cut, treatments);
    const double above = share_treated(near.sorted + near.cut, end, treatments);
    const double gains[] = {log((1 - below) / (1 - above)), log(below / above)};
    double best = -INFINITY, low = INFINITY, high = -INFINITY;
    for (int pass = 0; pass < 2; pass++) {
        double likelihood = 0;
        for (const entry *one = from; one + 1 < end; one++) {
            likelihood += gains[treatments[one->index] > 0];
            if (one[0].key == one[1].key)
                continue;
            best = fmax(best, likelihood);
            if (pass > 0 && likelihood > best - LIKELIHOOD_SLACK)
                low = fmin(low, one[0].key), high = one[1].key;
        }
    }
    const double slack = 1e-6 * (high - low);
    for (int power = (int)ceil(log10(high - low)) + 1; pow(10, power) > slack; power--) {
        const double step = pow(10, power);
        const double rounded = floor(((low + high) / 2 + slack) / step + 0.5) * step;
        if (rounded > low + slack && rounded <= high + slack)
            return rounded;
    }
    return high;
}

/* Where most scores have one arm, they may be a few clusters that fall in line by chance. A rule
 * then shows only if nearly all rows obey it. */
static bool may_be_chance(const sample *rows, window near) {
    const entry *from = near.sorted + near.first, *end = near.sorted + near.end;
    double squares = 0, mixed = 0;
    for (const entry *one = from, *next = from; one < end; one = next) {
        bool differs = false;
        for (; next < end && next->key == one->key; next++)
            differs |= rows->treatments[next->index] != rows->treatments[one->index];
        squares += pow((double)(next - one), 2);
        mixed += differs;
    }
    const entry *first = near.sorted, *cut = first + near.cut;
    while (isinf(first->key))
        first++;
    return 4 * mixed < (double)count_values(from, end) &&
           pow((double)(end - from), 2) < VALUES_PAST_CHANCE * squares &&
           fabs(share_treated(first, cut, rows->treatments) -
                share_treated(cut, near.sorted + rows->count, rows->treatments)) < OBEYED_JUMP;
}

static ew_status check_score(const ew_host *host, const ew_inspection *inspection,
                             const sample *rows, const ew_sheet_column *score, double *values,
                             entry *sorted) {
    read_column(rows, score, values);
    sort_entries(values, rows->count, sorted);
    const window near = find_cut(rows, sorted, values);
    if (!near.sorted ||
        count_values(sorted + near.first, sorted + near.cut) < FEWEST_VALUES_ON_A_SIDE ||
        count_values(sorted + near.cut, sorted + near.end) < FEWEST_VALUES_ON_A_SIDE)
        return EW_OK;
    const jump take_up = jump_in(near, rows->treatments, values);
    bool matters = fabs(take_up.size) > SHARP_JUMP;
    if (fabs(take_up.size) < fmax(LEAST_JUMP, JUMP_Z * take_up.standard_error) ||
        may_be_chance(rows, near))
        return EW_OK;
    if (!matters)
        EW_TRY(estimates_disagree(host, rows, score, near, &matters));
    if (!matters)
        return EW_OK;
    char cutoff[32];
    snprintf(cutoff, sizeof cutoff, "%.10g", roundest_cutoff(near, rows->treatments));
    return ask_about(
        inspection, score->name, 0,
        ew_format(host,
                  "The share treated jumps by %.0f points where '%s' is about %s. Is that the "
                  "cutoff of a rule?",
                  100 * fmin(fabs(take_up.size), 1), score->name, cutoff),
        "it is not",
        (ew_interpretation){"it is, which calls for regression discontinuity",
                            .flags = FLAGS(host, "running", score->name, "cutoff", cutoff)});
}

/* The treatment often changes with the shift, whose hour is no score. */
static bool holds_times_of_day(const ew_sheet_column *column) {
    const char *first = column->text(column, 0);
    return first && strchr(first, ':');
}

static ew_status find_cutoffs(const ew_host *host, const ew_inspection *inspection) {
    const ew_sheet *sheet = inspection->sheet;
    sample rows;
    if (!has_two_arms(sheet) || sheet->propensity || instrument_at(sheet, 0))
        return EW_OK;
    EW_TRY(draw_stretches(host, sheet, &rows));
    double *values = EW_NEW(host, double, rows.count + 1);
    entry *sorted = EW_NEW(host, entry, rows.count);
    if (!values || !sorted)
        return EW_FAILED;
    FOR_COLUMNS (column, sheet)
        if (is_covariate(column) && has_no_role(column) && column->kind == EW_VALUES_NUMBERS &&
            !(column->uses & EW_USE_CONFIRMED) && !names_a_unit(column->name) &&
            !holds_times_of_day(column))
            EW_TRY(check_score(host, inspection, &rows, column, values, sorted));
    return EW_OK;
}

CHECK_PLUGIN("cutoff", find_cutoffs,
             "Asks whether a score's cutoff decides who is offered treatment")

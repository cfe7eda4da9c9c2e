/* Each round scans for new terms, moves the knots of the old ones, and drops those that no longer
 * pay. A scan only proposes: every change is judged by refitting all the coefficients. */
#include "search.h"

#include "scan.h"
#include "squares.h"

#include <cblas.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PARENTS = 40, MOST_SCANNED = 100, MOST_TRIED = 30, FEWEST_ADDED = 3 };

/* The costs of a term and of a knot, in units of deviance. A factor adds the log of the width. */
static const double TERM_COST = 2, KNOT_COST = 3;

static const double LEAST_GAIN = 0.01;

typedef struct {
    term term;
    double gain; /* in deviance, less its cost */
} candidate;

typedef struct {
    const column_table *data;
    double penalty, factor_cost, rows;
    int64_t fixed;
    term *terms;
    least_squares fit; /* of the terms' values */
    double cost, criterion;
    float *parent_values, *partial_residuals;
    support parent;
    ew_coarse coarse;
    ew_moments *histogram;
    float *gains;
    ew_ranked *prospects; /* each index is a parent times the width, plus a column */
    term *parents;
    candidate *candidates;
    ew_random random;
} search;

static double cost_of(const search *work, const term *own) {
    double cost = TERM_COST;
    for (const factor *part = own->factors; part < own->factors + own->count; part++) {
        const bool has_choice = part->kind != LINE && work->data->cuts->counts[part->column] > 1;
        cost += work->factor_cost + (has_choice ? KNOT_COST : 0);
    }
    return work->penalty * cost;
}

static double unexplained(const search *work, double squares) {
    return fmax(squares, 1e-5 * work->rows);
}

/* The cost grows as the terms use up the rows, as in the corrected AIC. */
static double criterion_of(const search *work, double squares, int64_t count, double cost) {
    return work->rows * log(unexplained(work, squares)) +
           cost * work->rows / fmax(work->rows - 2 * (double)count, 1);
}

static void try_term(search *work, const term *tried) {
    term_values(work->data, tried, column_at(&work->fit, work->fit.count));
    put_on_trial(&work->fit);
}

static void swap_with_last(search *work, int64_t slot) {
    const int64_t last = work->fit.count - 1;
    const term own = work->terms[slot];
    work->terms[slot] = work->terms[last];
    work->terms[last] = own;
    if (slot != last)
        swap_columns(&work->fit, slot, last);
}

static void drop_term(search *work, int64_t slot) {
    work->cost -= cost_of(work, &work->terms[slot]);
    swap_with_last(work, slot);
    drop_last(&work->fit);
}

/* Takes the best of `count` terms, if it lowers the criterion. It joins the others if `may_join`
 * and that helps, and otherwise replaces the one in `slot`, unless that is -1. */
static bool take_best(search *work, const term *options, int64_t count, bool may_join,
                      int64_t slot) {
    least_squares *fit = &work->fit;
    const double refund = slot >= 0 ? cost_of(work, &work->terms[slot]) : 0;
    struct {
        int64_t option;
        double criterion;
    } best[2] = {{-1, work->criterion}, {-1, work->criterion}};
    for (int64_t k = 0; k < count; k++) {
        try_term(work, &options[k]);
        const double cost = work->cost + cost_of(work, &options[k]);
        for (int replaces = !may_join; replaces <= (slot >= 0); replaces++) {
            const double criterion =
                criterion_of(work, squares_with_trial(fit, replaces ? slot : -1),
                             fit->count + !replaces, cost - replaces * refund);
            if (criterion < best[replaces].criterion - LEAST_GAIN)
                best[replaces].option = k, best[replaces].criterion = criterion;
        }
    }
    const int replaces = best[0].option < 0;
    const int64_t chosen = best[replaces].option;
    if (chosen < 0)
        return false;
    if (replaces)
        drop_term(work, slot);
    try_term(work, &options[chosen]);
    work->terms[fit->count] = options[chosen];
    work->cost += cost_of(work, &options[chosen]);
    work->criterion = best[replaces].criterion;
    keep_trial(fit);
    if (replaces)
        swap_with_last(work, slot);
    return true;
}

static term times(term parent, factor last) {
    parent.factors[parent.count++] = last;
    return parent;
}

static term without(term own, int32_t place) {
    own.factors[place] = own.factors[--own.count];
    own.factors[own.count] = (factor){0};
    return own;
}

/* A scan cannot tell a last factor from its mirror image. Gives how many terms it wrote. */
static int64_t with_mirror_image(term own, term *both) {
    both[0] = own;
    if (own.factors[own.count - 1].kind++ == LINE)
        return 1;
    both[1] = own;
    return 2;
}

static int64_t find_term(const term *terms, int64_t count, const term *wanted) {
    for (int64_t k = 0; k < count; k++)
        if (terms[k].count == wanted->count &&
            memcmp(terms[k].factors, wanted->factors, wanted->count * sizeof(factor)) == 0)
            return k;
    return -1;
}

static void add_parent(const search *work, term parent, int64_t *count) {
    if (parent.count < MOST_FACTORS && find_term(work->parents, *count, &parent) < 0)
        work->parents[(*count)++] = parent;
}

/* The terms, each without one factor, and each column alone, for a product that has no main
 * effects. Of too many, a sample that starts with the intercept and the first arm. */
static int64_t list_parents(search *work) {
    const ew_cuts *cuts = work->data->cuts;
    int64_t count = 0;
    for (const term *own = work->terms; own < work->terms + work->fit.count; own++) {
        add_parent(work, *own, &count);
        for (int32_t place = 0; place < own->count; place++)
            add_parent(work, without(*own, place), &count);
    }
    for (int64_t k = 0, first = ew_random_below(&work->random, cuts->width), added = 0;
         k < cuts->width && added < MOST_PARENTS / 2; k++) {
        const int32_t column = (int32_t)((first + k) % cuts->width);
        if (cuts->counts[column] > 1)
            add_parent(work, (term){1, {{column, LINE, 0}}}, &count), added++;
    }
    for (int64_t k = 2; count > MOST_PARENTS && k < MOST_PARENTS; k++) {
        term *other = &work->parents[k + ew_random_below(&work->random, count - k)];
        const term chosen = *other;
        *other = work->parents[k];
        work->parents[k] = chosen;
    }
    return count < MOST_PARENTS ? count : MOST_PARENTS;
}

/* Keeps the best MOST_TRIED, in order. */
static void shortlist(const search *work, candidate next, int64_t *count) {
    int64_t place = *count;
    *count += *count < MOST_TRIED;
    for (; place > 0 && work->candidates[place - 1].gain < next.gain; place--)
        work->candidates[place] = work->candidates[place - 1];
    work->candidates[place] = next;
}

static void take_parent(search *work, const term *parent, const float *residuals) {
    term_values(work->data, parent, work->parent_values);
    find_support(work->parent_values, residuals, work->data->count, &work->parent);
}

static double in_deviance(const search *work, double gain) {
    return gain * work->rows / unexplained(work, work->fit.squares);
}

/* What a child of a chosen term need not pay, since it may take that term's place. */
static double paid_for(const search *work, const term *parent) {
    return find_term(work->terms, work->fit.count, parent) >= work->fixed ? cost_of(work, parent)
                                                                          : 0;
}

static int by_index(const void *a, const void *b) {
    return (int)(((const ew_ranked *)a)->index - ((const ew_ranked *)b)->index);
}

/* A step at a coarse knot has most of what any factor of its column could gain, and one pass finds
 * it for all columns. Lists the parents and columns that promise most, by parent. */
static int64_t list_prospects(search *work, int64_t parents) {
    const ew_leaf_rule rule = {(float)RIDGE, FEWEST_ROWS};
    const int64_t width = work->data->cuts->width;
    int64_t count = 0;
    for (int64_t p = 0; p < parents; p++) {
        const double owed = cost_of(work, &work->parents[p]) - paid_for(work, &work->parents[p]);
        take_parent(work, &work->parents[p], work->fit.residuals);
        ew_histogram_fill(&work->coarse, work->parent.set, work->histogram);
        ew_histogram_gains(&work->coarse, work->histogram, work->parent.total, rule, work->gains);
        for (int64_t k = 0; k < work->coarse.width; k++) {
            const double gain = in_deviance(work, work->gains[k]);
            const double knot = k < work->coarse.graded ? work->penalty * KNOT_COST : 0;
            if (gain > TERM_COST)
                work->prospects[count++] =
                    (ew_ranked){2 * gain - owed - knot, p * width + work->coarse.columns[k]};
        }
    }
    ew_sort_ranked(work->prospects, count);
    count = count < MOST_SCANNED ? count : MOST_SCANNED;
    qsort(work->prospects, count, sizeof *work->prospects, by_index);
    return count;
}

static int64_t list_candidates(search *work) {
    const int64_t width = work->data->cuts->width;
    int64_t count = 0;
    for (int64_t k = 0, end = list_prospects(work, list_parents(work)); k < end; k++) {
        const int64_t index = work->prospects[k].index;
        const term *parent = &work->parents[index / width];
        if (k == 0 || index / width != work->prospects[k - 1].index / width)
            take_parent(work, parent, work->fit.residuals);
        proposal best[PROPOSAL_COUNT];
        scan_column(work->data, &work->parent, (int32_t)(index % width), best);
        for (const proposal *one = best; one < best + PROPOSAL_COUNT; one++) {
            const term child = times(*parent, one->factor);
            const double gain = in_deviance(work, one->gain);
            /* A scan understates the gain of a term that is like those already chosen. */
            const double worth = 2 * gain + paid_for(work, parent) - cost_of(work, &child);
            if (gain > TERM_COST)
                shortlist(work, (candidate){child, worth}, &count);
        }
    }
    return count;
}

static void add_terms(search *work, int64_t most) {
    const int64_t count = list_candidates(work);
    for (int64_t k = 0; k < count && most > 0 && work->fit.count + 1 < work->fit.capacity; k++) {
        /* A child may take its parent's place, and then pays only for its new factor. */
        const term child = work->candidates[k].term, parent = without(child, child.count - 1);
        const int64_t slot = find_term(work->terms, work->fit.count, &parent);
        term both[2];
        const int64_t options = with_mirror_image(child, both);
        most -= take_best(work, both, options, true, slot >= work->fixed ? slot : -1);
    }
}

/* Tries the term without one factor, and with the best others of that factor's column. */
static void revise_factor(search *work, int64_t slot, int32_t place) {
    const int rows = (int)work->data->count;
    const factor old = work->terms[slot].factors[place];
    const term parent = without(work->terms[slot], place);
    float *residuals = work->partial_residuals;
    memcpy(residuals, work->fit.residuals, rows * sizeof *residuals);
    cblas_saxpy(rows, (float)work->fit.coefficients[slot], column_at(&work->fit, slot), 1,
                residuals, 1);
    take_parent(work, &parent, residuals);
    proposal best[PROPOSAL_COUNT];
    scan_column(work->data, &work->parent, old.column, best);
    term options[1 + 2 * PROPOSAL_COUNT] = {parent};
    int64_t count = parent.count > 0;
    for (int k = 0; k < PROPOSAL_COUNT; k++)
        if (best[k].gain > 0)
            count += with_mirror_image(times(parent, best[k].factor), options + count);
    take_best(work, options, count, false, slot);
}

static void drop_terms(search *work) {
    for (;;) {
        int64_t worst = -1;
        for (int64_t slot = work->fixed; slot < work->fit.count; slot++) {
            const double criterion =
                criterion_of(work, squares_without(&work->fit, slot), work->fit.count - 1,
                             work->cost - cost_of(work, &work->terms[slot]));
            if (criterion < work->criterion)
                worst = slot, work->criterion = criterion;
        }
        if (worst < 0)
            return;
        drop_term(work, worst);
    }
}

static ew_status allocate(const ew_host *host, search *work) {
    const column_table *data = work->data;
    const int64_t rows = data->count, capacity = work->fixed + MOST_CHOSEN + 1;
    EW_TRY(squares_new(host, rows, capacity, &work->fit));
    EW_TRY(support_new(host, rows, &work->parent));
    EW_TRY(ew_coarse_new(host, data->bins, data->cuts, NULL, data->cuts->width, &work->coarse));
    work->parent_values = EW_NEW(host, float, 2 * rows + work->coarse.width);
    work->parents = EW_NEW(host, term, capacity * (1 + MOST_FACTORS) + MOST_PARENTS);
    work->candidates = EW_NEW(host, candidate, MOST_TRIED + 1);
    work->histogram = EW_NEW(host, ew_moments, work->coarse.size);
    work->prospects = EW_NEW(host, ew_ranked, (MOST_PARENTS * work->coarse.width));
    if (!work->parent_values || !work->parents || !work->candidates || !work->histogram ||
        !work->prospects)
        return EW_FAILED;
    work->partial_residuals = work->parent_values + rows;
    work->gains = work->partial_residuals + rows;
    return EW_OK;
}

static void fit_fixed_terms(search *work) {
    const column_table *data = work->data;
    for (int64_t i = 0; i < data->count; i++) {
        const double outcome = data->roots[i] * data->outcomes[i];
        work->fit.residuals[i] = (float)outcome;
        work->fit.squares += outcome * outcome;
        work->rows += (double)data->roots[i] * data->roots[i];
    }
    for (int64_t slot = 0; slot < work->fixed; slot++) {
        try_term(work, &work->terms[slot]);
        keep_trial(&work->fit);
    }
    work->criterion = criterion_of(work, work->fit.squares, work->fixed, 0);
}

ew_status search_terms(const ew_host *host, const column_table *data,
                       const search_settings *settings, uint64_t seed, term *terms,
                       int64_t *count) {
    search work = {.data = data,
                   .penalty = settings->penalty,
                   .fixed = *count,
                   .factor_cost = log((double)data->cuts->width),
                   .terms = terms,
                   .random = ew_random_from(seed)};
    EW_TRY(allocate(host, &work));
    fit_fixed_terms(&work);
    for (int64_t round = 0; round < settings->rounds && data->cuts->width > 0; round++) {
        const double before = work.criterion;
        add_terms(&work, FEWEST_ADDED + round);
        if (!(work.criterion < before))
            break;
        for (int64_t slot = work.fixed; slot < work.fit.count; slot++)
            for (int32_t place = terms[slot].count - 1; place >= 0; place--)
                if (place < terms[slot].count)
                    revise_factor(&work, slot, place);
        drop_terms(&work);
        EW_TRY(host->progress(host, (round + 1.0) / settings->rounds));
    }
    *count = work.fit.count;
    squares_release(host, &work.fit);
    host->release(host, work.prospects);
    ew_coarse_release(host, &work.coarse);
    return EW_OK;
}

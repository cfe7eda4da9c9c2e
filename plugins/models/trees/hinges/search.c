/* Each round scans for new terms, moves the knots of the old ones, and drops those that no longer
 * pay. A scan only proposes: every change is judged by refitting all the coefficients. */
#include "search.h"

#include "chosen.h"
#include "scan.h"

#include <cblas.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PARENTS = 40, MOST_SCANNED = 100, MOST_TRIED = 30, FEWEST_ADDED = 3 };

typedef struct {
    term term;
    double gain; /* in deviance, less its cost */
} candidate;

typedef struct {
    const column_table *data;
    chosen_terms chosen;
    int64_t open; /* the columns that new factors may be of, from the first */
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

/* A scan cannot tell a last factor from its mirror image. Gives how many terms it wrote. */
static int64_t with_mirror_image(term own, term *both) {
    both[0] = own;
    if (own.factors[own.count - 1].kind++ == LINE)
        return 1;
    both[1] = own;
    return 2;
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
    for (const term *own = work->chosen.terms; own < work->chosen.terms + work->chosen.fit.count;
         own++) {
        add_parent(work, *own, &count);
        for (int32_t place = 0; place < own->count; place++)
            add_parent(work, without(*own, place), &count);
    }
    for (int64_t k = 0, first = ew_random_below(&work->random, cuts->width), added = 0;
         k < cuts->width && added < MOST_PARENTS / 2; k++) {
        const int32_t column = (int32_t)((first + k) % cuts->width);
        if (cuts->counts[column] > 1 && column < work->open)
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

/* What a child of a chosen term need not pay, since it may take that term's place. */
static double paid_for(const search *work, const term *parent) {
    return find_term(work->chosen.terms, work->chosen.fit.count, parent) >= work->chosen.fixed
               ? cost_of(&work->chosen, parent, -1)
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
        const double owed =
            cost_of(&work->chosen, &work->parents[p], -1) - paid_for(work, &work->parents[p]);
        take_parent(work, &work->parents[p], work->chosen.fit.residuals);
        ew_histogram_fill(&work->coarse, work->parent.set, work->histogram);
        ew_histogram_gains(&work->coarse, work->histogram, work->parent.total, rule, work->gains);
        for (int64_t k = 0; k < work->coarse.width; k++) {
            const double gain = in_deviance(&work->chosen, work->gains[k]);
            const double knot = k < work->coarse.graded ? work->chosen.penalty * KNOT_COST : 0;
            if (gain > TERM_COST && work->coarse.columns[k] < work->open)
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
            take_parent(work, parent, work->chosen.fit.residuals);
        proposal best[PROPOSAL_COUNT];
        scan_column(work->data, &work->parent, (int32_t)(index % width), best);
        for (const proposal *one = best; one < best + PROPOSAL_COUNT; one++) {
            const term child = times(*parent, one->factor);
            const double gain = in_deviance(&work->chosen, one->gain);
            /* A scan understates the gain of a term that is like those already chosen. */
            const double worth =
                2 * gain + paid_for(work, parent) - cost_of(&work->chosen, &child, -1);
            if (gain > TERM_COST)
                shortlist(work, (candidate){child, worth}, &count);
        }
    }
    return count;
}

static void add_terms(search *work, int64_t most) {
    const int64_t count = list_candidates(work);
    for (int64_t k = 0;
         k < count && most > 0 && work->chosen.fit.count + 1 < work->chosen.fit.capacity; k++) {
        /* A child may take its parent's place, and then pays only for its new factor. */
        const term child = work->candidates[k].term, parent = without(child, child.count - 1);
        const int64_t slot = find_term(work->chosen.terms, work->chosen.fit.count, &parent);
        term both[2];
        const int64_t options = with_mirror_image(child, both);
        most -=
            take_best(&work->chosen, both, options, true, slot >= work->chosen.fixed ? slot : -1);
    }
}

/* Tries the term without one factor, and with the best others of that factor's column. */
static void revise_factor(search *work, int64_t slot, int32_t place) {
    const int rows = (int)work->data->count;
    const factor old = work->chosen.terms[slot].factors[place];
    const term parent = without(work->chosen.terms[slot], place);
    float *residuals = work->partial_residuals;
    memcpy(residuals, work->chosen.fit.residuals, rows * sizeof *residuals);
    cblas_saxpy(rows, (float)work->chosen.fit.coefficients[slot],
                column_at(&work->chosen.fit, slot), 1, residuals, 1);
    take_parent(work, &parent, residuals);
    proposal best[PROPOSAL_COUNT];
    scan_column(work->data, &work->parent, old.column, best);
    term options[2 + 2 * PROPOSAL_COUNT] = {parent};
    int64_t count = parent.count > 0;
    for (int k = 0; k < PROPOSAL_COUNT; k++)
        if (best[k].gain > 0)
            count += with_mirror_image(times(parent, best[k].factor), options + count);
    const float shared = nearest_knot(&work->chosen, old, slot);
    if (isfinite(shared) && shared != old.knot)
        options[count++] = times(parent, (factor){old.column, old.kind, shared});
    take_best(&work->chosen, options, count, false, slot);
}

static ew_status allocate(const ew_host *host, search *work) {
    const column_table *data = work->data;
    const int64_t rows = data->count, capacity = work->chosen.fit.capacity;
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

ew_status search_terms(const ew_host *host, const column_table *data,
                       const search_settings *settings, uint64_t seed, term *terms,
                       int64_t *count) {
    search work = {data, .random = ew_random_from(seed)};
    EW_TRY(chosen_new(host, data, settings->penalty, terms, *count, &work.chosen));
    EW_TRY(allocate(host, &work));
    /* An index would draw the first terms from the single columns that it only resembles. */
    int64_t plain_rounds = settings->rounds * 2 / 5;
    for (int64_t round = 0; round < settings->rounds && data->cuts->width > 0; round++) {
        const double before = work.chosen.criterion;
        work.open = round < plain_rounds ? data->first_index : data->cuts->width;
        add_terms(&work, FEWEST_ADDED + round);
        if (!(work.chosen.criterion < before) && round >= plain_rounds)
            break;
        plain_rounds = work.chosen.criterion < before ? plain_rounds : 0;
        for (int64_t slot = work.chosen.fixed; slot < work.chosen.fit.count; slot++)
            for (int32_t place = terms[slot].count - 1; place >= 0; place--)
                if (place < terms[slot].count)
                    revise_factor(&work, slot, place);
        drop_terms(&work.chosen);
        EW_TRY(host->progress(host, (round + 1.0) / settings->rounds));
    }
    *count = work.chosen.fit.count;
    squares_release(host, &work.chosen.fit);
    host->release(host, work.prospects);
    ew_coarse_release(host, &work.coarse);
    return EW_OK;
}

/* Each round scans for new terms, moves the knots of the old ones, and drops those that no longer
 * pay. A scan only proposes: every change is judged by refitting all the coefficients. */
#include "search.h"

#include "scan.h"

#include <cblas.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/statistics.h>
#include <lapacke.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PARENTS = 40, MOST_SCANNED = 60, MOST_TRIED = 30, FEWEST_ADDED = 3 };

/* The costs of a term and of a knot, in units of deviance. A factor adds the log of the width. */
static const double TERM_COST = 2, KNOT_COST = 3;

static const double RIDGE = 1e-3;

typedef struct {
    term term;
    double gain; /* in deviance, less its cost */
} candidate;

/* The slot after the last term holds the one on trial. */
typedef struct {
    const column_table *data;
    double penalty, rows, outcome_squares;
    int64_t fixed, count, capacity;
    term *terms;
    double *values;   /* capacity x rows */
    double *products; /* capacity x capacity */
    double *with_outcome, *cholesky, *coefficients;
    double *outcomes, *residuals, *spare; /* one a row */
    double squares, criterion;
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
        cost += log((double)work->data->cuts->width) + (has_choice ? KNOT_COST : 0);
    }
    return work->penalty * cost;
}

static double *values_of(const search *work, int64_t slot) {
    return work->values + slot * work->data->count;
}

static void put_on_trial(const search *work, const term *tried) {
    const int64_t slot = work->count;
    const int rows = (int)work->data->count;
    double *values = values_of(work, slot), *products = work->products + slot * work->capacity;
    work->terms[slot] = *tried;
    term_values(work->data, tried, values);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, (int)slot + 1, rows, 1, work->values, rows, values, 1,
                0, products, 1);
    for (int64_t k = 0; k < slot; k++)
        work->products[k * work->capacity + slot] = products[k];
    work->with_outcome[slot] = cblas_ddot(rows, values, 1, work->outcomes, 1);
}

/* Fits the first `slots` terms but `skipped`, which may be -1, and gives the criterion. It leaves
 * the Cholesky factor, and the coefficients half solved. */
static double judge(search *work, int64_t slots, int64_t skipped) {
    const int size = (int)slots - (skipped >= 0);
    double cost = 0;
    for (int64_t a = 0, row = 0; a < slots; a++) {
        if (a == skipped)
            continue;
        for (int64_t b = 0, column = 0; b <= a; b++)
            if (b != skipped)
                work->cholesky[row * size + column++] = work->products[a * work->capacity + b];
        work->cholesky[row * size + row] += RIDGE;
        work->coefficients[row++] = work->with_outcome[a];
        cost += a < work->fixed ? 0 : cost_of(work, &work->terms[a]);
    }
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', size, work->cholesky, size))
        return INFINITY;
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, size, work->cholesky, size,
                work->coefficients, 1);
    const double explained = cblas_ddot(size, work->coefficients, 1, work->coefficients, 1);
    work->squares = fmax(work->outcome_squares - explained, 1e-5 * work->rows);
    /* The cost grows as the terms use up the rows, as in the corrected AIC. */
    return work->rows * log(work->squares) + cost * work->rows / fmax(work->rows - 2 * size, 1);
}

static void find_residuals(search *work) {
    const int rows = (int)work->data->count, size = (int)work->count;
    work->criterion = judge(work, size, -1);
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, size, work->cholesky, size,
                work->coefficients, 1);
    memcpy(work->residuals, work->outcomes, rows * sizeof(double));
    cblas_dgemv(CblasRowMajor, CblasTrans, size, rows, -1, work->values, rows, work->coefficients,
                1, 1, work->residuals, 1);
}

/* The last term takes its slot. */
static void drop_term(search *work, int64_t slot) {
    const int64_t last = --work->count, side = work->capacity;
    work->terms[slot] = work->terms[last];
    work->with_outcome[slot] = work->with_outcome[last];
    memmove(values_of(work, slot), values_of(work, last), work->data->count * sizeof(double));
    for (int64_t k = 0; k <= last; k++)
        work->products[slot * side + k] = work->products[last * side + k];
    for (int64_t k = 0; k <= last; k++)
        work->products[k * side + slot] = work->products[k * side + last];
}

/* Takes the best of `count` terms, if it lowers the criterion, in place of `replaced` or -1. */
static bool take_best(search *work, const term *options, int64_t count, int64_t replaced) {
    int64_t best = -1;
    for (int64_t k = 0; k < count; k++) {
        put_on_trial(work, &options[k]);
        const double criterion = judge(work, work->count + 1, replaced);
        if (criterion < work->criterion - 1e-3)
            best = k, work->criterion = criterion;
    }
    if (best < 0)
        return false;
    if (best != count - 1)
        put_on_trial(work, &options[best]);
    work->count++;
    if (replaced >= 0)
        drop_term(work, replaced);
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
    for (const term *own = work->terms; own < work->terms + work->count; own++) {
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

static void take_parent(search *work, const term *parent) {
    term_values(work->data, parent, work->spare);
    find_support(work->spare, work->residuals, work->data->count, &work->parent);
}

/* What a child of a chosen term need not pay, since it may take that term's place. */
static double paid_for(const search *work, const term *parent) {
    return find_term(work->terms, work->count, parent) >= work->fixed ? cost_of(work, parent) : 0;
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
        take_parent(work, &work->parents[p]);
        ew_histogram_fill(&work->coarse, work->parent.set, work->histogram);
        ew_histogram_gains(&work->coarse, work->histogram, work->parent.total, rule, work->gains);
        for (int64_t k = 0; k < work->coarse.width; k++) {
            const double gain = work->gains[k] * work->rows / work->squares;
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
            take_parent(work, parent);
        proposal best[PROPOSAL_COUNT];
        scan_column(work->data, &work->parent, (int32_t)(index % width), best);
        for (const proposal *one = best; one < best + PROPOSAL_COUNT; one++) {
            const term child = times(*parent, one->factor);
            const double gain = one->gain * work->rows / work->squares;
            /* A scan understates the gain of a term that is like those already chosen. */
            const double worth = 2 * gain + paid_for(work, parent) - cost_of(work, &child);
            if (gain > TERM_COST)
                shortlist(work, (candidate){child, worth}, &count);
        }
    }
    return count;
}

static void add_terms(search *work, int64_t most) {
    find_residuals(work);
    const int64_t count = list_candidates(work);
    for (int64_t k = 0; k < count && most > 0 && work->count + 1 < work->capacity; k++) {
        /* A child may take its parent's place, and then pays only for its new factor. */
        const term child = work->candidates[k].term, parent = without(child, child.count - 1);
        const int64_t slot = find_term(work->terms, work->count, &parent);
        term both[2];
        const int64_t options = with_mirror_image(child, both);
        most -= take_best(work, both, options, -1) ||
                (slot >= work->fixed && take_best(work, both, options, slot));
    }
}

/* Tries the term without one factor, and with the best others of that factor's column. */
static void revise_factor(search *work, int64_t slot, int32_t place) {
    const int rows = (int)work->data->count;
    const factor old = work->terms[slot].factors[place];
    const term parent = without(work->terms[slot], place);
    find_residuals(work);
    cblas_daxpy(rows, work->coefficients[slot], values_of(work, slot), 1, work->residuals, 1);
    take_parent(work, &parent);
    proposal best[PROPOSAL_COUNT];
    scan_column(work->data, &work->parent, old.column, best);
    term options[1 + 2 * PROPOSAL_COUNT] = {parent};
    int64_t count = parent.count > 0;
    for (int k = 0; k < PROPOSAL_COUNT; k++)
        if (best[k].gain > 0)
            count += with_mirror_image(times(parent, best[k].factor), options + count);
    take_best(work, options, count, slot);
}

static void drop_terms(search *work) {
    for (;;) {
        int64_t worst = -1;
        for (int64_t slot = work->fixed; slot < work->count; slot++) {
            const double criterion = judge(work, work->count, slot);
            if (criterion < work->criterion)
                worst = slot, work->criterion = criterion;
        }
        if (worst < 0)
            return;
        drop_term(work, worst);
    }
}

static ew_status begin(const ew_host *host, search *work) {
    const column_table *data = work->data;
    const int64_t rows = data->count, side = work->capacity;
    work->values = EW_NEW(host, double, (side + 3) * rows);
    work->products = EW_NEW(host, double, 2 * side * (side + 1));
    work->parents = EW_NEW(host, term, side * (1 + MOST_FACTORS) + MOST_PARENTS);
    work->candidates = EW_NEW(host, candidate, MOST_TRIED + 1);
    EW_TRY(ew_coarse_new(host, data->bins, data->cuts, NULL, data->cuts->width, &work->coarse));
    work->histogram = EW_NEW(host, ew_moments, work->coarse.size);
    work->gains = EW_NEW(host, float, work->coarse.width);
    work->prospects = EW_NEW(host, ew_ranked, (MOST_PARENTS * work->coarse.width));
    if (!work->values || !work->products || !work->parents || !work->candidates ||
        !work->histogram || !work->gains || !work->prospects)
        return EW_FAILED;
    EW_TRY(support_new(host, rows, &work->parent));
    work->outcomes = values_of(work, side);
    work->residuals = work->outcomes + rows;
    work->spare = work->residuals + rows;
    work->cholesky = work->products + side * side;
    work->with_outcome = work->cholesky + side * side;
    work->coefficients = work->with_outcome + side;
    for (int64_t i = 0; i < rows; i++) {
        work->outcomes[i] = data->roots[i] * data->outcomes[i];
        work->outcome_squares += work->outcomes[i] * work->outcomes[i];
        work->rows += data->roots[i] * data->roots[i];
    }
    for (; work->count < work->fixed; work->count++)
        put_on_trial(work, &work->terms[work->count]);
    work->criterion = judge(work, work->count, -1);
    return EW_OK;
}

ew_status search_terms(const ew_host *host, const column_table *data,
                       const search_settings *settings, uint64_t seed, term *terms,
                       int64_t *count) {
    search work = {.data = data,
                   .penalty = settings->penalty,
                   .fixed = *count,
                   .capacity = *count + MOST_CHOSEN + 1,
                   .terms = terms,
                   .random = ew_random_from(seed)};
    EW_TRY(begin(host, &work));
    for (int64_t round = 0; round < settings->rounds && data->cuts->width > 0; round++) {
        const double before = work.criterion;
        add_terms(&work, FEWEST_ADDED + round);
        if (!(work.criterion < before))
            break;
        for (int64_t slot = work.fixed; slot < work.count; slot++)
            for (int32_t place = terms[slot].count - 1; place >= 0; place--)
                if (place < terms[slot].count)
                    revise_factor(&work, slot, place);
        drop_terms(&work);
        EW_TRY(host->progress(host, (round + 1.0) / settings->rounds));
    }
    *count = work.count;
    host->release(host, work.values);
    host->release(host, work.products);
    host->release(host, work.prospects);
    ew_coarse_release(host, &work.coarse);
    return EW_OK;
}

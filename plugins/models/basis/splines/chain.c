/* Reversible jumps (Green 1995) with the coefficients integrated out. New terms and factors are
 * proposed from their prior, so most ratios are of evidence alone. */
#include "chain.h"

#include "likelihood.h"
#include "prior.h"
#include "regression.h"

#include <cblas.h>
#include <elsewise/sdk/rows.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* The number of shared terms is geometric with this ratio, and so is that of the others. */
static const double one_more[2] = {0.8, 0.7};

/* A coefficient's prior standard deviation runs from this, in units of the outcome's or of the
 * link, down to a few standard errors of the mean. */
static const double largest_size = 2, smallest_in_errors = 3;

/* With more rows, each chain takes its own sample of them. */
enum { MOST_ROWS = 131072 };

/* With fewer rows, moves are cheap and a sweep makes more of them. */
enum { CHEAP_ROWS = 6000 };

/* With rows for both, the burn-in starts on a sample of at least the first, which grows by the
 * second. */
enum { LEAST_SAMPLE = 2000, GROWTH = 4 };

/* Moves are then dear above these rows and terms, and a sweep gives several draws. */
enum { DEAR_ROWS = 4000, FEW_TERMS = 20 };

/* The burn-in starts as a search, whose moves need not be reversible. It crosses terms at a price
 * for each factor, and drops those that earn less than the last, in log evidence. */
static const double searching_share = 0.75, crossing_share = 0.35, factor_price = 2,
                    least_worth = 1;

/* Many rows place a knot finely, and this share of their moves is spent on that. */
static const double refining_share = 0.3;

/* Halfway through the burn-in, a chain takes any term of another's that gains about this much. A
 * product of columns that do nothing alone is found by luck, and one chain may never have it. */
static const double borrowing_price = 10;

typedef struct chain chain;

typedef struct {
    const chain_plan *plan;
    spline_model *model;
    const ew_rows *rows;
    uint64_t seed;
    int64_t capacity;           /* of terms in a draw */
    int64_t parts;              /* the first sample is one of so many of the rows */
    double worth;               /* of a row */
    double *variances, *powers; /* by chain: the means over its draws */
    const float *quantiles;
    chain *chains;
    term *found; /* chains x capacity: their terms halfway; those of degree 0 are none */
    atomic_llong draws_kept;
} chain_group;

struct chain {
    const spline_model *model;
    ew_rows rows;
    row_span arm_spans[ARM_LIMIT];
    input_table inputs;
    term_prior prior;
    likelihood observed;
    regression fit;
    ew_random random;

    term *terms;   /* one for each of the regression's columns */
    int64_t fixed; /* the first terms, which are always present */
    double precisions[SIZE_COUNT];
    float *arms, *ones;    /* by row; like every column, padded with 0 */
    double *means, *drawn; /* by row: the sum of terms */
    double *coefficients;
    int searching;
    double pace; /* draws a sweep */
    double due;  /* draws until the next sweep starts */
};

static float *evaluate(const chain *run, const term *of, const float *scales, int64_t place) {
    float *column = regression_column(&run->fit, place);
    const row_span span = run->fit.spans[place] = of->contrast >= 0 && !run->rows.clusters
                                                      ? run->arm_spans[of->contrast]
                                                      : (row_span){0, run->inputs.stride};
    evaluate_term(of, &run->inputs, span, run->arms, run->prior.arms, scales, column);
    return column;
}

static int accepts(chain *run, double log_ratio) {
    return log(ew_random_uniform(&run->random)) < log_ratio;
}

static int has_long_tail(const spline_model *model, int32_t column) {
    return column + 1 < model->input_count && model->inputs[column + 1].logged;
}

/* A few rows would set a bend in a column's long tail, and the bend would set the largest effects.
 * So an effect follows such a column as a plain line, or else through its logarithm. */
static int bends_in_long_tail(const spline_model *model, const term *of) {
    int bends = 0;
    for (const factor *next = of->factors; next < of->factors + of->degree; next++)
        bends |= has_long_tail(model, next->input) && (next->shape != SHAPE_LINE || of->degree > 1);
    for (const partner *next = of->partners; next < of->partners + of->partner_count; next++)
        bends |= has_long_tail(model, next->input);
    return bends && varies_effects(of);
}

/* Separate terms can form a line along a mix, and an input is no mix with itself. */
static int is_needless_mix(const term *of) {
    int needless = of->partner_count && of->factors[0].shape == SHAPE_LINE;
    for (const partner *next = of->partners; next < of->partners + of->partner_count; next++) {
        needless |= next->input == of->factors[0].input;
        for (const partner *earlier = of->partners; earlier < next; earlier++)
            needless |= next->input == earlier->input;
    }
    return needless;
}

static void propose(chain *run, const term *proposed, int64_t replaced, double log_ratio) {
    regression *fit = &run->fit;
    if (log_ratio == -INFINITY || is_needless_mix(proposed) ||
        bends_in_long_tail(run->model, proposed))
        return;
    decorrelate(&run->observed, evaluate(run, proposed, run->observed.roots, fit->width));
    const candidate judged = regression_judge(fit, run->precisions[proposed->size], replaced);
    const double lost = replaced == NO_COLUMN ? 0 : regression_worth(fit, replaced);
    if (!accepts(run, log_ratio + judged.gain - lost))
        return;
    run->terms[replaced == NO_COLUMN ? fit->width : replaced] = *proposed;
    regression_accept(fit, judged, replaced);
}

static int64_t count_terms(const chain *run, int effect) {
    int64_t count = 0;
    for (int64_t i = run->fixed; i < run->fit.width; i++)
        count += varies_effects(&run->terms[i]) == effect;
    return count;
}

static int64_t pick_term(chain *run) {
    return run->fixed + ew_random_below(&run->random, run->fit.width - run->fixed);
}

static void remove_term(chain *run, int64_t place) {
    regression_remove(&run->fit, place);
    run->terms[place] = run->terms[run->fit.width];
}

static void add_term(chain *run, int effect) {
    if (run->fit.width == run->fit.capacity)
        return;
    const term proposed = draw_term(&run->prior, effect, &run->random);
    propose(run, &proposed, NO_COLUMN, log(one_more[effect]));
}

/* One of the shared terms or of the others, or NO_COLUMN if there is none. */
static int64_t pick_of_kind(chain *run, int effect) {
    const int64_t count = count_terms(run, effect);
    if (count == 0)
        return NO_COLUMN;
    int64_t place = run->fixed - 1;
    for (int64_t skipped = ew_random_below(&run->random, count); skipped >= 0;)
        skipped -= varies_effects(&run->terms[++place]) == effect;
    return place;
}

static void drop_term(chain *run, int effect) {
    const int64_t place = pick_of_kind(run, effect);
    if (place != NO_COLUMN &&
        accepts(run, -log(one_more[effect]) - regression_worth(&run->fit, place)))
        remove_term(run, place);
}

static void change_term(chain *run, int effect) {
    const int64_t place = pick_of_kind(run, effect);
    if (place == NO_COLUMN)
        return;
    term proposed = run->terms[place];
    const double log_ratio = alter_term(&run->prior, &run->random, &proposed);
    propose(run, &proposed, place,
            log_ratio + log(one_more[varies_effects(&proposed)] / one_more[effect]));
}

/* The intercept keeps the largest size. */
static void resize_fixed_term(chain *run) {
    if (run->fixed == 1)
        return;
    const int64_t place = 1 + ew_random_below(&run->random, run->fixed - 1);
    term proposed = run->terms[place];
    proposed.size = (int32_t)ew_random_below(&run->random, SIZE_COUNT);
    propose(run, &proposed, place, 0);
}

static void refine_term(chain *run) {
    const int64_t place = pick_term(run);
    term proposed = run->terms[place];
    factor *picked = &proposed.factors[ew_random_below(&run->random, proposed.degree)];
    propose(run, &proposed, place, nudge_factor(&run->prior, &run->random, run->pace, picked));
}

/* The prior would seldom propose again a knot that another term has already found. */
static void cross_two_terms(chain *run) {
    const int64_t place = pick_term(run);
    const term *one = &run->terms[place], *other = &run->terms[pick_term(run)];
    const term child = cross_terms(&run->prior, &run->random, one, other);
    if (run->fit.width < run->fit.capacity && ew_random_bits(&run->random) & 1)
        propose(run, &child, NO_COLUMN, -factor_price * (1 + child.degree + child.partner_count));
    else
        propose(run, &child, place, -factor_price * (child.degree - one->degree));
}

static void drop_idle_terms(chain *run) {
    for (int64_t place = run->fit.width - 1; place >= run->fixed; place--)
        if (regression_worth(&run->fit, place) < least_worth * run->terms[place].degree)
            remove_term(run, place);
}

/* Shared terms and the others get equal attention, since the second are few and matter most. */
static void jump(chain *run) {
    const double pick = ew_random_uniform(&run->random);
    const int effect = run->prior.arms > 1 && ew_random_bits(&run->random) & 1;
    if (pick < 0.15)
        add_term(run, effect);
    else if (pick < 0.3)
        drop_term(run, effect);
    else if (pick < 0.98)
        change_term(run, effect);
    else
        resize_fixed_term(run);
}

static void move(chain *run) {
    void (*chosen)(chain *) = jump;
    if (run->searching && ew_random_uniform(&run->random) < crossing_share)
        chosen = cross_two_terms;
    else if (run->pace > 1 && ew_random_uniform(&run->random) < refining_share)
        chosen = refine_term;
    if (chosen == jump || run->fit.width > run->fixed)
        chosen(run);
}

static void set_sizes(chain *run) {
    const double smallest =
        fmin(smallest_in_errors / sqrt(run->observed.information), largest_size / 4);
    for (int size = 0; size < SIZE_COUNT; size++)
        run->precisions[size] =
            pow(largest_size * pow(smallest / largest_size, size / (SIZE_COUNT - 1.0)), -2);
}

/* Solves afresh, draws the coefficients, and learns the likelihood and the prior from them. */
static ew_status learn(const ew_host *host, chain *run) {
    regression *fit = &run->fit;
    for (int64_t i = 0; i < fit->width; i++)
        evaluate(run, &run->terms[i], run->ones, i);
    regression_combine(fit, fit->means, run->means);
    regression_combine(fit, run->coefficients, run->drawn);
    if (run->observed.information == 0) /* the rows are new */
        memcpy(run->observed.sums, run->means, run->rows.count * sizeof(double));
    likelihood_update(&run->observed, run->means, run->drawn, &run->random, fit->response);
    set_sizes(run);
    for (int64_t i = 0; i < fit->width; i++) {
        decorrelate(&run->observed, evaluate(run, &run->terms[i], run->observed.roots, i));
        fit->prior_precisions[i] = run->precisions[run->terms[i].size];
    }
    if (run->model->input_count)
        prior_learn(&run->prior, run->terms + run->fixed, fit->width - run->fixed, &run->random);
    return regression_solve(host, fit);
}

static ew_status next_draw(const ew_host *host, const chain_group *group, chain *run) {
    if (--run->due <= 0 || run->fit.spoilt) {
        EW_TRY(learn(host, run));
        if (run->searching)
            drop_idle_terms(run);
        const double cost = run->rows.count * group->worth / DEAR_ROWS *
                            fmax(1, (double)run->fit.width / FEW_TERMS);
        run->pace = group->parts > 1 ? fmax(1, sqrt(cost)) : 1;
        run->due = fmin(run->due, 0) + run->pace;
    }
    const int64_t inputs = run->model->input_count;
    const double cheapness = fmin((double)CHEAP_ROWS / run->rows.count, 2);
    const double effort =
        fmax(1, cheapness * (group->parts > 1 ? 1 : group->plan->effort)) / run->pace;
    const int64_t moves = effort * (60 + 5 * (run->fit.width - run->fixed) + fmin(inputs, 200));
    for (int64_t done = 0; inputs && done < moves && !run->fit.spoilt; done++)
        move(run);
    return regression_draw(host, &run->fit, &run->random, run->coefficients);
}

/* An intercept, each arm's level, and a slope in each propensity. Those slopes take up the
 * confounding of columns that are each too weak to earn a term (Hahn, Murray and Carvalho 2020). */
static int64_t list_fixed_terms(const spline_model *model, term *terms) {
    const int64_t arms = model->schema->treatment_count;
    int64_t count = 0;
    terms[count++] = (term){.contrast = EVERY_ARM};
    if (arms > 2)
        terms[count++] = (term){.contrast = AGAINST_CONTROL};
    for (int32_t arm = 1; arm < arms; arm++)
        terms[count++] = (term){.contrast = arm};
    for (int32_t i = 0; i < model->input_count; i++)
        if (model->inputs[i].source >= model->schema->feature_count)
            terms[count++] = (term){1, EVERY_ARM, .factors = {{i, SHAPE_LINE, .rate = 1}}};
    return count;
}

/* With its rows side by side, an arm's own terms cost only those. */
static void group_by_arm(const ew_rows *rows, const int64_t *taken, int64_t count, int64_t *grouped,
                         row_span *spans) {
    for (int64_t arm = 0, next = 0; arm < rows->schema->treatment_count; arm++) {
        spans[arm].first = next / ROW_GROUP * ROW_GROUP;
        for (const int64_t *row = taken; row < taken + count; row++)
            if (rows->treatments[*row] == arm)
                grouped[next++] = *row;
        spans[arm].end = (next + ROW_GROUP - 1) / ROW_GROUP * ROW_GROUP;
    }
}

static ew_status take_rows(const ew_host *host, const ew_rows *rows, int64_t count, chain *run) {
    int64_t *order = EW_NEW(host, int64_t, rows->count + count), *grouped = order + rows->count;
    if (!order)
        return EW_FAILED;
    EW_TRY(ew_rows_stratify(host, rows, ew_random_bits(&run->random), order));
    group_by_arm(rows, order, count, grouped, run->arm_spans);
    EW_TRY(ew_rows_select(host, rows, rows->clusters ? order : grouped, count, &run->rows));
    host->release(host, order);
    return read_inputs(host, run->model, &run->rows, &run->inputs);
}

static void release_rows(const ew_host *host, const chain *run) {
    const void *const memory[] = {run->inputs.values, run->observed.sums, run->observed.roots,
                                  run->arms, run->means};
    for (int64_t i = 0; i < EW_COUNT(memory); i++)
        host->release(host, memory[i]);
    regression_release(host, &run->fit);
    ew_rows_release(host, &run->rows);
}

/* Gives the chain a sample of the rows, in place of any that it had. Its terms stay. */
static ew_status use_rows(const ew_host *host, const chain_group *group, int64_t count,
                          chain *run) {
    const chain before = *run;
    EW_TRY(take_rows(host, group->rows, count, run));
    const int64_t stride = run->inputs.stride;
    EW_TRY(likelihood_new(host, run->model, &run->rows, &run->observed));
    EW_TRY(regression_new(host, stride, group->capacity, &run->fit));
    run->arms = EW_NEW(host, float, 2 * stride);
    run->means = run->arms ? EW_NEW(host, double, 2 * stride) : NULL;
    if (!run->means)
        return EW_FAILED;
    run->ones = run->arms + stride;
    run->drawn = run->means + stride;
    for (int64_t row = 0; row < count; row++) {
        run->ones[row] = 1;
        run->arms[row] = (float)run->rows.treatments[row];
    }
    run->due = 1;
    run->fit.width = before.fit.width;
    if (before.rows.count) {
        memcpy(run->fit.means, before.fit.means, before.fit.width * sizeof(double));
        run->observed.log = before.observed.log;
        release_rows(host, &before);
    }
    return EW_OK;
}

static double share_done(const chain_group *group) {
    return (double)group->draws_kept / (group->plan->chains * group->plan->kept);
}

/* Half of the plan's burn-in, of which the given share is a search. */
static ew_status burn_in(const ew_host *host, const chain_group *group, double searched,
                         chain *run) {
    const int64_t draws = (group->plan->burn_in + 1) / 2;
    for (int64_t draw = 0; draw < draws; draw++) {
        run->searching = draw < searched * draws;
        EW_TRY(next_draw(host, group, run));
        EW_TRY(host->progress(host, share_done(group)));
    }
    run->searching = 0;
    return EW_OK;
}

static int64_t chain_rows(const chain_group *group) {
    return fmin(group->rows->count, MOST_ROWS);
}

static ew_status start_chain(const ew_host *host, void *context, int64_t index) {
    const chain_group *group = context;
    chain *run = &group->chains[index];
    *run =
        (chain){.model = group->model, .random = ew_random_from(ew_seed_part(group->seed, index))};
    run->terms = EW_NEW(host, term, group->capacity);
    run->coefficients = run->terms ? EW_NEW(host, double, group->capacity) : NULL;
    if (!run->coefficients)
        return EW_FAILED;
    run->fit.width = run->fixed = list_fixed_terms(run->model, run->terms);
    EW_TRY(prior_new(host, run->model, group->quantiles, &run->prior));
    int64_t parts = group->parts;
    do {
        EW_TRY(use_rows(host, group, chain_rows(group) / parts, run));
        EW_TRY(burn_in(host, group, parts > 1 ? 1 : searching_share, run));
    } while ((parts /= GROWTH) > 1);
    memcpy(group->found + index * group->capacity, run->terms + run->fixed,
           (run->fit.width - run->fixed) * sizeof(term));
    return EW_OK;
}

static void borrow_terms(const chain_group *group, int64_t index, chain *run) {
    for (int64_t i = 0; i < group->plan->chains * group->capacity; i++)
        if (i / group->capacity != index && group->found[i].degree &&
            run->fit.width < run->fit.capacity)
            propose(run, &group->found[i], NO_COLUMN, -borrowing_price);
}

static void keep_draw(const chain_group *group, const chain *run, int64_t draw) {
    term *kept = group->model->terms + draw * group->capacity;
    group->model->term_counts[draw] = (int32_t)run->fit.width;
    for (int64_t i = 0; i < run->fit.width; i++) {
        kept[i] = run->terms[i];
        kept[i].mean = (float)run->fit.means[i];
        kept[i].drawn = (float)run->coefficients[i];
    }
}

static ew_status finish_chain(const ew_host *host, void *context, int64_t index) {
    chain_group *group = context;
    const chain_plan *plan = group->plan;
    chain *run = &group->chains[index];
    if (group->parts > 1)
        EW_TRY(use_rows(host, group, chain_rows(group), run));
    EW_TRY(next_draw(host, group, run));
    borrow_terms(group, index, run);
    EW_TRY(burn_in(host, group, group->parts > 1 ? searching_share : 0, run));
    for (int64_t draw = 0; draw < plan->kept; draw++) {
        EW_TRY(next_draw(host, group, run));
        keep_draw(group, run, index * plan->kept + draw);
        group->variances[index] += run->observed.variance / plan->kept;
        group->powers[index] += run->observed.log.power / plan->kept;
        group->draws_kept++;
        EW_TRY(host->progress(host, share_done(group)));
    }
    release_rows(host, run);
    host->release(host, run->terms);
    host->release(host, run->coefficients);
    return EW_OK;
}

ew_status sample_terms(const ew_host *host, const chain_plan *plan, const ew_rows *rows,
                       uint64_t seed, spline_model *model) {
    const int64_t capacity = 2 * model->schema->treatment_count + plan->terms;
    chain_group group = {
        plan, model, rows, seed, capacity, .parts = 1, .worth = outcome_worth(rows)};
    while (chain_rows(&group) * group.worth >= (double)LEAST_SAMPLE * GROWTH * group.parts)
        group.parts *= GROWTH;
    group.chains = EW_NEW(host, chain, plan->chains);
    group.found = group.chains ? EW_NEW(host, term, plan->chains * capacity) : NULL;
    group.variances = group.found ? EW_NEW(host, double, 2 * plan->chains) : NULL;
    model->draw_count = plan->chains * plan->kept;
    model->term_counts = group.variances ? EW_NEW(host, int32_t, model->draw_count) : NULL;
    model->terms = model->term_counts ? EW_NEW(host, term, model->draw_count * capacity) : NULL;
    if (!model->terms)
        return EW_FAILED;
    group.powers = group.variances + plan->chains;
    EW_TRY(find_quantiles(host, model, rows, &group.quantiles));
    EW_TRY(host->parallel(host, plan->chains, start_chain, &group));
    EW_TRY(host->parallel(host, plan->chains, finish_chain, &group));
    host->release(host, group.chains);
    host->release(host, group.found);
    host->release(host, group.quantiles);
    for (int64_t draw = 0; draw < model->draw_count; draw++) {
        memmove(model->terms + model->term_count, model->terms + draw * capacity,
                model->term_counts[draw] * sizeof(term));
        model->term_count += model->term_counts[draw];
    }
    model->log.power = cblas_dasum(plan->chains, group.powers, 1) / plan->chains;
    model->noise =
        model->scale * sqrt(cblas_dasum(plan->chains, group.variances, 1) / plan->chains);
    return EW_OK;
}

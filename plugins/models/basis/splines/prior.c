#include "prior.h"

#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <string.h>

/* The Dirichlet priors, as counts of terms or factors already seen. */
static const double input_strength = 12, contrast_strength = 2;
static const double shape_counts[SHAPE_COUNT] = {
    [SHAPE_LINE] = 1.5, [SHAPE_STEP] = 1.2,   [SHAPE_HINGE] = 0.6, [SHAPE_RAMP] = 0.6,
    [SHAPE_BUMP] = 0.3, [SHAPE_SQUARE] = 0.3, [SHAPE_WAVE] = 0.3,
};
static const double degree_counts[MOST_FACTORS] = {4, 1.5, 0.5};
static const double partner_counts[MOST_PARTNERS + 1] = {6, 1.2, 0.6, 0.4, 0.2, 0.2};
static const double size_counts[SIZE_COUNT] = {0.6, 1, 1, 1, 0.6};

/* Curves are this sharp at least and at most, in inverse standard deviations of their input. */
static const double least_rate = 0.7, most_rate[SHAPE_COUNT] = {
                                          [SHAPE_RAMP] = 12, [SHAPE_BUMP] = 4, [SHAPE_WAVE] = 4};

/* The share of hinges whose knot is at the end of the column, which makes them lines from there. */
static const double straight_hinges = 0.2;

/* The standard deviation of a partner's slope. */
static const double slope_spread = 0.8;

enum { SAMPLE_ROWS = 4096 };

static const float *quantiles_of(const ew_host *host, const input_table *table, int64_t inputs) {
    const int64_t count = table->count;
    float *quantiles = EW_NEW(host, float, inputs *(QUANTILES + 1));
    double *sorted = quantiles ? EW_NEW(host, double, count) : NULL;
    if (!sorted)
        return NULL;
    for (int64_t column = 0; column < inputs; column++) {
        for (int64_t i = 0; i < count; i++)
            sorted[i] = input_column(table, column)[i];
        ew_sort_numbers(sorted, count);
        ew_microaggregate(sorted, count);
        for (int64_t i = 0; i <= QUANTILES; i++)
            quantiles[column * (QUANTILES + 1) + i] = (float)sorted[i * (count - 1) / QUANTILES];
    }
    host->release(host, sorted);
    return quantiles;
}

ew_status find_quantiles(const ew_host *host, const spline_model *model, const ew_rows *rows,
                         const float **quantiles) {
    int64_t taken[SAMPLE_ROWS];
    const int64_t count = rows->count < SAMPLE_ROWS ? rows->count : SAMPLE_ROWS;
    for (int64_t i = 0; i < count; i++)
        taken[i] = i * rows->count / count;
    ew_rows sample;
    input_table table;
    EW_TRY(ew_rows_select(host, rows, taken, count, &sample));
    EW_TRY(read_inputs(host, model, &sample, &table));
    *quantiles = quantiles_of(host, &table, model->input_count);
    host->release(host, table.values);
    ew_rows_release(host, &sample);
    return *quantiles ? EW_OK : EW_FAILED;
}

ew_status prior_new(const ew_host *host, const spline_model *model, const float *quantiles,
                    term_prior *prior) {
    *prior = (term_prior){.arms = model->schema->treatment_count,
                          .quantiles = quantiles,
                          .input = {.count = model->input_count},
                          .shape = {.count = SHAPE_COUNT},
                          .contrast = {.count = model->schema->treatment_count + 1},
                          .partners = {.count = MOST_PARTNERS + 1},
                          .degree = {{.count = MOST_FACTORS}, {.count = MOST_FACTORS}},
                          .size = {{.count = SIZE_COUNT}, {.count = SIZE_COUNT}}};
    choice *all[] = {&prior->input,     &prior->shape,   &prior->contrast, &prior->degree[0],
                     &prior->degree[1], &prior->size[0], &prior->size[1],  &prior->partners};
    for (int64_t i = 0; i < EW_COUNT(all); i++)
        if (!(all[i]->cumulative = EW_NEW(host, double, all[i]->count)))
            return EW_FAILED;
    return EW_OK;
}

static void count_evenly(choice of, double total) {
    for (int64_t i = 0; i < of.count; i++)
        of.cumulative[i] = total / of.count;
}

/* Turns counts into a Dirichlet draw. */
static void draw_chances(choice of, ew_random *random) {
    double sum = 0;
    for (int64_t i = 0; i < of.count; i++)
        of.cumulative[i] = sum += ew_random_gamma(random, of.cumulative[i]) + 1e-12;
}

void prior_learn(const term_prior *prior, const term *terms, int64_t count, ew_random *random) {
    count_evenly(prior->input, fmax(input_strength, prior->input.count / 4.0));
    count_evenly(prior->contrast, contrast_strength);
    prior->contrast.cumulative[1] /= 2; /* the control seldom has a pattern of its own */
    memcpy(prior->shape.cumulative, shape_counts, sizeof shape_counts);
    memcpy(prior->partners.cumulative, partner_counts, sizeof partner_counts);
    for (int effect = 0; effect < 2; effect++) {
        memcpy(prior->degree[effect].cumulative, degree_counts, sizeof degree_counts);
        memcpy(prior->size[effect].cumulative, size_counts, sizeof size_counts);
    }
    for (const term *seen = terms; seen < terms + count; seen++) {
        const int effect = varies_effects(seen);
        prior->degree[effect].cumulative[seen->degree - 1]++;
        prior->size[effect].cumulative[seen->size]++;
        prior->partners.cumulative[seen->partner_count]++;
        for (int32_t i = 0; i < seen->partner_count; i++)
            prior->input.cumulative[seen->partners[i].input]++;
        if (effect)
            prior->contrast.cumulative[seen->contrast - AGAINST_CONTROL]++;
        for (int32_t i = 0; i < seen->degree; i++) {
            prior->input.cumulative[seen->factors[i].input]++;
            prior->shape.cumulative[seen->factors[i].shape]++;
        }
    }
    const choice all[] = {prior->input,     prior->shape,   prior->contrast, prior->degree[0],
                          prior->degree[1], prior->size[0], prior->size[1],  prior->partners};
    for (int64_t i = 0; i < EW_COUNT(all); i++)
        draw_chances(all[i], random);
}

static int32_t choose(choice of, ew_random *random) {
    const double target = ew_random_uniform(random) * of.cumulative[of.count - 1];
    return (int32_t)ew_count_below(of.cumulative, of.count - 1, target);
}

static double log_chance(choice of, int64_t option) {
    const double share = of.cumulative[option] - (option ? of.cumulative[option - 1] : 0);
    return log(share / of.cumulative[of.count - 1] + 1e-300);
}

/* The log prior of a term's degree and size. */
static double log_outline(const term_prior *prior, const term *of) {
    const int effect = varies_effects(of);
    return log_chance(prior->degree[effect], of->degree - 1) +
           log_chance(prior->size[effect], of->size);
}

/* Ranks run in the direction of the rate, so a step in either direction can part any two values
 * of a column, whatever its ties. */
static void place_knot(const term_prior *prior, factor *of) {
    const float *quantiles = prior->quantiles + of->input * (QUANTILES + 1L);
    double rank = of->rank;
    if (of->shape == SHAPE_HINGE)
        rank = fmax(0, (rank - straight_hinges) / (1 - straight_hinges));
    const double place = (of->rate > 0 ? rank : 1 - rank) * QUANTILES;
    const int64_t below = (int64_t)fmin(place, QUANTILES - 1);
    const float gap = quantiles[below + 1] - quantiles[below];
    of->knot = of->shape == SHAPE_LINE ? 0 : quantiles[below] + (float)(place - below) * gap;
}

static int is_curve(const factor *of) {
    return most_rate[of->shape] > 0;
}

static void draw_rate(ew_random *random, factor *of) {
    const double sharpness = is_curve(of) ? least_rate * pow(most_rate[of->shape] / least_rate,
                                                             ew_random_uniform(random))
                                          : 1;
    of->rate = copysignf((float)sharpness, of->rate);
}

static factor draw_factor(const term_prior *prior, int32_t column, ew_random *random) {
    factor drawn = {.input = column, .shape = choose(prior->shape, random)};
    drawn.rank = (float)ew_random_uniform(random);
    drawn.rate = ew_random_bits(random) & 1 ? 1 : -1;
    draw_rate(random, &drawn);
    place_knot(prior, &drawn);
    return drawn;
}

static int32_t draw_contrast(const term_prior *prior, int effect, ew_random *random) {
    return effect ? choose(prior->contrast, random) + AGAINST_CONTROL : EVERY_ARM;
}

static partner draw_partner(const term_prior *prior, ew_random *random) {
    const int32_t column = choose(prior->input, random);
    return (partner){column, (float)(slope_spread * ew_random_normal(random))};
}

static int is_condition(const factor *of) {
    return of->shape == SHAPE_STEP || of->shape == SHAPE_RAMP;
}

static int can_be_negated(const term *of) {
    return of->degree == MOST_FACTORS && is_condition(&of->factors[0]) &&
           is_condition(&of->factors[1]);
}

term draw_term(const term_prior *prior, int effect, ew_random *random) {
    term drawn = {.contrast = draw_contrast(prior, effect, random)};
    drawn.degree = 1 + choose(prior->degree[effect], random);
    drawn.size = choose(prior->size[effect], random);
    for (int32_t i = 0; i < drawn.degree; i++)
        drawn.factors[i] = draw_factor(prior, choose(prior->input, random), random);
    drawn.partner_count = choose(prior->partners, random);
    for (int32_t i = 0; i < drawn.partner_count; i++)
        drawn.partners[i] = draw_partner(prior, random);
    return drawn;
}

double nudge_factor(const term_prior *prior, ew_random *random, double fineness, factor *of) {
    if (of->shape == SHAPE_LINE)
        return -INFINITY;
    const double range = is_curve(of) ? 0.05 / fineness : 0.01 / (fineness * fineness);
    const double length = 0.2 / fineness * pow(range, ew_random_uniform(random));
    of->rank += (float)(length * ew_random_normal(random));
    if (is_curve(of))
        of->rate *= (float)exp(3 * length * ew_random_normal(random));
    const double rate = fabsf(of->rate);
    if (of->rank < 0 || of->rank > 1 ||
        (is_curve(of) && (rate < least_rate || rate > most_rate[of->shape])))
        return -INFINITY;
    place_knot(prior, of);
    return 0;
}

/* Another shape or direction at about the same place. */
static void reshape(const term_prior *prior, ew_random *random, factor *of) {
    of->shape = choose(prior->shape, random);
    if (ew_random_bits(random) & 1) {
        of->rate = -of->rate;
        of->rank = 1 - of->rank;
    }
    draw_rate(random, of);
    place_knot(prior, of);
}

static double change_degree(const term_prior *prior, ew_random *random, factor *picked, term *of) {
    const double before = log_outline(prior, of);
    const int grows = (int)(ew_random_bits(random) & 1);
    if (of->degree == (grows ? MOST_FACTORS : 1))
        return -INFINITY;
    if (grows) {
        picked = &of->factors[ew_random_below(random, of->degree + 1)];
        of->factors[of->degree++] = *picked;
        *picked = draw_factor(prior, choose(prior->input, random), random);
    } else {
        *picked = of->factors[--of->degree];
    }
    if (picked == of->factors && of->partner_count)
        return -INFINITY;
    return log_outline(prior, of) - before;
}

/* A partner comes or goes. Without any, the factors' order is free, and so any may be first. */
static double change_partners(const term_prior *prior, ew_random *random, factor *picked,
                              term *of) {
    const double before = log_chance(prior->partners, of->partner_count);
    const int grows = (int)(ew_random_bits(random) & 1);
    if (of->partner_count == (grows ? MOST_PARTNERS : 0))
        return -INFINITY;
    if (!of->partner_count && !of->negated) {
        const factor first = *picked;
        *picked = of->factors[0];
        of->factors[0] = first;
    }
    if (grows) {
        of->partners[of->partner_count++] = draw_partner(prior, random);
    } else {
        partner *dropped = &of->partners[ew_random_below(random, of->partner_count)];
        *dropped = of->partners[--of->partner_count];
    }
    return log_chance(prior->partners, of->partner_count) - before;
}

static double nudge_partner(ew_random *random, term *of) {
    if (!of->partner_count)
        return -INFINITY;
    float *slope = &of->partners[ew_random_below(random, of->partner_count)].slope;
    const double before = *slope, length = 0.5 * pow(0.06, ew_random_uniform(random));
    *slope += (float)(length * ew_random_normal(random));
    return (before * before - *slope * *slope) / (2 * slope_spread * slope_spread);
}

/* Goes between "A and B" and "neither both of them nor C", which but for its sign and a constant is
 * "A and B, or C". */
static double negate(const term_prior *prior, ew_random *random, term *of) {
    if (of->degree != 2 + of->negated)
        return -INFINITY;
    const double before = log_outline(prior, of);
    of->negated = !of->negated;
    of->degree = 2 + of->negated;
    if (of->negated)
        of->factors[2] = draw_factor(prior, choose(prior->input, random), random);
    return log_outline(prior, of) - before;
}

static double change_contrast(const term_prior *prior, ew_random *random, term *of) {
    if (prior->arms == 1)
        return -INFINITY;
    const double before = log_outline(prior, of);
    of->contrast = draw_contrast(prior, (int)(ew_random_bits(random) & 1), random);
    return log_outline(prior, of) - before;
}

static double alter(const term_prior *prior, ew_random *random, term *altered) {
    factor *picked = &altered->factors[ew_random_below(random, altered->degree)];
    const double move = ew_random_uniform(random);
    if (move < 0.2)
        return nudge_factor(prior, random, 1, picked);
    if (move < 0.34)
        return nudge_partner(random, altered);
    if (move < 0.48)
        return change_partners(prior, random, picked, altered);
    if (move < 0.65)
        return change_degree(prior, random, picked, altered);
    if (move < 0.69)
        return negate(prior, random, altered);
    if (move < 0.76)
        return change_contrast(prior, random, altered);
    if (move < 0.85)
        reshape(prior, random, picked);
    else if (move < 0.9)
        *picked = draw_factor(prior, picked->input, random);
    else if (move < 0.95)
        *picked = draw_factor(prior, choose(prior->input, random), random);
    else
        altered->size = choose(prior->size[varies_effects(altered)], random);
    return 0;
}

double alter_term(const term_prior *prior, ew_random *random, term *altered) {
    const double log_ratio = alter(prior, random, altered);
    return altered->negated && !can_be_negated(altered) ? -INFINITY : log_ratio;
}

term cross_terms(const term_prior *prior, ew_random *random, const term *one, const term *other) {
    term child = *one;
    const double move = ew_random_uniform(random);
    factor *picked = &child.factors[ew_random_below(random, child.degree)];
    if (move < 0.2 && child.degree > 1) {
        *picked = child.factors[--child.degree];
    } else {
        if (move < 0.6 && child.degree < MOST_FACTORS)
            picked = &child.factors[child.degree++];
        if (move < 0.9)
            *picked = other->factors[ew_random_below(random, other->degree)];
        if (move > 0.9 || ew_random_uniform(random) < 0.2)
            reshape(prior, random, picked);
    }
    picked = &child.factors[ew_random_below(random, child.degree)];
    if (picked->shape != SHAPE_HINGE && ew_random_bits(random) & 1) {
        picked->rate = -picked->rate;
        picked->rank = 1 - picked->rank;
    }
    if (ew_random_uniform(random) < 0.3)
        child.contrast = other->contrast;
    if (child.factors[0].input != one->factors[0].input)
        child.partner_count = 0;
    child.negated |= child.degree > one->degree && ew_random_bits(random) & 1;
    child.negated &= can_be_negated(&child);
    return child;
}

#include "chosen.h"

#include <math.h>

static const double LEAST_GAIN = 0.01;

static bool has_knot(const chosen_terms *chosen, factor part) {
    return part.kind != LINE && chosen->data->cuts->counts[part.column] > 1;
}

float nearest_knot(const chosen_terms *chosen, factor part, int64_t apart) {
    float nearest = INFINITY;
    for (int64_t slot = chosen->fixed; has_knot(chosen, part) && slot < chosen->fit.count; slot++)
        for (int32_t place = 0; slot != apart && place < chosen->terms[slot].count; place++) {
            const factor other = chosen->terms[slot].factors[place];
            if (other.column == part.column && other.kind != LINE &&
                fabsf(other.knot - part.knot) < fabsf(nearest - part.knot))
                nearest = other.knot;
        }
    return nearest;
}

double cost_of(const chosen_terms *chosen, const term *own, int64_t apart) {
    double cost = TERM_COST;
    for (const factor *part = own->factors; part < own->factors + own->count; part++) {
        cost += chosen->factor_cost;
        cost += has_knot(chosen, *part) && nearest_knot(chosen, *part, apart) != part->knot
                    ? KNOT_COST
                    : 0;
        cost += part->column == chosen->data->first_index ? chosen->data->fitted_cost : 0;
    }
    return chosen->penalty * cost;
}

static double unexplained(const chosen_terms *chosen, double squares) {
    return fmax(squares, 1e-5 * chosen->rows);
}

/* The cost grows as the terms use up the rows, as in the corrected AIC. */
static double criterion_of(const chosen_terms *chosen, double squares, int64_t count, double cost) {
    return chosen->rows * log(unexplained(chosen, squares)) +
           cost * chosen->rows / fmax(chosen->rows - 2 * (double)count, 1);
}

static void try_term(chosen_terms *chosen, const term *tried) {
    term_values(chosen->data, tried, column_at(&chosen->fit, chosen->fit.count));
    put_on_trial(&chosen->fit);
}

static void swap_with_last(chosen_terms *chosen, int64_t slot) {
    const int64_t last = chosen->fit.count - 1;
    const term own = chosen->terms[slot];
    chosen->terms[slot] = chosen->terms[last];
    chosen->terms[last] = own;
    if (slot != last)
        swap_columns(&chosen->fit, slot, last);
}

static void drop_term(chosen_terms *chosen, int64_t slot) {
    chosen->cost -= cost_of(chosen, &chosen->terms[slot], slot);
    swap_with_last(chosen, slot);
    drop_last(&chosen->fit);
}

/* In place of the term in `slot`, or for -1 after the last. */
static void put_in(chosen_terms *chosen, term own, int64_t slot) {
    if (slot >= 0)
        drop_term(chosen, slot);
    try_term(chosen, &own);
    chosen->terms[chosen->fit.count] = own;
    chosen->cost += cost_of(chosen, &own, -1);
    keep_trial(&chosen->fit);
    chosen->criterion = criterion_of(chosen, chosen->fit.squares, chosen->fit.count, chosen->cost);
    if (slot >= 0)
        swap_with_last(chosen, slot);
}

bool take_best(chosen_terms *chosen, const term *options, int64_t count, bool may_join,
               int64_t slot) {
    least_squares *fit = &chosen->fit;
    const double refund = slot >= 0 ? cost_of(chosen, &chosen->terms[slot], slot) : 0;
    struct {
        int64_t option;
        double criterion;
    } best[2] = {{-1, chosen->criterion}, {-1, chosen->criterion}};
    for (int64_t k = 0; k < count; k++) {
        try_term(chosen, &options[k]);
        for (int replaces = !may_join; replaces <= (slot >= 0); replaces++) {
            const int64_t dropped = replaces ? slot : -1;
            const double cost =
                chosen->cost + cost_of(chosen, &options[k], dropped) - replaces * refund;
            const double criterion = criterion_of(chosen, squares_with_trial(fit, dropped),
                                                  fit->count + !replaces, cost);
            if (criterion < best[replaces].criterion - LEAST_GAIN)
                best[replaces].option = k, best[replaces].criterion = criterion;
        }
    }
    const int replaces = best[0].option < 0;
    const int64_t option = best[replaces].option;
    if (option < 0)
        return false;
    put_in(chosen, options[option], replaces ? slot : -1);
    return true;
}

double in_deviance(const chosen_terms *chosen, double gain) {
    return gain * chosen->rows / unexplained(chosen, chosen->fit.squares);
}

static bool is_same_factor(factor a, factor b) {
    return a.column == b.column && a.kind == b.kind && a.knot == b.knot;
}

/* The order of the factors does not matter. */
static bool is_same(const term *a, const term *b) {
    if (a->count != b->count)
        return false;
    unsigned matched = 0;
    for (const factor *part = a->factors; part < a->factors + a->count; part++) {
        int32_t place = 0;
        while (place < b->count &&
               (matched >> place & 1 || !is_same_factor(*part, b->factors[place])))
            place++;
        if (place == b->count)
            return false;
        matched |= 1U << place;
    }
    return true;
}

int64_t find_term(const term *terms, int64_t count, const term *wanted) {
    for (int64_t k = 0; k < count; k++)
        if (is_same(&terms[k], wanted))
            return k;
    return -1;
}

/* Beside its parent, a step fits as well as its mirror image. The one that leaves the parent less
 * to do is taken, so that the parent may go. */
static void turn_steps(chosen_terms *chosen) {
    for (int64_t slot = chosen->fixed; slot < chosen->fit.count; slot++)
        for (int32_t place = 0; place < chosen->terms[slot].count; place++) {
            term turned = chosen->terms[slot];
            const term parent = without(turned, place);
            const int32_t kind = turned.factors[place].kind;
            const int64_t beside = find_term(chosen->terms, chosen->fit.count, &parent);
            if ((kind != STEP_UP && kind != STEP_DOWN) || beside < chosen->fixed)
                continue;
            const double *coefficients = chosen->fit.coefficients;
            turned.factors[place].kind = kind == STEP_UP ? STEP_DOWN : STEP_UP;
            if (fabs(coefficients[beside] + coefficients[slot]) < fabs(coefficients[beside]) / 2)
                put_in(chosen, turned, slot);
        }
}

void drop_terms(chosen_terms *chosen) {
    turn_steps(chosen);
    for (;;) {
        int64_t worst = -1;
        for (int64_t slot = chosen->fixed; slot < chosen->fit.count; slot++) {
            const double criterion =
                criterion_of(chosen, squares_without(&chosen->fit, slot), chosen->fit.count - 1,
                             chosen->cost - cost_of(chosen, &chosen->terms[slot], slot));
            if (criterion < chosen->criterion)
                worst = slot, chosen->criterion = criterion;
        }
        if (worst < 0)
            return;
        drop_term(chosen, worst);
    }
}

ew_status chosen_new(const ew_host *host, const column_table *data, double penalty, term *terms,
                     int64_t fixed, chosen_terms *chosen) {
    *chosen = (chosen_terms){data, penalty, log((double)data->cuts->width), .fixed = fixed, terms};
    EW_TRY(squares_new(host, data->count, fixed + MOST_CHOSEN + 1, &chosen->fit));
    for (int64_t i = 0; i < data->count; i++) {
        const double outcome = data->roots[i] * data->outcomes[i];
        chosen->fit.residuals[i] = (float)outcome;
        chosen->fit.squares += outcome * outcome;
        chosen->rows += (double)data->roots[i] * data->roots[i];
    }
    for (int64_t slot = 0; slot < fixed; slot++) {
        try_term(chosen, &terms[slot]);
        keep_trial(&chosen->fit);
    }
    chosen->criterion = criterion_of(chosen, chosen->fit.squares, fixed, 0);
    return EW_OK;
}

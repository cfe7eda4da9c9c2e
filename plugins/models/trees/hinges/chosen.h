/* The terms chosen so far, and their criterion: n log(sum of squares), plus what they cost. */
#ifndef HINGES_CHOSEN_H
#define HINGES_CHOSEN_H

#include "squares.h"
#include "term.h"

#include <stdbool.h>

/* In units of deviance, before the penalty. A factor also costs the log of the width. */
enum { TERM_COST = 2, KNOT_COST = 3 };

typedef struct {
    const column_table *data;
    double penalty, factor_cost, rows;
    int64_t fixed; /* the first so many terms stay, and cost nothing */
    term *terms;
    least_squares fit; /* of the terms' values */
    double cost, criterion;
} chosen_terms;

ew_status chosen_new(const ew_host *host, const column_table *data, double penalty, term *terms,
                     int64_t fixed, chosen_terms *chosen);

/* Its slot among `count` terms, or -1. */
int64_t find_term(const term *terms, int64_t count, const term *wanted);

/* Beside the chosen terms, without that in `apart`, which may be -1. A knot that one of them has is
 * free. */
double cost_of(const chosen_terms *chosen, const term *own, int64_t apart);

/* Of a gain in the sum of squares. */
double in_deviance(const chosen_terms *chosen, double gain);

/* Of those that the chosen terms, without that in `apart`, have in the factor's column. It is
 * infinite if they have none, or if the factor has no knot to choose. */
float nearest_knot(const chosen_terms *chosen, factor part, int64_t apart);

/* Takes the best of `count` terms, if it lowers the criterion. It joins the others if `may_join`
 * and that helps, and otherwise replaces the one in `slot`, unless that is -1. */
bool take_best(chosen_terms *chosen, const term *options, int64_t count, bool may_join,
               int64_t slot);

/* Drops those that no longer pay. */
void drop_terms(chosen_terms *chosen);

#endif

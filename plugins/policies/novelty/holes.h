/* Regions that hold none of an arm's rows: beyond its range in a column, and rectangles in two
 * columns where chance would have put many. */
#ifndef NOVELTY_HOLES_H
#define NOVELTY_HOLES_H

#include <elsewise/data.h>
#include <elsewise/host.h>

/* It holds values from `low` up to, but not including, `high`. */
typedef struct {
    int64_t arm, features[2];
    double low[2], high[2];
    double size; /* the rows that chance would put there; beyond a range, the odds against one */
} hole;

typedef struct {
    int64_t count;
    hole *items; /* the largest first */
} hole_list;

/* Without treatments, all the rows are of arm 0. */
ew_status find_holes(const ew_host *host, const ew_rows *rows, int64_t arms, hole_list *found);

/* The size of the arm's largest hole that holds these covariates, or 0 if none does. */
double hole_size(const hole_list *holes, int64_t arm, const float *covariates);

#endif

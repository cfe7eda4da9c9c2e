/* The rows in the order of their scores, on the two sides of the cutoff. */
#ifndef DISCONTINUITY_LINEUP_H
#define DISCONTINUITY_LINEUP_H

#include <elsewise/dataset.h>
#include <stdbool.h>

enum { BELOW, ABOVE };

/* The room that each cluster has in a lineup's `totals`. */
enum { CLUSTER_TOTALS = 8 };

/* The rows from `first` to before `end`. */
typedef struct {
    int64_t first, end;
} span;

#define FOR_SPAN(i, rows) for (int64_t i = (rows).first; (i) < (rows).end; (i)++)

typedef struct {
    int64_t count, cut; /* the rows from `cut` on are above */
    double *x;          /* the score less the cutoff, ascending */
    double *weights;
    int64_t *places;   /* in the data: the rows with an outcome, and then those without */
    int32_t *clusters; /* NULL if the rows are independent */
    double *totals;    /* room to add up within clusters */
} lineup;

/* Leaves out the rows that lack a score. Those at the cutoff are above it. */
ew_status line_up(const ew_host *host, const ew_data *data, const char *running, double cutoff,
                  lineup *all);

/* Keeps the rows whose places are before `end`. */
ew_status keep_places(const ew_host *host, const lineup *all, int64_t end, lineup *kept);

span side_of(const lineup *rows, int side);

/* The side's rows that are nearer to the cutoff than the bandwidth. */
span within(const lineup *rows, int side, double bandwidth);

span at_cutoff(const lineup *rows);

/* Makes a cluster of the rows of each score, in `all` and in the rows that were kept from it. */
ew_status cluster_by_score(const ew_host *host, lineup *all, lineup *kept);

/* A side's rows are counted outwards from the cutoff, from 0. */
int64_t nearest_row(const lineup *rows, int side, int64_t rank);

static inline int64_t size_of(span rows) {
    return rows.end - rows.first;
}

/* The rows from `first` on that have its score. */
span ties_from(const lineup *rows, int64_t first);

int64_t count_scores(const lineup *rows, span among);

/* The distance to the side's `count`th different score, or else to its farthest. */
double reach_of(const lineup *rows, int side, int64_t count);

/* The same for whichever side needs more. */
double reach_of_both(const lineup *rows, int64_t count);

bool varies(const double *values, span among);

typedef struct {
    double mean, deviation;
} summary;

summary summary_of(const double *values, span among);

#endif

/* How far a row lies from the training rows of one arm, of which only group means are kept. */
#ifndef NOVELTY_NEIGHBOURS_H
#define NOVELTY_NEIGHBOURS_H

#include <elsewise/archive.h>
#include <elsewise/sdk/memory.h>

enum { IN_ONE_COLUMN, IN_ALL_COLUMNS, DISTANCE_COUNT };

enum { MOST_POINTS = 512 };

typedef struct {
    int64_t count, width; /* an arm of too few rows has no points */
    float *points;        /* count x width, scaled: the means of groups of like rows */
    float *sorted;        /* width x count: the same for each column alone */
    double *factor;       /* Cholesky factor of the rows' covariance; may be NULL */
    double high[DISTANCE_COUNT], spread[DISTANCE_COUNT]; /* of the rows' own log distances */
    int ranks[DISTANCE_COUNT]; /* a distance is to the point this near, not counting an equal one */

    double *whitened; /* count x width */
    double *squares;  /* of each whitened point */
} neighbours;

/* These two fill an arm that has its width. The rows are scaled, and enough for MOST_POINTS groups
 * at most. */
ew_status neighbours_fit(const ew_host *host, const float *rows, int64_t count, neighbours *arm);
ew_status neighbours_load(const ew_host *host, const ew_archive *archive, int64_t number,
                          neighbours *arm);

ew_status neighbours_save(const neighbours *arm, const ew_archive *archive, int64_t number);

/* For each of some scaled rows: 0 for a distance that a tenth of the arm's own rows exceed, and 1
 * for a hundredth. */
ew_status neighbours_score(const ew_host *host, const neighbours *arm, const float *rows,
                           int64_t count, double *scores);

#endif

/* How far a row lies from the training rows of one arm. */
#ifndef NOVELTY_NEIGHBOURS_H
#define NOVELTY_NEIGHBOURS_H

#include <elsewise/host.h>

enum { IN_ONE_COLUMN, IN_ALL_COLUMNS, DISTANCE_COUNT };

typedef struct {
    int64_t count, width;
    float *rows; /* count x width, scaled; all the rest follows from these */

    double *sorted;   /* width x count */
    double *factor;   /* Cholesky factor of the rows' covariance; NULL if they are too wide */
    double *whitened; /* count x width */
    double *squares;  /* of each whitened row */
    double high[DISTANCE_COUNT], spread[DISTANCE_COUNT]; /* of the rows' own log distances */
} neighbours;

/* Fills in what follows from the rows. */
ew_status neighbours_prepare(const ew_host *host, neighbours *arm);

/* For each of some scaled rows: 0 for a distance that a tenth of the arm's own rows exceed, and 1
 * for a hundredth. */
ew_status neighbours_score(const ew_host *host, const neighbours *arm, const float *rows,
                           int64_t count, double *scores);

#endif

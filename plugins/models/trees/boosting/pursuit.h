/* Projection pursuit (Friedman and Stuetzle 1981). */
#ifndef BOOSTING_PURSUIT_H
#define BOOSTING_PURSUIT_H

#include <elsewise/sdk/memory.h>

enum { MOST_MIXES = 3, MOST_MIXED = 16, PURSUIT_BLOCK = 256 };

/* Standard scores stop here, and so do a spline's knots. */
enum { REACH = 3 };

static inline float within_reach(float score) {
    return score < -REACH ? -REACH : score > REACH ? REACH : score;
}

typedef struct {
    int64_t count, width; /* rows of no weight make the count a multiple of PURSUIT_BLOCK */
    const float *scores;  /* width x count */
    const float *roots;   /* of the weights */
    float *residuals;     /* of a linear fit; they are overwritten */
    double least_gain;    /* the deviance that a ridge must explain */
} pursuit_data;

/* Finds the mixes of two or more columns that the residuals follow. `line` has the linear fit's
 * slopes. */
ew_status pursue(const ew_host *host, const pursuit_data *data, const float *line,
                 float mixes[MOST_MIXES][MOST_MIXED], int64_t *count);

#endif

/* The mean of some draws. With many arms, much of a prediction's time goes here. */
#ifndef SDK_BASICS_AVERAGE_H
#define SDK_BASICS_AVERAGE_H

#include <stdint.h>

/* Four sums, so that no addition waits for the one before it. */
static inline double ew_average(const double *values, int64_t count) {
    double sums[4] = {0};
    int64_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (int lane = 0; lane < 4; lane++)
            sums[lane] += values[i + lane];
    for (; i < count; i++)
        sums[0] += values[i];
    return (sums[0] + sums[1] + sums[2] + sums[3]) / count;
}

#endif

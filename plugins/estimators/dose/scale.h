/* The doses in rising order, which the density, the outcome's surface and the smoother share. */
#ifndef DOSE_SCALE_H
#define DOSE_SCALE_H

#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <stdint.h>

typedef struct {
    int64_t count;
    double *doses;
    int64_t *rows; /* each place's row; ties are in random order */
} dose_scale;

/* The places that hold a dose are from `first` up to `end`. These are equal if none does. */
typedef struct {
    int64_t first, end;
} places;

static inline places places_of(const dose_scale *scale, double dose) {
    return (places){ew_count_below(scale->doses, scale->count, dose),
                    ew_count_below(scale->doses, scale->count, nextafter(dose, INFINITY))};
}

static inline double dose_quantile(const dose_scale *scale, double share) {
    return scale->doses[(int64_t)round(share * (double)(scale->count - 1))];
}

#endif

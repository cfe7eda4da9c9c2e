/* Weighted local quadratic regression on the dose, with a tricube kernel over the nearest rows. */
#ifndef DOSE_SMOOTHER_H
#define DOSE_SMOOTHER_H

#include "scale.h"

/* Both arrays are by place. */
typedef struct {
    const dose_scale *scale;
    double *values, *weights;
} smoother;

typedef struct {
    double value;
    double effective_rows; /* a plain mean of as many would be as steady */
} local_fit;

/* At a dose within the scale, from the share `span` of the rows. Fills `shifts`, by place, with how
 * far the value falls when each row is left out. */
local_fit fit_locally(const smoother *data, double dose, double span, double *shifts);

#endif

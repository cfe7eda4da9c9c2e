/* Cuts that are easy to read, and are no person's value. */
#ifndef ESTIMATORS_ROUNDEST_H
#define ESTIMATORS_ROUNDEST_H

#include <math.h>

/* From `low` up to but not including `high`, as the rows' floats would compare with it. */
static inline double roundest_between(double low, double high, double origin) {
    enum { MOST_DIGITS = 17 };
    const int coarsest = (int)ceil(log10(fmax(fabs(low + origin), fabs(high + origin))));
    for (int power = coarsest; power > coarsest - MOST_DIGITS; power--) {
        const double step = pow(10, power), below = floor((low + origin) / step);
        for (int k = 0; k < 2; k++) {
            const float cut = (float)((below + k) * step - origin);
            if (cut >= low && cut < high)
                return (below + k) * step;
        }
    }
    return low + origin;
}

#endif

#include "analysis/figures.h"

#include <math.h>
#include <stdlib.h>

json_t *figure(double value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.6g", value);
    return isfinite(value) ? json_real(strtod(digits, NULL)) : json_null();
}

json_t *figures(const double *values, int64_t count) {
    json_t *array = json_array();
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(array, figure(values[i]));
    return array;
}

double figure_value(const json_t *json) {
    return json_is_number(json) ? json_number_value(json) : NAN;
}

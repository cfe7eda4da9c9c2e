#include "report/axis.h"

#include "base/scope.h"
#include "report/page.h"

void axis_include(axis *range, double value) {
    if (!isfinite(value))
        return;
    range->low = fmin(range->low, value);
    range->high = fmax(range->high, value);
}

void axis_finish(axis *range, int ticks) {
    if (!isfinite(range->high - range->low))
        *range = (axis){.low = 0, .high = 1};
    const double size = fmax(fabs(range->low), fabs(range->high));
    if (range->high - range->low <= 1e-5 * size || size < 1e-300) {
        const double margin = size < 1e-300 ? 1 : size / 10;
        *range = (axis){.low = range->low - margin, .high = range->high + margin};
    }
    const double rough = (range->high - range->low) / ticks, decade = pow(10, floor(log10(rough)));
    const double leading = rough / decade;
    range->step = decade * (leading < 1.5 ? 1 : leading < 3.5 ? 2 : leading < 7.5 ? 5 : 10);
    range->low = floor(range->low / range->step + 1e-9) * range->step;
    range->high = ceil(range->high / range->step - 1e-9) * range->step;
}

int axis_tick_count(const axis *range) {
    return (int)lround((range->high - range->low) / range->step) + 1;
}

double axis_tick(const axis *range, int tick) {
    return (round(range->low / range->step) + tick) * range->step;
}

const char *axis_label(const ew_host *host, const axis *range, int tick) {
    const double value = axis_tick(range, tick);
    if (value == 0)
        return "0";
    if (range->low >= 1500 && range->high <= 2500 && range->step >= 1)
        return ew_format(host, "%.0f", value); /* likely a year, which has no comma */
    const int digits = (int)(floor(log10(fabs(value)) + 1e-9) - floor(log10(range->step) + 1e-9));
    if (range->step >= 1e6 && range->step < 1e9)
        return ew_format(host, "%sM", number_text(host, value / 1e6, digits + 1));
    return number_text(host, value * (1 + 1e-12), digits + 1);
}

double axis_position(const axis *range, double value) {
    return (value - range->low) / (range->high - range->low);
}

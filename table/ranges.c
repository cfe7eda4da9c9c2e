#include "table/ranges.h"

static double limit_of(const ew_column *column, const char *side, double none) {
    const ew_texts *codes = &column->reading.missing;
    double nearest = none, limit;
    for (int64_t k = 0; k < codes->count; k++)
        if (strncmp(codes->items[k], side, strlen(side)) == 0 &&
            ew_parse_number(codes->items[k] + strlen(side), &limit))
            nearest = none > 0 ? fmin(nearest, limit) : fmax(nearest, limit);
    return nearest;
}

void ew_empty_cells_past_limits(const ew_column *column) {
    const double high = limit_of(column, "above ", INFINITY),
                 low = limit_of(column, "below ", -INFINITY);
    for (int64_t i = 0; i < column->table->row_count && (isfinite(low) || isfinite(high)); i++) {
        const double number = ew_cell_number(column, i);
        if (isfinite(number) && (number < low || number > high))
            ew_set_cell(column, i, ew_word_cell(-1));
    }
}

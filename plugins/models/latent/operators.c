#include "operators.h"

#include <math.h>

const ew_tensor *ew_paired_normal(ew_tape *tape, int64_t rows, int64_t count, int64_t columns) {
    if (count % 2 != 0)
        return ew_normal(tape, rows * count, columns);
    const ew_tensor *half = ew_normal(tape, rows * count / 2, columns);
    return ew_reshape(ew_concat(half, ew_affine(half, -1, 0)), rows * count, columns);
}

const ew_tensor *ew_draw_flags(const ew_tensor *logits, const ew_tensor *normals) {
    const ew_tensor *chances = ew_sigmoid(logits);
    if (!chances || !normals)
        return NULL;
    const int64_t rows = ew_row_count(chances), columns = ew_column_count(chances);
    if (ew_row_count(normals) != rows || ew_column_count(normals) != columns)
        return ew_misfit(ew_tape_of(chances), __func__);
    const float *chance = ew_values(chances), *normal = ew_values(normals);
    float *flag;
    const ew_tensor *flags = ew_blank(ew_tape_of(chances), rows, columns, &flag);
    for (int64_t i = 0; flags && i < rows * columns; i++)
        flag[i] = erfcf(normal[i] * (float)M_SQRT1_2) < 2 * chance[i];
    return flags;
}

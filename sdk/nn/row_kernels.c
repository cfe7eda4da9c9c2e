#include "nn/row_kernels.h"

/* A row's last vector overlaps the one before it, and is computed first, from untouched values. */
INLINE void move_block(const float *from, int64_t from_stride, int64_t rows, int64_t columns,
                       float *to, int64_t to_stride, int add) {
    const int64_t last = columns - LANES;
    if (last < 0) {
        for (int64_t j = 0; j < columns; j++)
            for (int64_t i = 0; i < rows; i++) {
                const float value = from[i * from_stride + j];
                to[i * to_stride + j] = add ? to[i * to_stride + j] + value : value;
            }
        return;
    }
    for (int64_t i = 0; i < rows; i++, from += from_stride, to += to_stride) {
        const floats tail = add ? load(to + last) + load(from + last) : load(from + last);
        for (int64_t j = 0; j < last; j += LANES)
            store(to + j, add ? load(to + j) + load(from + j) : load(from + j));
        store(to + last, tail);
    }
}

void BY_ROWS(copy_block)(const float *from, int64_t from_stride, int64_t rows, int64_t columns,
                         float *to, int64_t to_stride) {
    move_block(from, from_stride, rows, columns, to, to_stride, 0);
}

void BY_ROWS(add_block)(const float *from, int64_t from_stride, int64_t rows, int64_t columns,
                        float *to, int64_t to_stride) {
    move_block(from, from_stride, rows, columns, to, to_stride, 1);
}

void BY_ROWS(add_column_sums)(const float *from, int64_t rows, int64_t columns, float *sums) {
    enum { BAND = 64 }; /* rows that stay in the cache from one vector of columns to the next */
    for (int64_t first = 0; first < rows; first += BAND) {
        const int64_t end = first + BAND < rows ? first + BAND : rows;
        for (int64_t j = 0; j < columns; j += LANES) {
            floats even = {0}, odd = {0};
            int64_t i = first;
            for (; i + 1 < end; i += 2) {
                even += load(from + i * columns + j);
                odd += load(from + (i + 1) * columns + j);
            }
            even += i < end ? odd + load(from + i * columns + j) : odd;
            const ints inside = lane_numbers() < (int32_t)(columns - j);
            store(sums + j, load(sums + j) + only_where(inside, even));
        }
    }
}

void BY_ROWS(add_row_sums)(const float *from, int64_t rows, int64_t columns, float *sums) {
    const int64_t whole = columns / LANES * LANES;
    const ints inside = lane_numbers() < (int32_t)(columns - whole);
    for (int64_t i = 0; i < rows; i++, from += columns) {
        floats sum = only_where(inside, load(from + whole));
        for (int64_t j = 0; j < whole; j += LANES)
            sum += load(from + j);
        sums[i] += sum_of_lanes(sum);
    }
}

void BY_ROWS(spread_rows)(const float *column, int64_t rows, int64_t columns, float *to) {
    for (int64_t i = 0; i < rows; i++, to += columns) {
        const floats value = splat(column[i]);
        for (int64_t j = 0; j < columns; j += LANES)
            store(to + j, value);
    }
}

double BY_ROWS(sum_of_squares)(const float *values, int64_t count) {
    enum { RUN = 256 }; /* short enough to sum in float */
    double total = 0;
    for (int64_t first = 0; first < count; first += RUN) {
        floats sum = {0};
        for (int64_t i = first; i < first + RUN && i < count; i += LANES)
            sum += load(values + i) * load(values + i);
        total += sum_of_lanes(sum);
    }
    return total;
}

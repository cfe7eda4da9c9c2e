#include "people.h"

#include <math.h>
#include <string.h>

/* Few digits, so that a file can hold the very same numbers. */
static double scatter(int row, double step) {
    return round(128 * fmod(row * step, 1)) / 128;
}

const ew_frame *make_people(people *made, int count) {
    static const char *const towns[] = {"Århus", "Bath", "Cork", NULL};
    for (int i = 0; i < count; i++) {
        const double age = 2 * scatter(i, sqrt(2)) - 1;
        made->taken[i] = scatter(i, sqrt(3)) < 0.5 + age / 4;
        made->wage[i] = 2 * age + made->taken[i] * (1 + age) + scatter(i, sqrt(5)) / 2;
        made->age[i] = i == 7 ? NAN : age;
        made->town[i] = towns[(int)(3.99 * scatter(i, sqrt(7)))];
    }
    made->columns[0] = (ew_frame_column){"age", .numbers = made->age};
    made->columns[1] = (ew_frame_column){"town", .texts = made->town};
    made->columns[2] = (ew_frame_column){"taken", .numbers = made->taken};
    made->columns[3] = (ew_frame_column){"wage", .numbers = made->wage};
    made->frame = (ew_frame){sizeof(ew_frame), sizeof(ew_frame_column), count, 4, made->columns};
    return &made->frame;
}

static uint64_t mix(uint64_t hash, const void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 1099511628211U;
    return hash;
}

uint64_t frame_hash(const ew_frame *frame) {
    uint64_t hash = 1;
    for (int64_t j = 0; j < frame->column_count; j++) {
        const ew_frame_column *column = ew_frame_column_at(frame, j);
        hash = mix(hash, column->name, strlen(column->name));
        for (int64_t i = 0; i < frame->row_count; i++) {
            const float number =
                column->numbers && !isnan(column->numbers[i]) ? column->numbers[i] : 0;
            const char *text = column->texts && column->texts[i] ? column->texts[i] : "";
            hash = mix(mix(hash, &number, sizeof number), text, strlen(text) + 1);
        }
    }
    return hash;
}

uint64_t text_hash(const char *text) {
    return mix(1, text, strlen(text));
}

#include "samples.h"

#include <math.h>
#include <stdlib.h>

/* Numbers may differ by another processor's rounding, and a line may have gained columns. */
static bool begins_like(const char *got, const char *expected) {
    for (;;) {
        const size_t length = strcspn(expected, ",\n"), got_length = strcspn(got, ",\n");
        char *end;
        const double number = strtod(expected, &end);
        const bool same = length == got_length && strncmp(got, expected, length) == 0;
        const bool close = length > 0 && got_length > 0 && end == expected + length &&
                           fabs(strtod(got, NULL) - number) <= 1e-3 * (1 + fabs(number));
        if (expected[length] != ',' || got[got_length] != ',' || !(same || close))
            return (same || close) && expected[length] != ',';
        got += got_length + 1;
        expected += length + 1;
    }
}

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

void expect_same_lines(const char *got, const char *path) {
    for (const char *line = read_file(path, NULL); *line; line = next_line(line)) {
        while (*got && !begins_like(got, line))
            got = next_line(got);
        cr_assert(*got, "%s: this line is gone: %.*s", path, (int)strcspn(line, "\n"), line);
        got = next_line(got);
    }
}

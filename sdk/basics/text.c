#include <elsewise/sdk/memory.h>

#include <ctype.h>
#include <string.h>

char *ew_format(const ew_host *host, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = EW_NEW(host, char, length + 1);
    if (!text)
        return NULL;
    va_start(arguments, format);
    vsnprintf(text, length + 1, format, arguments);
    va_end(arguments);
    return text;
}

ew_short_name ew_name(const char *format, ...) {
    ew_short_name name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

char *ew_join(const ew_host *host, const char *const *words, int64_t count, const char *separator) {
    size_t length = 1;
    for (int64_t i = 0; i < count; i++)
        length += strlen(words[i]) + strlen(separator);
    char *text = EW_NEW(host, char, (int64_t)length), *end = text;
    for (int64_t i = 0; text && i < count; i++)
        end = stpcpy(stpcpy(end, i > 0 ? separator : ""), words[i]);
    return text;
}

enum { LONGEST_WORD = 64 };

static int smaller(int a, int b) {
    return a < b ? a : b;
}

/* Edits between two words, ignoring case, where swapping two neighbours is one edit. */
static int edit_distance(const char *a, const char *b) {
    const int rows = (int)strnlen(a, LONGEST_WORD), columns = (int)strnlen(b, LONGEST_WORD);
    int cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            const int differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            cost[i][j] =
                smaller(cost[i - 1][j - 1] + differ, smaller(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

const char *ew_closest(const char *word, const char *const *candidates, int64_t count) {
    const char *closest = NULL;
    int shortest = (int)strnlen(word, LONGEST_WORD) / 3 + 2;
    for (int64_t i = 0; i < count; i++) {
        const int distance = edit_distance(word, candidates[i]);
        if (distance < shortest) {
            shortest = distance;
            closest = candidates[i];
        }
    }
    return closest;
}

ew_status ew_reserve(const ew_host *host, void *items, int64_t *capacity, int64_t needed,
                     int64_t item_size) {
    if (needed <= *capacity)
        return EW_OK;
    const int64_t room = needed > 2 * *capacity ? needed : 2 * *capacity;
    void *old, *grown = host->allocate(host, room, item_size);
    if (!grown)
        return EW_FAILED;
    memcpy(&old, items, sizeof old);
    if (old)
        memcpy(grown, old, *capacity * item_size);
    host->release(host, old);
    memcpy(items, &grown, sizeof grown);
    *capacity = room;
    return EW_OK;
}

/* The text in a table: a numbered set of words. */
#ifndef TABLE_WORDS_H
#define TABLE_WORDS_H

#include <elsewise/host.h>
#include <elsewise/sdk/words.h>

/* Starts zeroed. Words are numbered from 0, in the order they were first added. */
typedef struct {
    int64_t count;
    const char **items;

    int64_t room, slot_count, spare_bytes;
    int64_t *slots; /* a hash table of numbers, each plus 1 */
    char *spare;
} ew_words;

/* Copies `word` in, unless it is there. */
ew_status ew_words_add(const ew_host *host, ew_words *words, const char *word, int64_t *number);
int64_t ew_words_find(const ew_words *words, const char *word); /* -1 if it is not there */

/* Finds names as people retype them: exactly, or else whatever their case and outer spaces. */
typedef struct {
    ew_words exact, folded;
    int64_t *by_exact, *by_folded;
} ew_index;

enum { EW_ABSENT = -1, EW_AMBIGUOUS = -2 };

ew_status ew_index_new(const ew_host *host, const char *const *names, int64_t count,
                       ew_index *index);
ew_status ew_index_find(const ew_host *host, const ew_index *index, const char *name,
                        int64_t *position);

/* A new copy in the one form that all its spellings share: composed accents, plain spaces, none at
 * the ends and, unless `keep_case`, lower case. NULL if there is no memory. */
char *ew_fold(const ew_host *host, const char *word, int keep_case);

/* Steps over spaces, tabs and no-break spaces at both ends. */
static inline const char *ew_trim(const char *text, int64_t *length) {
    if (*length > 0 && (signed char)text[0] > ' ' && (signed char)text[*length - 1] > ' ')
        return text;
    for (;;) {
        const int64_t n = *length;
        if (n > 0 && (text[n - 1] == ' ' || text[n - 1] == '\t'))
            *length -= 1;
        else if (n > 1 && text[n - 1] == '\xA0' && text[n - 2] == '\xC2')
            *length -= 2;
        else if (n > 0 && (text[0] == ' ' || text[0] == '\t'))
            text += 1, *length -= 1;
        else if (n > 1 && text[0] == '\xC2' && text[1] == '\xA0')
            text += 2, *length -= 2;
        else
            return text;
    }
}

#endif

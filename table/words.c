#include "table/words.h"

#include <elsewise/sdk/memory.h>
#include <string.h>
#include <utf8proc.h>

/* FNV-1a, with the high bits folded into the low ones that pick a slot. */
static uint64_t hash(const char *word) {
    uint64_t bits = 0xCBF29CE484222325U;
    for (; *word; word++)
        bits = (bits ^ (unsigned char)*word) * 0x100000001B3U;
    return bits ^ bits >> 32;
}

static int64_t *slot_of(const ew_words *words, const char *word) {
    for (uint64_t at = hash(word);; at++) {
        int64_t *slot = &words->slots[at & (words->slot_count - 1)];
        if (*slot == 0 || strcmp(words->items[*slot - 1], word) == 0)
            return slot;
    }
}

int64_t ew_words_find(const ew_words *words, const char *word) {
    return words->count > 0 ? *slot_of(words, word) - 1 : -1;
}

static ew_status add_slots(const ew_host *host, ew_words *words) {
    host->release(host, words->slots);
    words->slot_count = words->slot_count ? 4 * words->slot_count : 16;
    words->slots = EW_NEW(host, int64_t, words->slot_count);
    if (!words->slots)
        return EW_FAILED;
    for (int64_t i = 0; i < words->count; i++)
        *slot_of(words, words->items[i]) = i + 1;
    return EW_OK;
}

ew_status ew_words_add(const ew_host *host, ew_words *words, const char *word, int64_t *number) {
    if (2 * words->count >= words->slot_count)
        EW_TRY(add_slots(host, words));
    int64_t *slot = slot_of(words, word);
    if (*slot == 0) {
        const int64_t size = (int64_t)strlen(word) + 1;
        if (size > words->spare_bytes) {
            words->spare_bytes = size + 8 * words->slot_count;
            words->spare = EW_NEW(host, char, words->spare_bytes);
            if (!words->spare)
                return EW_FAILED;
        }
        EW_TRY(ew_reserve(host, &words->items, &words->room, words->count + 1, sizeof(char *)));
        words->items[words->count] = memcpy(words->spare, word, size);
        words->spare += size;
        words->spare_bytes -= size;
        *slot = ++words->count;
    }
    *number = *slot - 1;
    return EW_OK;
}

char *ew_fold(const ew_host *host, const char *word, int keep_case) {
    int64_t length = (int64_t)strlen(word);
    word = ew_trim(word, &length);
    if (length > 1 && word[0] == '\'' && strchr("=+-@", word[1]))
        word++, length--; /* the apostrophe that stops a spreadsheet from running a cell */

    const utf8proc_option_t options =
        UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE | (keep_case ? 0 : UTF8PROC_CASEFOLD);
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)word;
    const int64_t count = utf8proc_decompose(bytes, length, NULL, 0, options);
    if (count < 0) /* not UTF-8, which only a name from the command line can be */
        return ew_format(host, "%s", word);
    utf8proc_int32_t *letters = EW_NEW(host, utf8proc_int32_t, count + 1);
    if (letters) {
        utf8proc_decompose(bytes, length, letters, count, options);
        utf8proc_reencode(letters, count, options);
    }
    return (char *)letters;
}

static ew_status enter(const ew_host *host, ew_words *words, int64_t *positions, const char *name,
                       int64_t position) {
    const int64_t known = words->count;
    int64_t number;
    EW_TRY(ew_words_add(host, words, name, &number));
    positions[number] = number < known ? EW_AMBIGUOUS : position;
    return EW_OK;
}

ew_status ew_index_new(const ew_host *host, const char *const *names, int64_t count,
                       ew_index *index) {
    *index = (ew_index){.by_exact = EW_NEW(host, int64_t, count),
                        .by_folded = EW_NEW(host, int64_t, count)};
    if (!index->by_exact || !index->by_folded)
        return EW_FAILED;
    for (int64_t i = 0; i < count; i++) {
        const char *folded = ew_fold(host, names[i], 0);
        if (!folded)
            return EW_FAILED;
        EW_TRY(enter(host, &index->exact, index->by_exact, names[i], i));
        EW_TRY(enter(host, &index->folded, index->by_folded, folded, i));
        host->release(host, folded);
    }
    return EW_OK;
}

ew_status ew_index_find(const ew_host *host, const ew_index *index, const char *name,
                        int64_t *position) {
    int64_t number = ew_words_find(&index->exact, name);
    if (number >= 0) {
        *position = index->by_exact[number];
        return EW_OK;
    }
    const char *folded = ew_fold(host, name, 0);
    if (!folded)
        return EW_FAILED;
    number = ew_words_find(&index->folded, folded);
    *position = number >= 0 ? index->by_folded[number] : EW_ABSENT;
    host->release(host, folded);
    return EW_OK;
}

#include "base/list.h"

#include "base/need.h"

#include <math.h>
#include <string.h>

typedef LIST_OF(char) any_list;

void *list_add(const ew_host *host, void *list, size_t item_size, const void *item) {
    any_list grown;
    memcpy(&grown, list, sizeof grown);
    const char *old = grown.items;
    /* Its room is the next power of two. */
    if ((grown.count & (grown.count - 1)) == 0) {
        grown.items = host->allocate(host, grown.count ? 2 * grown.count : 1, (int64_t)item_size);
        if (!grown.items)
            return NULL;
        if (grown.count > 0)
            memcpy(grown.items, old, grown.count * item_size);
    }
    char *added = grown.items + grown.count++ * item_size;
    if (item)
        memcpy(added, item, item_size);
    if (old != grown.items)
        host->release(host, old);
    memcpy(list, &grown, sizeof grown);
    return added;
}

void *list_find(const void *list, size_t item_size, const char *name) {
    any_list all;
    memcpy(&all, list, sizeof all);
    for (int64_t i = 0; i < all.count; i++)
        if (strcmp(*(const char **)(all.items + i * item_size), name) == 0)
            return all.items + i * item_size;
    return NULL;
}

double number_named(named_numbers numbers, const char *name) {
    const named_number *found = FIND(numbers, name);
    return found ? found->value : NAN;
}

const char *text_named(named_texts texts, const char *name) {
    const named_text *found = FIND(texts, name);
    return found ? found->text : NULL;
}

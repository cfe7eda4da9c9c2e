/* Arrays that grow in host memory. A list starts zeroed. */
#ifndef BASE_LIST_H
#define BASE_LIST_H

#include <elsewise/host.h>

// NOLINTBEGIN(bugprone-macro-parentheses): types cannot be parenthesised
#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        int64_t count;                                                                             \
        type *items;                                                                               \
    }
#define FOR_EACH(type, item, list)                                                                 \
    for (type *item = (list).items; item && item < (list).items + (list).count; item++)
// NOLINTEND(bugprone-macro-parentheses)

typedef LIST_OF(double) number_list;
typedef LIST_OF(const char *) text_list;

typedef struct {
    const char *name;
    double value;
} named_number;

typedef struct {
    const char *name, *text;
} named_text;

typedef LIST_OF(named_number) named_numbers;
typedef LIST_OF(named_text) named_texts;

/* Adds a copy of `item`, or a zeroed one for NULL, and gives its place; NULL without memory. The
 * items may move. Only a list that grew by this function alone can grow further. */
void *list_add(const ew_host *host, void *list, size_t item_size, const void *item);

/* `ADD(host, numbers, (named_number){"rmse", 0.1})`. The item is an lvalue of the list's type. */
#define ADD(host, list, ...)                                                                       \
    list_add((host), &(list), sizeof *(list).items, 1 ? &(__VA_ARGS__) : (list).items)

/* The same for a zeroed item, which is there to be filled in. */
#define ADD_NEW(host, list) list_add((host), &(list), sizeof *(list).items, NULL)

/* In a list whose items start with their name: the one of this name, or NULL. */
void *list_find(const void *list, size_t item_size, const char *name);
#define FIND(list, name) list_find(&(list), sizeof *(list).items, (name))

/* NAN and NULL for a name that is not there. */
double number_named(named_numbers numbers, const char *name);
const char *text_named(named_texts texts, const char *name);

#endif

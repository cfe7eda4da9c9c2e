/* What the English in a column's name, or in an outcome's values, suggests. A name may prompt a
 * question, and never decides one. */
#ifndef CHECKS_NAMES_H
#define CHECKS_NAMES_H

#include <elsewise/host.h>
#include <stdbool.h>

/* Whether one of its words is in a list such as "dose|arm|treat*". */
bool has_word(const char *name, const char *list);

/* Whether it has only one word, and that is in the list. */
bool is_named(const char *name, const char *list);

/* Whether its values would be people, places or the like. */
bool names_a_unit(const char *name);

/* Above 0 if the first seems measured later than the second, below 0 if earlier, or else 0. */
int compare_times(const char *first, const char *second);

/* 1 for a thing to seek, such as "Alive" or "not readmitted", -1 for one to avoid, or else 0. */
int goodness_of(const char *text);

/* As a user types it in a shell: "--unit state --period 'fiscal year'" for {"unit", "state",
 * "period", "fiscal year", NULL}. NULL without memory. */
const char *flags_of(const ew_host *host, const char *const *pairs);
#define FLAGS(host, ...) flags_of(host, (const char *const[]){__VA_ARGS__, NULL})

#endif

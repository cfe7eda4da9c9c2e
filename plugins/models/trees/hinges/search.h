/* Chooses the terms that lower n log(sum of squares) by more than they cost. */
#ifndef HINGES_SEARCH_H
#define HINGES_SEARCH_H

#include "term.h"

typedef struct {
    double penalty;
    int64_t rounds;
} search_settings;

/* The first `*count` terms stay, and `terms` has room for MOST_CHOSEN + 1 more. */
ew_status search_terms(const ew_host *host, const column_table *data,
                       const search_settings *settings, uint64_t seed, term *terms, int64_t *count);

#endif

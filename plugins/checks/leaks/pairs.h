/* Two columns that give away the outcome or the treatment together, though neither does so alone:
 * a change, a total, a ratio, or the days between two dates. */
#ifndef CHECKS_PAIRS_H
#define CHECKS_PAIRS_H

#include "signs.h"

typedef struct {
    const ew_sheet_column *column;
    const char *sign; /* as in "gives away the outcome"; NULL if there is none */
    bool leaks_alone;
    bool is_settled; /* so it is not to be asked about, though its partner may be */
} suspect;

/* Gives signs to some of `all`, which has one for each of the sheet's columns. */
ew_status find_leaking_pairs(const ew_host *host, const leak_search *search, suspect *all);

#endif

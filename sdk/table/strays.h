/* Numbers too far from the rest of their column to be believed: slips, and codes such as -999. */
#ifndef SDK_TABLE_STRAYS_H
#define SDK_TABLE_STRAYS_H

#include "table/profile.h"

typedef struct {
    int64_t count;
    double low, high;  /* of the other numbers */
    int are_codes;     /* for a missing value, by their look and because they recur */
    int may_be_true;   /* so that leaving their rows out could do more harm than they do */
    const char *story; /* as in "holds 9999 in row 18 (line 19), far from ..." */
} ew_strays;

/* `profile` is of the chosen rows. */
ew_status ew_find_strays(const ew_host *host, const ew_column *column, const uint8_t *chosen,
                         const ew_profile *profile, ew_strays *strays);

static inline int ew_is_stray(const ew_strays *strays, double number) {
    return strays->count > 0 && isfinite(number) && (number < strays->low || number > strays->high);
}

#endif

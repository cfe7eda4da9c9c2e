/* Columns that tell the treatment or the outcome too well to be ordinary covariates. */
#ifndef SDK_TABLE_LEAKS_H
#define SDK_TABLE_LEAKS_H

#include "table/findings.h"
#include "table/sample.h"

/* Fewer rows than this may be set apart by chance. */
enum { EW_FEWEST_OF_A_KIND = 8 };

/* A shuffled sample, and room to work on one column or one combination of two. */
typedef struct {
    const ew_sample *sample;
    ew_entry *by_outcome;
    double *keys; /* for the caller to fill: NaN where one is missing */
    ew_entry *by_key;
    double *key_ranks, *target;
} ew_leak_search;

typedef struct {
    enum {
        EW_NO_LEAK,
        EW_TELLS_TREATMENT,
        EW_TELLS_OUTCOME,
        EW_BANDS_OUTCOME,
        EW_LIMITS_OUTCOME
    } kind;
    int is_certain;    /* of the outcome: it leaves next to no doubt in any row */
    int64_t fixed_arm; /* of the treatment: an arm in which the key has one value, or -1 */
} ew_leak;

ew_status ew_start_leak_search(const ew_host *host, const ew_sample *sample,
                               ew_leak_search *search);

/* What the keys give away. `ordered` says that they are amounts, and not the numbers of levels. */
ew_leak ew_test_keys(const ew_leak_search *search, int ordered);

/* Sets the flaw of each column that leaks alone. */
ew_status ew_find_leaks(const ew_host *host, const ew_leak_search *search, ew_findings *found);

#endif

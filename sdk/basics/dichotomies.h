/* Arms in a row, divided in two again and again until each stands alone. */
#ifndef SDK_BASICS_DICHOTOMIES_H
#define SDK_BASICS_DICHOTOMIES_H

#include <elsewise/archive.h>
#include <elsewise/data.h>
#include <elsewise/host.h>

/* Each place but the first is the middle of one dichotomy, which sets the places from its first to
 * just before the middle against those from the middle to just before its end. */
typedef struct {
    int32_t *order;         /* the arm in each place */
    int32_t *firsts, *ends; /* by middle */
    double *shares; /* by middle: the upper side's, if there are too few rows for a fit; else 0 */
} ew_dichotomies;

/* Also copies the rows in the order of their places, and gives where each place starts among them.
 */
ew_status ew_dichotomies_choose(const ew_host *host, const ew_rows *rows, ew_dichotomies *nested,
                                ew_rows *ordered, const int64_t **starts);

/* Dichotomies that are all NULL save nothing, and load as that. */
ew_status ew_dichotomies_save(const ew_dichotomies *nested, int64_t arms,
                              const ew_archive *archive);
ew_status ew_dichotomies_load(const ew_host *host, int64_t arms, const ew_archive *archive,
                              ew_dichotomies *nested);

#endif

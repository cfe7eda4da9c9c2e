/* Weighing the members by cross-validation. */
#ifndef AUTO_VALIDATION_H
#define AUTO_VALIDATION_H

#include "stacking.h"

/* The same rows twice: as the data has them, and from make_robust_rows. */
typedef struct {
    const ew_rows *given;
    ew_rows robust;
} member_rows;

static inline const ew_rows *rows_for_member(const member_rows *rows, const member_list *members,
                                             int64_t member) {
    return members->robust[member] ? &rows->robust : rows->given;
}

/* Cuts the rows into `folds`, and holds them out in turn until `enough` rows have been. */
ew_status cross_validate(const ew_host *host, const member_rows *both, int64_t folds,
                         int64_t enough, uint64_t seed, member_list *members);

#endif

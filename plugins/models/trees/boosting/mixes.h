/* Mixes of covariates along which the outcome curves. Each becomes one more column, since trees and
 * products of single columns need very many terms to follow such a curve. */
#ifndef BOOSTING_MIXES_H
#define BOOSTING_MIXES_H

#include "pursuit.h"

#include <elsewise/model.h>

typedef struct {
    int64_t count, width;
    int32_t features[MOST_MIXED];
    float centres[MOST_MIXED], scales[MOST_MIXED];
    float slopes[MOST_MIXES][MOST_MIXED]; /* of the standard scores */
} mix_list;

/* They are learned from the first rows of `order`. */
ew_status mixes_fit(const ew_host *host, const ew_rows *rows, const int64_t *order,
                    mix_list *mixes);

/* Gives rows x mixes values, or NULL if there is no memory. */
float *mixes_of(const ew_host *host, const mix_list *mixes, const ew_rows *rows);

ew_status mixes_save(const mix_list *mixes, const ew_archive *archive);
ew_status mixes_load(const ew_host *host, const ew_schema *schema, const ew_archive *archive,
                     mix_list *mixes);

#endif

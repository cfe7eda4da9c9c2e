/* Some of a study's usable rows: enough to see a strong relation, at a cost that does not grow. */
#ifndef SDK_TABLE_SAMPLE_H
#define SDK_TABLE_SAMPLE_H

#include "table/plan.h"

typedef struct {
    const ew_study *study;
    int64_t count;
    int64_t *rows;
    double *outcomes, *ranks; /* ranks of the outcomes, which no stray value can sway */
    double *usual;            /* 1 for a row with the commonest arm, or a bundle's first flag */
} ew_sample;

/* About `most` rows: shuffled, or else in stretches of neighbours in the file's order. */
ew_status ew_draw_sample(const ew_host *host, const ew_study *study, int64_t most, int shuffled,
                         ew_sample *sample);

/* 1 where a row has the `k`th arm or flag, or more than the mean dose, and otherwise 0. */
void ew_mark_arm(const ew_sample *sample, int64_t k, double *marks);

/* A column's numbers, with NaN for the cells that have none. */
void ew_sample_numbers(const ew_sample *sample, const ew_column *column, double *numbers);

typedef struct {
    double key; /* -INFINITY if it is missing */
    int64_t at;
} ew_entry;

/* By key, and then by place. */
void ew_sort_entries(const double *keys, int64_t count, ew_entry *entries);

/* Ties share their mean rank. A missing key has NaN. */
void ew_rank_entries(const ew_entry *entries, int64_t count, double *ranks);

/* Over the places where both are finite; 0 if either is constant there. */
double ew_correlation(const double *a, const double *b, int64_t count);

#endif

/* The value labels of a Stata, SPSS or SAS file. Cells hold the codes until these are applied. */
#ifndef TABLE_LABELS_H
#define TABLE_LABELS_H

#include "table/table.h"

/* NULL if the code has none. */
const char *ew_label_of(const ew_column *column, double code);

/* For a value in an option, which may be a code: what the cells now hold for it. */
const char *ew_as_labelled(const ew_column *column, const char *value);

/* Puts labels in place of codes if every code in the column has one, and there are at most `most`.
 * Otherwise the column holds amounts: its labels if they are all numbers, and else its codes, but
 * for those with a label such as "don't know". */
ew_status ew_apply_labels(const ew_host *host, ew_column *column, int64_t most);

/* For a column of 0 and 1: goes by the labels, if they tell yes from no. */
ew_status ew_apply_flag_labels(const ew_host *host, ew_column *column);

/* For a category that a model knows by `levels`, which may be its labels or its codes. */
ew_status ew_follow_labels(const ew_host *host, ew_column *column, ew_texts levels);

#endif

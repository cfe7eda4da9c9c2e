/* The value labels of a Stata, SPSS or SAS file. Cells hold the codes until these are applied. */
#ifndef SDK_TABLE_LABELS_H
#define SDK_TABLE_LABELS_H

#include "table/table.h"

/* NULL if the code has none. */
const char *ew_label_of(const ew_column *column, double code);

/* For a value in an option, which may be a code: what the cells now hold for it. */
const char *ew_as_labelled(const ew_column *column, const char *value);

/* Puts labels in place of codes if every code in the column has one, and there are at most `most`.
 * Otherwise the codes are amounts, but for those with a label such as "don't know". */
ew_status ew_apply_labels(const ew_host *host, ew_column *column, int64_t most);

/* Puts each label in place of its code, or only those that mean a missing value. */
ew_status ew_replace_codes(const ew_host *host, ew_column *column, int only_gaps);

#endif

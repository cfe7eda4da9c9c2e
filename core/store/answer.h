/* What an estimator gave, in the host's own memory. A text that it left out is "", and a group
 * that it left out is "all". */
#ifndef CORE_STORE_ANSWER_H
#define CORE_STORE_ANSWER_H

#include "basics/list.h"
#include "store/fields.h"

#include <elsewise/estimator.h>

/* As ew_series. An array that was NULL is empty. */
typedef struct {
    const char *label;
    uint32_t mark;
    number_list x, y, low, high;
    text_list names, details;
} saved_series;

/* As ew_plot. */
typedef struct {
    uint32_t kind;
    int64_t style;
    const char *section, *title, *x_label, *y_label, *caption;
    LIST_OF(saved_series) series;
} saved_plot;

typedef struct {
    const char *label, *variant;
    bool of_model; /* from a judge */
    LIST_OF(ew_estimate) estimates;
    LIST_OF(ew_finding) findings;
    LIST_OF(saved_plot) plots;
    named_texts tables; /* each with its file in the results folder */
} answer;

/* In the pipeline's order, the default estimators first. */
typedef LIST_OF(answer) answer_list;

extern const json_field answer_fields[];

#endif

/* A predictor's advice for new rows, and the two tables that a caller gets. */
#ifndef CORE_RUN_PREDICTIONS_H
#define CORE_RUN_PREDICTIONS_H

#include "run/predictor.h"
#include "store/answer.h"

#include <elsewise/frame.h>

typedef struct {
    const char *policy; /* a label, or NULL */
    double reject_rate;
    int32_t factual;
    const char *treatments; /* a file of bundles; NULL for each row's own */
} prediction_request;

typedef struct {
    const estimates *from;
    int64_t row, number; /* in `from`, and as shown */
    const char *reason;  /* if given, the recommendation is withheld */
} prediction;

typedef LIST_OF(prediction) prediction_list;

/* For the rows of a file or, if `path` is NULL, of the caller's frame. */
ew_status predict_rows(const ew_host *host, predictor fitted, const char *path,
                       const prediction_request *asked, prediction_list *predictions);

/* With the columns of `elsewise predict`: a line for each row and each arm but the control. */
ew_status predictions_frame(const ew_host *host, const ew_schema *schema,
                            prediction_list predictions, ew_frame *frame);

/* With those of estimates.csv. `variant` is the data's, and goes before each estimator's own. */
ew_status estimates_frame(const ew_host *host, answer_list answers, const char *variant,
                          int64_t replicate, ew_frame *frame);

#endif

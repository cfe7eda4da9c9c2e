/* A predictor's advice for new rows, and the tables of a run's estimates and questions. */
#ifndef CORE_RUN_PREDICTIONS_H
#define CORE_RUN_PREDICTIONS_H

#include "advice/tables.h"
#include "run/predictor.h"
#include "store/answer.h"

/* For the rows of a file or, if `path` is NULL, of the caller's frame. */
ew_status predict_rows(const ew_host *host, predictor fitted, const char *path,
                       const ew_request *asked, ew_advice_list *advice);

/* As in estimates.csv. `variant` is the data's, and goes before each estimator's own. */
ew_status estimates_frame(const ew_host *host, answer_list answers, const char *variant,
                          int64_t replicate, ew_frame *frame);

/* As in questions.csv. */
ew_status questions_frame(const ew_host *host, question_list questions, ew_frame *frame);

#endif

/* Takes an estimator's results as a run would, and holds them to stricter rules. */
#ifndef CLI_CHECK_RECEIVER_H
#define CLI_CHECK_RECEIVER_H

#include "base/list.h"

#include <elsewise/estimator.h>
#include <stdbool.h>

typedef struct {
    uint64_t digest;    /* of everything given */
    number_list widths; /* of each estimate's interval */
    const char *fault;  /* NULL if the results are sound */
    bool changed_inputs;
} received;

const ew_output *receiver_new(const ew_host *host, bool for_evaluator);
received receiver_read(const ew_output *output);

#endif

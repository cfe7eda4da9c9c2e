#ifndef CLI_INIT_PRINT_H
#define CLI_INIT_PRINT_H

#include "run/screening.h"

typedef struct {
    const ew_component *dataset; /* with the options that the user gave */
    screening screened;
    const ew_data *data;
} draft;

/* Writes the pipeline to the standard output. */
void draft_print(const ew_host *host, const node *suggested, const draft *made);

#endif

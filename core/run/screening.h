/* Showing a dataset's table to the pipeline's checks. */
#ifndef CORE_RUN_SCREENING_H
#define CORE_RUN_SCREENING_H

#include "pipeline/pipeline.h"

/* As ew_interpretation and ew_suspicion, in the host's own memory. */
typedef struct {
    const char *premise, *flags;
    setting_list settings;
} interpretation;

typedef struct {
    const char *check, *column, *question;
    int64_t traits;
    interpretation as_given, otherwise;
} suspicion;

typedef LIST_OF(suspicion) suspicion_list;

typedef struct {
    const ew_component *dataset; /* with the settings that checks adopted */
    setting_list settings;       /* those */
    named_texts adopted;         /* why, by column */
    suspicion_list suspicions;
} screening;

/* Tells the user of what was adopted. A dataset without a sheet passes as it is. */
ew_status screen_dataset(const ew_host *host, const pipeline *study, const ew_component *dataset,
                         screening *found);

/* Changes `owner`, which is the dataset or a design, by those of the settings that are its own. */
ew_status with_own_settings(const ew_host *host, const pipeline *study, const ew_component *dataset,
                            setting_list settings, const ew_component **owner);

/* What to type for an interpretation: each option that it changes, with its whole new value. */
ew_status setting_text(const ew_host *host, const pipeline *study, const ew_component *dataset,
                       const interpretation *way, const char **text);

#endif

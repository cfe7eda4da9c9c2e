/* How long each row was followed, whether that ended in the event, and how far the arms reach. */
#ifndef SURVIVAL_FOLLOWUP_H
#define SURVIVAL_FOLLOWUP_H

#include "../ranked.h"
#include "../wording.h"

typedef struct {
    const char *event, *event_value, *start;
    double horizon; /* 0 leaves it to the data */
} followup_settings;

typedef struct {
    const ew_rows *rows;
    const double *times;
    const bool *ended;
    const ranked *order;     /* from the longest time down */
    const char *time_words;  /* as in "days" or "days from enrolled to last_seen" */
    const char *event_words; /* as in "status = 1" */
    double horizon;
} followup;

/* Refuses what no survival analysis can serve. A default horizon comes from the first
 * `training_count` rows. */
ew_status read_followup(writer *out, const followup_settings *chosen, const ew_data *data,
                        int64_t training_count, followup *read);

/* Refuses an arm that has no event by the horizon, or was not followed that far. */
ew_status check_arms(writer *out, const followup *seen);

/* The arm's rows that were followed at least until `time`. */
int64_t count_at_risk(const followup *seen, int64_t arm, double time);

/* 1, 2 or 5 times a power of ten, of which the span holds from 4 to under 10. */
double tick_for(double span);

#endif

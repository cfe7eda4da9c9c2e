/* What stays in doubt once the user has named an event: which of its values is the event, whether
 * it is one to put off, and whether a covariate comes from the same follow-up. */
#ifndef CHECKS_EVENTS_H
#define CHECKS_EVENTS_H

#include "check.h"

ew_status check_event(const ew_host *host, const ew_inspection *inspection, const char *name);

#endif

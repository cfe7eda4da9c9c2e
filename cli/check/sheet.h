/* The made-up table that checks are shown. */
#ifndef CLI_CHECK_SHEET_H
#define CLI_CHECK_SHEET_H

#include "cli/check/sample.h"

#include <elsewise/sheet.h>

/* The sample's treatments and outcomes, beside columns with the usual flaws: an id, a code for a
 * missing value, a leak, a weight and small groups. */
const ew_sheet *sheet_new(const ew_host *host, const sample *data);

/* Of all that a check could overwrite. */
uint64_t sheet_digest(const ew_sheet *sheet);

#endif

/* A table as checks see it. */
#ifndef TABLE_SHEET_H
#define TABLE_SHEET_H

#include "table/intake.h"

#include <elsewise/sheet.h>

/* The request must have had `reads_all`. A row that `counts` repeats is shown once. */
ew_status ew_sheet_of(const ew_host *host, const ew_intake *intake, const ew_sheet **sheet);

#endif

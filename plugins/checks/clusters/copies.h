/* Rows that were pasted twice, as against rows that are alike by chance. */
#ifndef CHECKS_COPIES_H
#define CHECKS_COPIES_H

#include "../sample.h"

/* Makes a cluster of each row and its copies, unless that would divide `larger_count` clusters. */
ew_status cluster_copies(const ew_host *host, const ew_inspection *inspection, const sample *rows,
                         int64_t larger_count, bool *found);

#endif

/* What screening finds in a table's columns. */
#ifndef SDK_TABLE_FINDINGS_H
#define SDK_TABLE_FINDINGS_H

#include "table/features.h"

/* In fewer rows, any column may look like anything. */
enum { EW_FEWEST_TO_SCREEN = 20 };

typedef enum {
    EW_SOUND,
    EW_UNWANTED,     /* the user left it out; it is read only in case it shows the design */
    EW_USELESS,      /* a constant or a row's id, which cannot be a confounder */
    EW_UNREADABLE,   /* text in which nearly every row has its own value */
    EW_TOO_FINE,     /* it would make too many features */
    EW_GROUPING,     /* it names people or groups whose rows are not independent */
    EW_FOLLOWS,      /* it all but surely came after the treatment */
    EW_SUSPECT,      /* it may have, and changes the answer either way */
    EW_DOUBTFUL,     /* the same on weaker evidence */
    EW_NAMED_LABEL,  /* its numbers are labels, by its name */
    EW_LIKELY_LABEL, /* or by the outcomes and treatments that go with them */
} ew_verdict;

typedef struct {
    ew_verdict verdict;
    const char *reason; /* as in "is constant" */
} ew_flaw;

enum { EW_MOST_CLUSTER_COLUMNS = 16 };

/* Rows that are not independent. */
typedef struct {
    const char *columns[EW_MOST_CLUSTER_COLUMNS]; /* that would serve as `cluster` */
    int64_t column_count;
    const char *reason;
    int needs_warning; /* clusters alone do not mend it */
} ew_design;

typedef struct {
    int64_t count;
    ew_column **columns;
    ew_covariate *covariates;
    ew_flaw *flaws;
    ew_design design;
} ew_findings;

/* NULL for `reason` means that there was no memory for it. */
static inline ew_status ew_set_flaw(ew_flaw *flaw, ew_verdict verdict, const char *reason) {
    *flaw = (ew_flaw){verdict, reason};
    return reason ? EW_OK : EW_FAILED;
}

#endif

/* A check looks at a user's table for what could make the answer wrong, and changes nothing.
 *
 * What it suspects becomes a question with two readings: the table as it stands, and with some of
 * the dataset's options changed. The host runs the main estimator under both, and gives no single
 * answer if they differ. */
#ifndef ELSEWISE_CHECK_H
#define ELSEWISE_CHECK_H

#include <elsewise/plugin.h>
#include <elsewise/sheet.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One way to read the table. It never grows. */
typedef struct {
    const char *premise; /* as in "it came before the treatment" */
    int64_t setting_count;
    const ew_setting *settings; /* that settle it this way */
    const char *flags;          /* in their place, for a design that no setting can give */
} ew_interpretation;

/* `{"it is a code", EW_SETTINGS({"missing", "99", "age"})}` */
#define EW_SETTINGS(...)                                                                           \
    .settings = (const ew_setting[]){__VA_ARGS__},                                                 \
    .setting_count = EW_COUNT(((const ew_setting[]){__VA_ARGS__}))

enum {
    EW_SUSPECTS_LEAK = 1 << 0,   /* so no narrower question is offered in place of the answer */
    EW_SUSPECTS_ADVICE = 1 << 1, /* the readings give one effect, and opposite recommendations */
    EW_SUSPECTS_ROWS = 1 << 2,   /* the other reading only sets some rows aside */
};

/* Its texts reach the report, so they quote no value that fewer than five rows share. */
typedef struct {
    uint32_t size;
    uint32_t traits;
    const char *column;
    const char *question; /* what was seen, and then the question, in whole sentences */
    ew_interpretation as_given, otherwise;
} ew_suspicion;

typedef struct ew_inspection ew_inspection;

/* Each function copies what it is given. */
struct ew_inspection {
    uint32_t size;
    uint32_t reserved;
    const ew_sheet *sheet;

    /* One of the dataset's options, or else of the design's, which a reading may set likewise: NULL
     * if it is not set, and "" if it is no single word. */
    const char *(*option)(const ew_inspection *inspection, const char *name);

    ew_status (*ask)(const ew_inspection *inspection, const ew_suspicion *suspicion);

    /* For settings that can cost an interval its width, and never an estimate its truth. The user
     * is told the premise, which is a sentence about `column` without its full stop. Later checks
     * see the table as it then is. */
    ew_status (*adopt)(const ew_inspection *inspection, const char *column,
                       const ew_interpretation *safe);
};

typedef struct {
    uint32_t size;
    uint32_t reserved;

    /* The same settings and sheet give the same result. */
    ew_status (*inspect)(const ew_host *host, const void *settings,
                         const ew_inspection *inspection);
} ew_check;

#ifdef __cplusplus
}
#endif

#endif

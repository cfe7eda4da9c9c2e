/* A table in memory, by columns: what a caller gives in place of a file, and what it gets back. */
#ifndef ELSEWISE_FRAME_H
#define ELSEWISE_FRAME_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One of `numbers` and `texts` is set. */
typedef struct {
    const char *name;
    const double *numbers;    /* NAN where a value is missing */
    const char *const *texts; /* UTF-8, read as a file's cells are; NULL where one is missing */
} ew_frame_column;

typedef struct {
    uint32_t size;
    uint32_t column_stride;
    int64_t row_count, column_count;
    const ew_frame_column *columns; /* read them with ew_frame_column_at */
} ew_frame;

static inline const ew_frame_column *ew_frame_column_at(const ew_frame *frame, int64_t index) {
    return (const ew_frame_column *)((const char *)frame->columns + index * frame->column_stride);
}

/* The host's extension, for a dataset's `load`: the caller's ew_frame, or NULL if it gave none. */
#define EW_HOST_FRAME "elsewise.host.frame/1"

/* As `required` of a dataset's option, such as its path: the caller's frame may stand in for it. */
enum { EW_UNLESS_FRAME = 2 };

#ifdef __cplusplus
}
#endif

#endif

/* One of the columns of ew_dummy_code, without the others. */
#ifndef SDK_BASICS_DUMMY_H
#define SDK_BASICS_DUMMY_H

#include <elsewise/data.h>

static inline int ew_dummy_of(const ew_schema *schema, const int32_t *treatment, int64_t dummy) {
    return schema->treatment_kind == EW_TREATMENT_BUNDLE ? treatment[dummy]
                                                         : *treatment == dummy + 1;
}

#endif

#include "advice/covariates.h"

#include "base/need.h"

#include <elsewise/sdk/covariates.h>

ew_status ew_list_covariates(const ew_host *host, const ew_schema *schema,
                             ew_covariate_list *list) {
    const int64_t width = schema->feature_count;
    int64_t *firsts = NEED(EW_NEW(host, int64_t, width));
    int64_t *features = NEED(EW_NEW(host, int64_t, width));
    *list = (ew_covariate_list){0, NEED(EW_NEW(host, ew_covariate, width))};
    EW_TRY(ew_find_covariates(host, schema, firsts));
    for (int64_t first = 0; first < width; first++) {
        if (firsts[first] != first)
            continue;
        ew_covariate *own = &list->items[list->count++];
        *own = (ew_covariate){ew_covariate_of(schema, first), 0, features};
        for (int64_t j = first; j < width; j++)
            if (firsts[j] == first)
                features[own->count++] = j;
        features += own->count;
    }
    host->release(host, firsts);
    return EW_OK;
}

/* Data whose rows fall into named groups, which are scored apart. */
#ifndef DATASETS_GROUPS_H
#define DATASETS_GROUPS_H

#include <elsewise/sdk/builder.h>

/* NULL if there is no memory. */
static inline const ew_data *grouped_data(const ew_host *host, const ew_split *train,
                                          const ew_split *test, const char *const *names,
                                          int64_t count) {
    ew_data *data = ew_data_new(host, train, test);
    if (data) {
        data->group_count = count;
        data->group_names = names;
    }
    return data;
}

#endif

#include "table/variation.h"

#include "table/sample.h"

ew_status ew_find_repeats(const ew_host *host, ew_groups groups, const double *keys,
                          ew_repeats *repeats) {
    const int64_t most = groups.row_count - groups.count;
    *repeats = (ew_repeats){groups, .order = EW_NEW(host, int64_t, most),
                            .sizes = EW_NEW(host, int32_t, groups.count)};
    double *own_keys = EW_NEW(host, double, most);
    ew_entry *entries = EW_NEW(host, ew_entry, most);
    if (!repeats->order || !repeats->sizes || !own_keys || !entries)
        return EW_FAILED;
    for (int64_t i = 0; i < groups.row_count; i++) {
        const int64_t size = ++repeats->sizes[groups.of_row[i]];
        repeats->largest = size > repeats->largest ? size : repeats->largest;
        if (size != 2)
            continue;
        own_keys[repeats->count] = keys ? keys[i] : 0;
        repeats->order[repeats->count++] = groups.of_row[i];
    }
    repeats->rows = most + repeats->count;
    ew_sort_entries(own_keys, repeats->count, entries);
    for (int64_t k = 0; k < repeats->count; k++)
        entries[k].at = repeats->order[entries[k].at];
    for (int64_t k = 0; k < repeats->count; k++)
        repeats->order[k] = entries[k].at;
    host->release(host, own_keys);
    host->release(host, entries);
    return EW_OK;
}

void ew_release_repeats(const ew_host *host, const ew_repeats *repeats) {
    host->release(host, repeats->groups.of_row);
    host->release(host, repeats->order);
    host->release(host, repeats->sizes);
}

/* The logarithm of a ratio of mean squares is near normal. */
static double surprise_of(double mean_square, double within, double variance_of_log) {
    return mean_square > 0 ? log(mean_square / within) / sqrt(variance_of_log) : 0;
}

/* A one-way analysis of variance, with von Neumann's (1941) successive differences beside it. */
ew_status ew_vary(const ew_host *host, const ew_repeats *repeats, const double *values,
                  ew_variation *variation) {
    const ew_groups *groups = &repeats->groups;
    const int32_t *sizes = repeats->sizes;
    double *means = EW_NEW(host, double, groups->count), mean = 0, within = 0;
    if (!means)
        return EW_FAILED;
    for (int64_t i = 0; i < groups->row_count; i++)
        means[groups->of_row[i]] += values[i] / sizes[groups->of_row[i]];
    const double steps = (double)repeats->count - 1,
                 degrees = (double)(repeats->rows - repeats->count);
    for (int64_t i = 0; i < groups->row_count; i++) {
        const double deviation = values[i] - means[groups->of_row[i]];
        within += deviation * deviation / degrees;
        mean += sizes[groups->of_row[i]] > 1 ? values[i] / repeats->rows : 0;
    }
    double between = 0, rough = 0, typical_size = repeats->rows / steps, precision = 0;
    int64_t jumps = 0;
    for (int64_t k = 0; k < repeats->count; k++) {
        const int64_t group = repeats->order[k], before = repeats->order[k > 0 ? k - 1 : 0];
        const double size = sizes[group], step = means[group] - means[before];
        const double weight = k > 0 ? 1 / (1 / size + 1.0 / sizes[before]) : 0;
        between += size * (means[group] - mean) * (means[group] - mean) / steps;
        typical_size -= size * size / repeats->rows / steps;
        rough += weight * step * step / steps;
        precision += 2 * weight / steps;
        jumps += fabs(step) > 0.5;
    }
    *variation = (ew_variation){within,
                                (between - within) / typical_size,
                                (rough - within) / precision,
                                surprise_of(between, within, 2 / steps + 2 / degrees),
                                surprise_of(rough, within, 3 / steps + 2 / degrees),
                                jumps};
    host->release(host, means);
    return EW_OK;
}

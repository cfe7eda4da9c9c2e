#include "bins.h"

#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>
#include <string.h>

/* Quantiles of this many rows are as good as those of all. */
enum { QUANTILE_SAMPLE = 1 << 15, SEARCHES = 8 };

ew_status ew_cuts_new(const ew_host *host, int64_t width, int64_t limit, ew_cuts *cuts) {
    *cuts = (ew_cuts){width, limit, EW_NEW(host, int32_t, width), NULL};
    cuts->points = cuts->counts ? EW_NEW(host, float, width *limit) : NULL;
    return cuts->points ? EW_OK : EW_FAILED;
}

/* The bits of a float, arranged so that they rise with its value. */
static uint32_t sort_key(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 31 ? ~bits : bits | 1U << 31;
}

/* With qsort in place of this radix sort, sorting would be most of a small fit. */
static void sort(float *values, float *spare, int64_t count) {
    for (int shift = 0; shift < 32; shift += 8) {
        int32_t start[257] = {0};
        for (int64_t i = 0; i < count; i++)
            start[(sort_key(values[i]) >> shift & 255) + 1]++;
        for (int digit = 0; digit < 256; digit++)
            start[digit + 1] += start[digit];
        for (int64_t i = 0; i < count; i++)
            spare[start[sort_key(values[i]) >> shift & 255]++] = values[i];
        float *sorted = spare;
        spare = values;
        values = sorted;
    }
}

/* A point that parts `low` from `high`, even when they are neighbouring floats. */
static float between(float low, float high, double share) {
    const float point = (float)(low + share * ((double)high - low));
    return point < high ? point : low;
}

/* Cuts every gap between values if it can, and otherwise into bins of like size. A bin has
 * `least_rows`, unless it is a flag's. */
static int32_t cut_at_quantiles(const float *sorted, int64_t count, int64_t limit,
                                int64_t least_rows, float *points) {
    int64_t gaps = 0;
    for (int64_t i = 1; i < count; i++)
        gaps += sorted[i] > sorted[i - 1];
    const int64_t least = gaps > 1 ? least_rows : 1;
    int32_t placed = 0;
    for (int64_t i = 1, bin_start = 0; i < count && placed < limit; i++) {
        if (sorted[i] == sorted[i - 1])
            continue;
        const int64_t spare = limit - placed;
        const int due = gaps-- <= spare || (i - bin_start) * (spare + 1) >= count - bin_start;
        if (due && i - bin_start >= least && count - i >= least) {
            points[placed++] = between(sorted[i - 1], sorted[i], 0.5);
            bin_start = i;
        }
    }
    return placed;
}

static int is_flag(const float *values, int64_t count, float low, float high) {
    for (int64_t i = 0; i < count; i++)
        if ((values[i] != low) & (values[i] != high))
            return 0;
    return 1;
}

static ew_status place_cuts(const ew_host *host, const ew_cuts *cuts, int32_t spacing,
                            int64_t first, int64_t width, const float *values, int64_t count) {
    const int64_t sampled = count < QUANTILE_SAMPLE ? count : QUANTILE_SAMPLE;
    float *low = EW_NEW(host, float, 2 * (width + sampled));
    int64_t *rows = EW_NEW(host, int64_t, sampled);
    if (!low || !rows)
        return EW_FAILED;
    float *high = low + width, *sample = high + width;
    for (int64_t j = 0; j < width && count > 0; j++)
        low[j] = high[j] = values[j];
    for (const float *row = values; row < values + count * width; row += width)
        for (int64_t j = 0; j < width; j++) {
            low[j] = row[j] < low[j] ? row[j] : low[j];
            high[j] = row[j] > high[j] ? row[j] : high[j];
        }
    /* Irregular steps keep the sample from falling in with a cycle in the rows' order. */
    for (int64_t i = 0; i < sampled; i++) {
        const int64_t start = i * count / sampled, span = (i + 1) * count / sampled - start;
        rows[i] = start + (i * 2654435761 >> 16) % span;
    }

    for (int64_t j = 0; j < width; j++) {
        float *points = cuts->points + (first + j) * cuts->limit;
        int32_t placed = 0;
        if (low[j] < high[j] && spacing == EW_SPACING_UNIFORM) {
            for (; placed < cuts->limit; placed++)
                points[placed] = between(low[j], high[j], (placed + 1.0) / (cuts->limit + 1));
        } else if (low[j] < high[j]) {
            for (int64_t i = 0; i < sampled; i++)
                sample[i] = values[rows[i] * width + j];
            const int64_t kept = is_flag(sample, sampled, low[j], high[j]) ? 2 : sampled;
            sort(sample, sample + sampled, kept);
            sample[0] = low[j]; /* so that a rare flag is not taken for a constant */
            sample[kept - 1] = high[j];
            placed = cut_at_quantiles(sample, kept, cuts->limit,
                                      spacing == EW_SPACING_GROUPS ? EW_LEAST_GROUP : 1, points);
        }
        cuts->counts[first + j] = placed;
    }
    host->release(host, low);
    host->release(host, rows);
    return EW_OK;
}

ew_status ew_cuts_save(const ew_cuts *cuts, const ew_archive *archive, const char *name) {
    EW_TRY(archive->write(archive, ew_name("%s.counts", name).text, EW_I32, cuts->width,
                          cuts->counts));
    return archive->write(archive, ew_name("%s.points", name).text, EW_F32,
                          cuts->width * cuts->limit, cuts->points);
}

ew_status ew_cuts_load(const ew_host *host, const ew_archive *archive, const char *name,
                       const ew_cuts *cuts) {
    EW_TRY(
        archive->read(archive, ew_name("%s.counts", name).text, EW_I32, cuts->width, cuts->counts));
    for (int64_t j = 0; j < cuts->width; j++)
        if (cuts->counts[j] < 0 || cuts->counts[j] > cuts->limit)
            return ew_refuse_damaged(host, "forest");
    return archive->read(archive, ew_name("%s.points", name).text, EW_F32,
                         cuts->width * cuts->limit, cuts->points);
}

ew_status ew_bins_new(const ew_host *host, int64_t width, int64_t count, ew_bins *bins) {
    *bins = (ew_bins){count, ew_padded(count), EW_NEW(host, uint8_t, width * ew_padded(count))};
    return bins->columns ? EW_OK : EW_FAILED;
}

/* Bisections of several rows take turns, so that none waits for its last comparison. */
static void bisect(const float *points, int64_t count, const float *values, int64_t step,
                   uint8_t *bins) {
    int64_t low[SEARCHES] = {0};
    float own[SEARCHES];
#pragma GCC unroll 8
    for (int i = 0; i < SEARCHES; i++)
        own[i] = values[i * step];
    for (; count > 1; count -= count / 2) {
#pragma GCC unroll 8
        for (int i = 0; i < SEARCHES; i++)
            low[i] += -(int64_t)(points[low[i] + count / 2 - 1] < own[i]) & count / 2;
    }
#pragma GCC unroll 8
    for (int i = 0; i < SEARCHES; i++)
        bins[i] = (uint8_t)(low[i] + (count & (points[low[i]] < own[i])));
}

void ew_bins_fill(const ew_bins *bins, const ew_cuts *cuts, int64_t first, int64_t width,
                  const float *values) {
    enum { TILE = 256 };
    for (int64_t start = 0; start < bins->count; start += TILE) {
        const int64_t end = start + TILE < bins->count ? start + TILE : bins->count;
        for (int64_t j = 0; j < width; j++) {
            const float *points = cuts->points + (first + j) * cuts->limit;
            const int32_t count = cuts->counts[first + j];
            uint8_t *column = ew_bins_column(bins, first + j);
            int64_t i = start;
            for (; i + SEARCHES <= end; i += SEARCHES)
                bisect(points, count, values + i * width + j, width, column + i);
            for (; i < end; i++)
                column[i] = (uint8_t)ew_count_floats_below(points, count, values[i * width + j]);
        }
    }
}

ew_status ew_bins_learn(const ew_host *host, const ew_bins *bins, const ew_cuts *cuts,
                        int32_t spacing, int64_t first, int64_t width, const float *values) {
    EW_TRY(place_cuts(host, cuts, spacing, first, width, values, bins->count));
    ew_bins_fill(bins, cuts, first, width, values);
    return EW_OK;
}

void ew_dummy_column(const ew_schema *schema, const int32_t *treatments, int64_t step,
                     int64_t dummy, int64_t count, float *column) {
    for (int64_t i = 0; i < count; i++)
        column[i] = (float)ew_dummy_of(schema, treatments + i * step, dummy);
}

void ew_bins_ask(const ew_bins *bins, const ew_cuts *cuts, const ew_query *query, int64_t asked) {
    const ew_schema *schema = query->rows->schema;
    const int64_t dummies = ew_dummy_count(schema), width = ew_treatment_width(schema);
    for (int64_t d = 0; d < dummies; d++) {
        const int64_t column = cuts->width - dummies + d;
        for (int64_t i = 0; i < bins->count; i++) {
            const int32_t *treatment = query->treatments + (i * query->asked + asked) * width;
            ew_bins_column(bins, column)[i] =
                ew_dummy_of(schema, treatment, d) ? cuts->counts[column] : 0;
        }
    }
}

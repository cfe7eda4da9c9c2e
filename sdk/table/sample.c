#include "table/sample.h"

#include <elsewise/sdk/random.h>
#include <stdlib.h>

enum { STRETCH = 200 };

static int by_key(const void *first, const void *second) {
    const ew_entry *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->at > b->at) - (a->at < b->at);
}

void ew_sort_entries(const double *keys, int64_t count, ew_entry *entries) {
    for (int64_t i = 0; i < count; i++)
        entries[i] = (ew_entry){isfinite(keys[i]) ? keys[i] : -INFINITY, i};
    qsort(entries, count, sizeof *entries, by_key);
}

void ew_rank_entries(const ew_entry *entries, int64_t count, double *ranks) {
    for (int64_t start = 0, end = 0; start < count; start = end) {
        while (end < count && entries[end].key == entries[start].key)
            end++;
        for (int64_t i = start; i < end; i++)
            ranks[entries[i].at] = isinf(entries[i].key) ? NAN : (start + end) / 2.0;
    }
}

double ew_correlation(const double *a, const double *b, int64_t count) {
    double n = 0, sum_a = 0, sum_b = 0, aa = 0, bb = 0, ab = 0;
    for (int64_t i = 0, first = -1; i < count; i++) {
        if (!isfinite(a[i]) || !isfinite(b[i]))
            continue;
        first = first < 0 ? i : first; /* lest an offset swamp the sums */
        const double x = a[i] - a[first], y = b[i] - b[first];
        n++, sum_a += x, sum_b += y, aa += x * x, bb += y * y, ab += x * y;
    }
    const double spread = sqrt(n * aa - sum_a * sum_a) * sqrt(n * bb - sum_b * sum_b);
    return spread > 0 && isfinite(spread) ? (n * ab - sum_a * sum_b) / spread : 0;
}

void ew_mark_arm(const ew_sample *sample, int64_t k, double *marks) {
    const ew_study *study = sample->study;
    const int64_t flags = study->schema->treatment_count;
    const int bundle = study->schema->treatment_kind == EW_TREATMENT_BUNDLE;
    for (int64_t i = 0; i < sample->count; i++)
        marks[i] = study->doses ? study->doses[sample->rows[i]] > study->dose_profile.mean
                   : bundle     ? study->treatments[sample->rows[i] * flags + k]
                                : study->treatments[sample->rows[i]] == k;
}

void ew_sample_numbers(const ew_sample *sample, const ew_column *column, double *numbers) {
    for (int64_t i = 0; i < sample->count; i++) {
        const double number = ew_cell_number(column, sample->rows[i]);
        numbers[i] = isfinite(number) ? number : NAN;
    }
}

/* Selection sampling of stretches, so that none falls in with arms that alternate. */
static void choose_rows(const ew_study *study, int64_t most, int64_t stretch, ew_random *random,
                        ew_sample *sample) {
    int64_t left = (study->usable_count + stretch - 1) / stretch, wanted = most / stretch;
    for (int64_t i = 0, seen = 0, taken = 0; i < study->table->row_count; i++) {
        if (!study->usable[i])
            continue;
        if (seen++ % stretch == 0) {
            taken = ew_random_below(random, left--) < wanted;
            wanted -= taken;
        }
        if (taken)
            sample->rows[sample->count++] = i;
    }
}

ew_status ew_draw_sample(const ew_host *host, const ew_study *study, int64_t most, int shuffled,
                         ew_sample *sample) {
    const int64_t room = most < study->usable_count ? most : study->usable_count;
    *sample = (ew_sample){study,
                          0,
                          EW_NEW(host, int64_t, room),
                          EW_NEW(host, double, room),
                          EW_NEW(host, double, room),
                          EW_NEW(host, double, room)};
    ew_entry *entries = EW_NEW(host, ew_entry, room);
    if (!sample->rows || !sample->outcomes || !sample->ranks || !sample->usual || !entries)
        return EW_FAILED;
    ew_random random = ew_random_from(0);
    choose_rows(study, most, shuffled ? 1 : STRETCH, &random, sample);
    if (shuffled)
        ew_random_shuffle(&random, sample->rows, sample->count);
    for (int64_t i = 0; i < sample->count; i++)
        sample->outcomes[i] = study->outcomes[sample->rows[i]];
    ew_sort_entries(sample->outcomes, sample->count, entries);
    ew_rank_entries(entries, sample->count, sample->ranks);
    host->release(host, entries);
    int64_t commonest = 0;
    for (int64_t k = 0; k < study->arms.count; k++)
        commonest = study->arms.items[k].count > study->arms.items[commonest].count ? k : commonest;
    ew_mark_arm(sample, commonest, sample->usual);
    return EW_OK;
}

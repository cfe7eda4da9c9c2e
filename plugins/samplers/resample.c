/* No resample may lose an arm. So where each cluster lies in one arm, it is replaced by one from
 * that arm. Where clusters mix arms, a resample that lacks one is drawn again. */
#include "resample.h"

#include <elsewise/sdk/random.h>
#include <string.h>

enum { MOST_TRIES = 1000 };

typedef struct {
    const ew_rows *rows;
    int64_t count;
    int64_t *order;  /* the rows, cluster by cluster */
    int64_t *starts; /* of each cluster in `order`, and then the end */
    int64_t *drawn;  /* the cluster that takes each one's place */
    int64_t *in_arm; /* a count for each arm */
    int mixed;       /* some cluster has several arms */
} clustering;

/* Bundles are not told apart. */
static int32_t arm_at(const clustering *self, int64_t place) {
    const ew_rows *rows = self->rows;
    return rows->schema->treatment_kind == EW_TREATMENT_ARMS ? rows->treatments[self->order[place]]
                                                             : 0;
}

static int32_t stratum_of(const clustering *self, int64_t cluster) {
    return self->mixed ? 0 : arm_at(self, self->starts[cluster]);
}

static ew_status find_clusters(const ew_host *host, const ew_rows *rows, clustering *self) {
    const int64_t count = rows->count;
    int64_t *room = EW_NEW(host, int64_t, 3 * count + 1 + rows->schema->treatment_count);
    if (!room)
        return EW_FAILED;
    *self = (clustering){rows, .order = room, .drawn = room + count, .starts = room + 2 * count,
                         .in_arm = room + 3 * count + 1};
    for (int64_t i = 0; i < count; i++)
        self->order[i] = i;
    if (rows->clusters)
        EW_TRY(ew_rows_stratify(host, rows, 0, self->order));
    for (int64_t first = 0, end; first < count; first = end) {
        self->starts[self->count++] = first;
        end = ew_cluster_end(rows, self->order, first);
        for (int64_t i = first + 1; i < end; i++)
            self->mixed |= arm_at(self, i) != arm_at(self, first);
    }
    self->starts[self->count] = count;
    return EW_OK;
}

/* A cluster with none to stand in for it is in every resample, and would seem free of error. */
static ew_status check_strata(const ew_host *host, const clustering *self) {
    for (int64_t k = 0; k < self->count; k++)
        self->in_arm[stratum_of(self, k)]++;
    for (int64_t k = 0; k < self->count; k++)
        if (self->in_arm[stratum_of(self, k)] == 1)
            return EW_REFUSE(
                host,
                "bootstrap cannot measure the error from one cluster, and %s only one; "
                "add clusters, or choose another sampler",
                self->count == 1 ? "the rows have" : "an arm has");
    return EW_OK;
}

/* Gives the number of rows drawn, or 0 if they lack an arm that the data has. */
static int64_t draw_clusters(const clustering *self, ew_random *random) {
    int64_t total = 0;
    memset(self->in_arm, 0, self->rows->schema->treatment_count * sizeof *self->in_arm);
    for (int64_t k = 0; k < self->count; k++) {
        do
            self->drawn[k] = ew_random_below(random, self->count);
        while (stratum_of(self, self->drawn[k]) != stratum_of(self, k));
        for (int64_t i = self->starts[self->drawn[k]]; i < self->starts[self->drawn[k] + 1];
             i++, total++)
            self->in_arm[arm_at(self, i)]++;
    }
    for (int64_t i = 0; i < self->rows->count; i++)
        if (self->in_arm[arm_at(self, i)] == 0)
            return 0;
    return total;
}

ew_status resample_clusters(const ew_host *host, const ew_rows *rows, uint64_t seed,
                            ew_rows *resampled) {
    clustering clusters;
    EW_TRY(find_clusters(host, rows, &clusters));
    if (rows->clusters)
        EW_TRY(check_strata(host, &clusters));
    ew_random random = ew_random_from(seed);
    int64_t count = 0;
    for (int64_t tries = 0; count == 0 && tries < MOST_TRIES; tries++)
        count = draw_clusters(&clusters, &random);
    if (count == 0)
        return EW_REFUSE(host, "bootstrap cannot draw clusters that hold every arm; merge the rare "
                               "arms, or choose another sampler");

    int64_t *indices = EW_NEW(host, int64_t, count), *next = indices;
    if (!indices)
        return EW_FAILED;
    for (int64_t k = 0; k < clusters.count; k++)
        for (int64_t i = clusters.starts[clusters.drawn[k]];
             i < clusters.starts[clusters.drawn[k] + 1]; i++)
            *next++ = clusters.order[i];
    EW_TRY(ew_rows_select(host, rows, indices, count, resampled));
    host->release(host, indices);
    host->release(host, clusters.order);
    return EW_OK;
}

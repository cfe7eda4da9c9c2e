/* Most members take rows for independent. Held-out errors show how much more an average effect
 * varies than that would have it. */
#include "stacking.h"

#include <math.h>

typedef struct {
    double weight, mean;         /* of the arm's errors */
    double cluster_sum, squares; /* of their shares in that mean */
    double contrast_squares;     /* of clusters' shares in the effect */
} arm_sums;

static double error_of(const held_out_errors *held, const member_list *members, int64_t row) {
    return weighted_sum(members, held->errors + row * members->count);
}

static void end_cluster(int64_t arms, arm_sums *sums) {
    for (int64_t arm = arms - 1; arm >= 0; arm--) {
        sums[arm].contrast_squares += pow(sums[arm].cluster_sum - sums[0].cluster_sum, 2);
        sums[arm].cluster_sum = 0;
    }
}

ew_status measure_clustering(const ew_host *host, const ew_rows *rows, const held_out_errors *held,
                             member_list *members) {
    const int64_t arms = rows->schema->treatment_count;
    arm_sums *sums = EW_NEW(host, arm_sums, arms);
    members->cluster_variances = sums ? EW_NEW(host, double, arms) : NULL;
    if (!members->cluster_variances)
        return EW_FAILED;
    for (int64_t row = 0; row < rows->count; row++) {
        arm_sums *own = &sums[rows->treatments[row]];
        own->weight += ew_weight_of(rows, row);
        own->mean +=
            (error_of(held, members, row) - own->mean) * ew_weight_of(rows, row) / own->weight;
    }
    for (int64_t row = 0; row < rows->count; row++) {
        arm_sums *own = &sums[rows->treatments[row]];
        const double share =
            (error_of(held, members, row) - own->mean) * ew_weight_of(rows, row) / own->weight;
        own->cluster_sum += share;
        own->squares += share * share;
        if (row + 1 == rows->count || rows->clusters[row + 1] != rows->clusters[row])
            end_cluster(arms, sums);
    }
    for (int64_t arm = 1; arm < arms; arm++)
        if (sums[arm].contrast_squares > sums[arm].squares + sums[0].squares)
            members->cluster_variances[arm] = sums[arm].contrast_squares;
    host->release(host, sums);
    return EW_OK;
}

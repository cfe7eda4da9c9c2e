#include "shrinkage.h"

#include <elsewise/sdk/random.h>
#include <math.h>

/* Weights start almost certain, so that they find their use before the prior can fade them out. */
static const double first_log_sd = -4;

/* Fewer weights than this say too little about their own variance (James and Stein, 1961), and
 * have a standard normal prior. */
enum { SMALLEST_GROUP = 3 };

void ew_weights_add(const ew_host *host, ew_network *network, ew_weights *weights) {
    const int64_t count = weights->rows * weights->columns;
    weights->means = ew_parameters(host, network, count, 0, weights->part);
    weights->log_sds = ew_parameters(host, network, count, first_log_sd, weights->part);
}

void ew_weights_start(ew_network *network, const ew_weights *weights, uint64_t seed) {
    int64_t size;
    float *values = ew_network_values(network, &size);
    const int64_t first = ew_parameter_offset(weights->means);
    ew_random random = ew_random_from(ew_seed_part(seed, first));
    for (int64_t i = 0; i < weights->rows * weights->columns; i++)
        values[first + i] = (float)(weights->spread / weights->pace * ew_random_normal(&random));
}

static const ew_tensor *as_matrix(const ew_weights *weights, const ew_tensor *values) {
    return ew_reshape(ew_affine(values, weights->pace, 0), weights->rows, weights->columns);
}

const ew_tensor *ew_weights_mean(ew_tape *tape, const ew_weights *weights) {
    return as_matrix(weights, ew_parameter_row(tape, weights->means));
}

const ew_tensor *ew_weights_draw(ew_tape *tape, const ew_weights *weights) {
    const ew_tensor *sds = ew_exp(ew_parameter_row(tape, weights->log_sds));
    const ew_tensor *errors = ew_multiply(sds, ew_shared_normal(tape, 1, ew_column_count(sds)));
    return as_matrix(weights, ew_add(ew_parameter_row(tape, weights->means), errors));
}

const ew_tensor *ew_weights_kl(ew_tape *tape, const ew_weights *weights) {
    const int64_t count = weights->rows * weights->columns;
    const int64_t group =
        weights->by_row && weights->columns >= SMALLEST_GROUP ? weights->columns : count;
    const ew_tensor *means = ew_parameter_row(tape, weights->means);
    const ew_tensor *log_sds = ew_parameter_row(tape, weights->log_sds);
    if (group < SMALLEST_GROUP)
        return ew_kl_standard(ew_affine(means, weights->pace, 0),
                              ew_affine(log_sds, 1, log(weights->pace)));

    /* The best prior variance is the group's mean square, which leaves only the logarithms. */
    const ew_tensor *squares = ew_add(ew_square(means), ew_exp(ew_affine(log_sds, 2, 0)));
    const ew_tensor *sums = ew_row_sums(ew_reshape(squares, count / group, group));
    const ew_tensor *log_variances = ew_ln(ew_affine(sums, 1.0 / group, 1e-12));
    return ew_subtract(ew_affine(ew_mean(log_variances), count / 2.0, 0), ew_row_sums(log_sds));
}

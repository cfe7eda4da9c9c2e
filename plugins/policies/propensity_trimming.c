/* Withholds outside the common support: at propensities that one of the arms seldom has. After
 * Caliendo and Kopeinig (2008), as used by Jesson, Mindermann, Shalit and Gal (2020).
 *
 *     s(arm) = the arm's share of rows x the kernel density of its rows' propensities
 *     score  = -log(s(0) s(1) / (s(0) + s(1))) = log(1 / s(0) + 1 / s(1))
 *
 * Logarithms keep the order of rows whose densities would round to zero. With more arms, each is
 * set against the rest on its own propensity, and the score is the largest. */
#include <elsewise/policy.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    double bandwidth;
} trimming_settings;

static const ew_option options[] = {
    {"bandwidth", EW_REAL(trimming_settings, bandwidth), .fallback = "0.02", .low = 0.005,
     .high = 1, .help = "Standard deviation of the Gaussian kernel"},
};

/* Rows are binned, and scores tabulated, on a grid: the cost is then linear in the rows. */
enum { CELLS = 1000, NODES = CELLS + 1 };

/* The log density of an arm without rows: finite, and below that of any arm with one. */
static const double log_of_nothing = -1e6;

typedef struct {
    int64_t node;
    double beyond; /* the way to the next node, from 0 to 1 */
} grid_place;

static grid_place locate(double propensity) {
    const double position = fmin(fmax(propensity, 0), 1) * CELLS;
    const int64_t node = (int64_t)fmin(position, CELLS - 1);
    return (grid_place){node, position - node};
}

static double log_density(const double *mass, int64_t at, double bandwidth) {
    int64_t nearest = NODES;
    for (int64_t node = 0; node < NODES; node++)
        if (mass[node] > 0 && llabs(node - at) < nearest)
            nearest = llabs(node - at);
    if (nearest == NODES)
        return log_of_nothing;

    const double decay = 0.5 / pow(bandwidth * CELLS, 2);
    double total = 0;
    for (int64_t node = 0; node < NODES; node++)
        if (mass[node] > 0)
            total += mass[node] * exp(decay * (nearest * nearest - (node - at) * (node - at)));
    return log(total / (bandwidth * sqrt(2 * M_PI))) - decay * (nearest * nearest);
}

static void tabulate(const ew_evidence *training, int64_t arm, double bandwidth, double *table) {
    const ew_rows *rows = training->rows;
    double own[NODES] = {0}, rest[NODES] = {0};
    for (int64_t row = 0; row < rows->count; row++) {
        const grid_place place =
            locate(training->propensity[row * rows->schema->treatment_count + arm]);
        double *mass = rows->treatments[row] == arm ? own : rest;
        mass[place.node] += (1 - place.beyond) / rows->count;
        mass[place.node + 1] += place.beyond / rows->count;
    }
    for (int64_t node = 0; node < NODES; node++) {
        const double a = log_density(own, node, bandwidth), b = log_density(rest, node, bandwidth);
        table[node] = log1p(exp(-fabs(a - b))) - fmin(a, b);
    }
}

typedef struct {
    int64_t first, arms; /* of two arms, the control only mirrors the other */
    double *tables;      /* arms x NODES */
} trimming;

static trimming *new_trimming(const ew_host *host, const ew_schema *schema) {
    const int64_t arms = schema->treatment_count;
    trimming *self = EW_NEW(host, trimming, 1);
    if (!self)
        return NULL;
    *self = (trimming){arms == 2, arms, EW_NEW(host, double, (arms * NODES))};
    return self->tables ? self : NULL;
}

static ew_status fit(const ew_host *host, const void *settings, const ew_evidence *training,
                     void **state) {
    const trimming_settings *chosen = settings;
    trimming *self = *state = new_trimming(host, training->rows->schema);
    if (!self)
        return EW_FAILED;
    for (int64_t arm = self->first; arm < self->arms; arm++)
        tabulate(training, arm, chosen->bandwidth, self->tables + arm * NODES);
    return EW_OK;
}

static ew_status score(const ew_host *host, const void *settings, const void *state,
                       const ew_evidence *evidence, double *scores) {
    (void)host, (void)settings;
    const trimming *self = state;
    for (int64_t row = 0; row < evidence->rows->count; row++) {
        scores[row] = -INFINITY;
        for (int64_t arm = self->first; arm < self->arms; arm++) {
            const grid_place place = locate(evidence->propensity[row * self->arms + arm]);
            const double *cell = self->tables + arm * NODES + place.node;
            scores[row] = fmax(scores[row], cell[0] + place.beyond * (cell[1] - cell[0]));
        }
    }
    return EW_OK;
}

static ew_status save(const ew_host *host, const void *state, const ew_archive *archive) {
    (void)host;
    const trimming *self = state;
    return archive->write(archive, "scores", EW_F64, self->arms * NODES, self->tables);
}

static ew_status load(const ew_host *host, const void *settings, const ew_schema *schema,
                      const ew_archive *archive, void **state) {
    (void)settings;
    trimming *self = *state = new_trimming(host, schema);
    if (!self)
        return EW_FAILED;
    return archive->read(archive, "scores", EW_F64, self->arms * NODES, self->tables);
}

static const ew_policy policy = {
    .size = sizeof policy,
    .needs = EW_POLICY_NEEDS_PROPENSITY,
    .reason = "an arm has few rows with this propensity",
    .score = score,
    .fit = fit,
    .save = save,
    .load = load,
};

EW_PLUGIN(.kind = EW_KIND_POLICY, .name = "propensity_trimming",
          .summary = "Withholds at propensities that one of the arms seldom has", .vtable = &policy,
          EW_OPTIONS(trimming_settings, options))

/* Random effects in a model's residuals:
 *
 *     residual = a[level] + b[level, arm] + noise
 *
 * The model has seen a shrunken score for each level, and what shrinkage leaves of a confounder
 * would bias an effect. So `a` is fitted again to what is left (Tukey's twicing). `b` lets effects
 * vary between levels, as far as the rows show that they do. */
#include "narrow/offsets.h"

#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <math.h>

static double move(int binary, double mean, double offset) {
    if (!binary)
        return mean + offset;
    const double raised = mean * exp(fmax(-30, fmin(offset, 30)));
    return raised / (raised + (1 - mean));
}

/* Of `b`: by how much the arms of a level differ beyond what their rows' own squares explain. */
static double variance_by_arm(const ew_moments *cells, int64_t levels, int64_t arms) {
    double excess = 0, reach = 0;
    for (const ew_moments *level = cells; level < cells + levels * arms; level += arms) {
        double weight = 0, sum = 0;
        for (const ew_moments *cell = level; cell < level + arms; cell++)
            weight += cell->weight, sum += cell->sum;
        for (const ew_moments *cell = level; cell < level + arms; cell++) {
            if (cell->weight == 0 || cell->weight == weight)
                continue;
            const double lever = 1 / cell->weight - 1 / weight;
            const double gap = cell->sum / cell->weight - sum / weight;
            excess += cell->weight * gap * gap - lever * cell->squares;
            reach += lever * (cell->weight * cell->weight - cell->weight_squares);
        }
    }
    return excess > 0 && reach > 1 ? excess / reach : 0;
}

typedef struct {
    double level, arm, noise;
} variances;

static void solve_level(const ew_moments *cells, int64_t arms, variances of, ew_offset *offsets) {
    double precision = 0, pull = 0;
    for (const ew_moments *cell = cells; cell < cells + arms; cell++) {
        precision += cell->weight / (cell->weight * of.arm + of.noise);
        pull += cell->sum / (cell->weight * of.arm + of.noise);
    }
    const double variance = of.level / (1 + of.level * precision), a = variance * pull;
    for (int64_t arm = 0; arm < arms; arm++) {
        const double total = cells[arm].weight * of.arm + of.noise, left = of.noise / total;
        offsets[arm] = (ew_offset){left * a + of.arm * cells[arm].sum / total,
                                   left * sqrt(variance), sqrt(left * of.arm)};
    }
}

ew_status ew_offsets_fit(const ew_host *host, const ew_category *category, const ew_rows *rows,
                         double *means, ew_offset *offsets) {
    const int64_t arms = rows->schema->treatment_count;
    const int binary = rows->schema->outcome_kind == EW_OUTCOME_BINARY;
    ew_moments *cells = EW_NEW(host, ew_moments, (category->count + 1) * arms), all = {0};
    int64_t *places = cells ? EW_NEW(host, int64_t, rows->count) : NULL;
    if (!places)
        return EW_FAILED;
    double total = 0;
    for (int64_t row = 0; row < rows->count; row++) {
        const double weight = ew_weight_of(rows, row);
        const double slope = binary ? fmax(means[row] * (1 - means[row]), 1e-6) : 1;
        const double pull = weight * (rows->outcomes[row] - means[row]);
        places[row] = ew_level_of(category, rows, row) * arms + rows->treatments[row];
        if (places[row] < category->count * arms)
            ew_moments_add(&cells[places[row]], weight * slope, pull);
        ew_moments_add(&all, weight * slope, pull);
        total += weight;
    }
    const variances of = {category->variance * pow(total / all.weight, 2),
                          variance_by_arm(cells, category->count, arms),
                          binary ? 1 : fmax(all.squares / all.weight, 1e-200)};
    for (int64_t first = 0; first <= category->count * arms; first += arms)
        solve_level(cells + first, arms, of, offsets + first);
    for (int64_t row = 0; row < rows->count; row++)
        means[row] = move(binary, means[row], offsets[places[row]].mean);
    host->release(host, cells);
    host->release(host, places);
    return EW_OK;
}

/* Draws come in opposite pairs, and follow the level and the arm, wherever the row stands. */
void ew_offsets_apply(const ew_category *category, const ew_offset *offsets, const ew_query *query,
                      double *means) {
    const int64_t arms = query->rows->schema->treatment_count;
    const int binary = query->rows->schema->outcome_kind == EW_OUTCOME_BINARY;
    for (int64_t row = 0; row < query->rows->count; row++) {
        const int64_t level = ew_level_of(category, query->rows, row);
        const uint64_t seed = ew_seed_part(ew_seed_part(query->seed, ~category->first), level);
        for (int64_t asked = 0; asked < query->asked; asked++) {
            const int32_t arm = query->treatments[row * query->asked + asked];
            const ew_offset *offset = &offsets[level * arms + arm];
            ew_random shared = ew_random_from(seed), own = ew_random_from(ew_seed_part(seed, arm));
            double *draws = means + ew_draw_index(query, row, asked), *end = draws + query->draws;
            for (; draws + 1 < end; draws += 2) {
                const double error = offset->shared * ew_random_normal(&shared) +
                                     (offset->own > 0 ? offset->own * ew_random_normal(&own) : 0);
                draws[0] = move(binary, draws[0], offset->mean + error);
                draws[1] = move(binary, draws[1], offset->mean - error);
            }
            if (draws < end)
                *draws = move(binary, *draws, offset->mean);
        }
    }
}

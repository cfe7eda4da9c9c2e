/* A policy to copy: it withholds where following the recommendation is expected to cost the most.
 *
 *     score = mean over draws of (the best outcome in that draw - the recommended treatment's)
 *
 * pipeline.yaml says how to build and run it. */
#include <elsewise/policy.h>
#include <math.h>

typedef struct {
    double margin;
} settings;

static const ew_option options[] = {
    {"margin", EW_REAL(settings, margin), .fallback = "0", .low = 0, .high = 1e12,
     .help = "A loss too small to count, in the outcome's own units"},
};

/* The treatment with the best mean, where `sign` is -1 if lower outcomes are better. */
static int64_t recommend(const ew_query *query, const double *means, double sign) {
    int64_t best = 0;
    double best_total = -INFINITY;
    for (int64_t asked = 0; asked < query->asked; asked++) {
        double total = 0;
        for (int64_t draw = 0; draw < query->draws; draw++)
            total += sign * means[asked * query->draws + draw];
        best = total > best_total ? asked : best;
        best_total = fmax(best_total, total);
    }
    return best;
}

static ew_status score(const ew_host *host, const void *given, const void *state,
                       const ew_evidence *evidence, double *scores) {
    (void)host, (void)state;
    const settings *chosen = given;
    const ew_query *query = evidence->query;
    const double sign = evidence->rows->schema->lower_is_better ? -1 : 1;
    for (int64_t row = 0; row < evidence->rows->count; row++) {
        const double *means = evidence->draws->mean + ew_draw_index(query, row, 0);
        const double *recommended = means + recommend(query, means, sign) * query->draws;
        scores[row] = 0;
        for (int64_t draw = 0; draw < query->draws; draw++) {
            double loss = 0;
            for (int64_t asked = 0; asked < query->asked; asked++)
                loss = fmax(loss, sign * (means[asked * query->draws + draw] - recommended[draw]));
            scores[row] += fmax(loss - chosen->margin, 0) / query->draws;
        }
    }
    return EW_OK;
}

/* A policy that learns from the training rows adds `fit`, `save` and `load`. */
static const ew_policy vtable = {
    .size = sizeof vtable,
    .needs = EW_POLICY_NEEDS_DRAWS,
    .reason = "another treatment may well be better",
    .score = score,
};

EW_PLUGIN(.kind = EW_KIND_POLICY, .name = "regret",
          .summary = "Withholds where the expected regret is highest", .vtable = &vtable,
          EW_OPTIONS(settings, options))

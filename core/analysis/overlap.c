#include "analysis/overlap.h"

#include "analysis/figures.h"
#include "base/json.h"
#include "base/scope.h"
#include "store/schema.h"

#include <math.h>

enum { BINS = 25, MOST_TRAITS = 3 };

/* An arm is out of a row's reach below this propensity. For a small arm the bar is a fifth of its
 * share instead, since a lopsided experiment has perfect overlap. */
static const double REMOTE_CHANCE = 0.05, REMOTE_PART_OF_SHARE = 0.2;

/* Overlap is poor when more than this share of the rows have an arm out of reach. */
static const double POOR_SHARE = 0.1;

/* Marks the rows, and gives the arm that is out of reach most often. */
static int64_t find_unmatched(const ew_host *host, const cross_fit *fit, const int64_t *arm_counts,
                              bool *unmatched) {
    const int64_t arms = fit->rows.schema->treatment_count, count = fit->rows.count;
    int64_t *missed = NEW(host, int64_t, arms), worst = 0;
    for (int64_t arm = 0; arm < arms; arm++) {
        const double bar = fmin(REMOTE_CHANCE, REMOTE_PART_OF_SHARE * arm_counts[arm] / count);
        for (int64_t i = 0; i < count; i++) {
            const bool remote = fit->propensity[i * arms + arm] < bar;
            missed[arm] += remote;
            unmatched[i] |= remote;
        }
        worst = missed[arm] > missed[worst] ? arm : worst;
    }
    return worst;
}

typedef struct {
    double means[2]; /* of the rest, and of the unmatched rows */
    double squares, gap;
} contrast;

/* The features whose means differ most between the two sets of rows, in standard deviations. */
static json_t *find_traits(const ew_host *host, const ew_rows *rows, const bool *unmatched,
                           int64_t unmatched_count) {
    const int64_t width = rows->schema->feature_count;
    const double sizes[] = {rows->count - unmatched_count, unmatched_count};
    contrast *features = NEW(host, contrast, width);
    for (int64_t i = 0; i < rows->count; i++)
        for (int64_t j = 0; j < width; j++)
            features[j].means[unmatched[i]] += rows->covariates[i * width + j];
    for (int64_t j = 0; j < 2 * width; j++)
        features[j / 2].means[j % 2] /= sizes[j % 2];
    for (int64_t i = 0; i < rows->count; i++)
        for (int64_t j = 0; j < width; j++)
            features[j].squares +=
                pow(rows->covariates[i * width + j] - features[j].means[unmatched[i]], 2);
    for (contrast *own = features; own < features + width; own++)
        own->gap = fabs(own->means[1] - own->means[0]) / sqrt(own->squares / rows->count);

    json_t *traits = json_array();
    while (json_array_size(traits) < MOST_TRAITS) {
        contrast *widest = &(contrast){.gap = 0.25}; /* the usual bar for imbalance */
        int64_t found = -1;
        for (int64_t j = 0; j < width; j++)
            if (features[j].gap > widest->gap)
                widest = &features[found = j];
        if (found < 0)
            break;
        const ew_feature *feature = ew_feature_at(rows->schema, found);
        json_array_append_new(
            traits, json_pack("{so so so}", "feature", json_text(feature_name(host, feature)),
                              "mean", figure(widest->means[1] + feature->origin), "others",
                              figure(widest->means[0] + feature->origin)));
        widest->gap = 0;
    }
    return traits;
}

/* The propensity for one arm, among its own rows and among the others. */
static json_t *histogram(const cross_fit *fit, int64_t arm) {
    const ew_schema *schema = fit->rows.schema;
    double counts[2][BINS] = {0};
    for (int64_t i = 0; i < fit->rows.count; i++) {
        const int bin = (int)(fit->propensity[i * schema->treatment_count + arm] * BINS);
        counts[fit->rows.treatments[i] == arm][bin < BINS ? bin : BINS - 1]++;
    }
    return json_pack("{so so so}", "treatment", json_text(schema->treatment_names[arm]), "own",
                     figures(counts[1], BINS), "others", figures(counts[0], BINS));
}

json_t *assess_overlap(const ew_host *host, const cross_fit *fit, const int64_t *arm_counts) {
    const ew_schema *schema = fit->rows.schema;
    const int64_t count = fit->rows.count, arms = schema->treatment_count;
    bool *unmatched = NEW(host, bool, count);
    const int64_t worst = find_unmatched(host, fit, arm_counts, unmatched);
    int64_t unmatched_count = 0;
    for (int64_t i = 0; i < count; i++)
        unmatched_count += unmatched[i];

    const bool poor = unmatched_count > POOR_SHARE * count;
    const bool divided = unmatched_count > 0 && unmatched_count < count;
    json_t *traits =
        divided ? find_traits(host, &fit->rows, unmatched, unmatched_count) : json_array();
    const char *trait = json_text_at(json_array_get(traits, 0), "feature");
    if (poor)
        ew_log(host, EW_LOG_WARNING,
               POOR_OVERLAP
               "%ld of %ld rows (%.0f%%) have almost no counterpart in another arm, "
               "most often in %.200s = '%.200s'.%s Their effects are the models' guesses, so the "
               "average "
               "effect and its interval may be far off. Keep only the kinds of row that every arm "
               "has, and check that no covariate was measured after treatment",
               (long)unmatched_count, (long)count, 100.0 * unmatched_count / count,
               schema->treatment_column, schema->treatment_names[worst],
               *trait ? scope_format(host, " They stand out most in '%.200s'.", trait) : "");

    json_t *histograms = json_array();
    for (int64_t arm = arms == 2; arm < arms && arm <= MOST_PLOTTED_EFFECTS; arm++)
        json_array_append_new(histograms, histogram(fit, arm));
    return json_pack("{sb sI so so}", "poor", poor, "unmatched", (json_int_t)unmatched_count,
                     "traits", traits, "histograms", histograms);
}

/* The recommendation study of Zou et al. (CLeaR 2023), section 6.3, after the interest-exploration
 * environment of RecSim (Ie et al., 2019). The confounders are a user's affinities for topics, and
 * each flag recommends a document. The outcome is the probability of any click:
 *
 *     S = sum over recommended documents of exp(affinity for its topic + its quality)
 *     y = S / (S + exp(5)) */
#include "population.h"

#include <math.h>

static const ew_option options[] = {EW_POPULATION_OPTIONS("10000", "5", "50", "15", "0.5")};

static const double no_click_score = 5;

/* Qualities are log-normal, and the first topic has the better documents. */
static const double best_log_quality = 0.8, usual_log_quality = 0.2, log_quality_spread = 0.1;

typedef struct {
    int64_t documents;
    int64_t topic[EW_MOST_FLAGS];
    double quality[EW_MOST_FLAGS];
} catalogue;

static double click_probability(const void *world, const double *affinities,
                                const int32_t *recommended) {
    const catalogue *pool = world;
    double appeal = 0;
    for (int64_t k = 0; k < pool->documents; k++)
        if (recommended[k])
            appeal += exp(affinities[pool->topic[k]] + pool->quality[k]);
    return appeal / (appeal + exp(no_click_score));
}

static ew_status load(const ew_host *host, const void *settings, const ew_replicate *replicate,
                      const ew_data **data) {
    catalogue *pool = EW_NEW(host, catalogue, 1);
    if (!pool)
        return EW_FAILED;
    ew_population users = {.settings = *(const ew_population_settings *)settings,
                           .trait_correlation = 0.3,
                           .noise_blocks = 3,
                           .noise_correlation = 0.85,
                           .response = click_probability,
                           .world = pool};
    ew_random random;
    EW_TRY(ew_population_begin(host, &users, replicate, &random));
    pool->documents = users.settings.flags;
    for (int64_t k = 0; k < pool->documents; k++) {
        pool->topic[k] = ew_random_below(&random, users.settings.confounders);
        const double centre = pool->topic[k] == 0 ? best_log_quality : usual_log_quality;
        pool->quality[k] = exp(centre + log_quality_spread * ew_random_normal(&random));
    }
    return ew_population_draw(host, &users, replicate, data);
}

static const ew_dataset dataset = {.size = sizeof dataset, .load = load};

EW_PLUGIN(.kind = EW_KIND_DATASET, .name = "recsim",
          .summary = "Simulated clicks on bundles of recommended documents, with hidden interests",
          .vtable = &dataset, EW_OPTIONS(ew_population_settings, options))

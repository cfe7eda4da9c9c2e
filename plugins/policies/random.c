/* The baseline that every other policy must beat. A row's lot follows its covariates, so a person
 * gets the same answer in whatever file, and at whatever line, they are asked about. */
#include <elsewise/policy.h>
#include <elsewise/sdk/random.h>

static ew_status score(const ew_host *host, const void *settings, const void *state,
                       const ew_evidence *evidence, double *scores) {
    (void)host, (void)settings, (void)state;
    for (int64_t row = 0; row < evidence->rows->count; row++) {
        ew_random random = ew_random_from(ew_seed_row(evidence->seed, evidence->rows, row));
        scores[row] = ew_random_uniform(&random);
    }
    return EW_OK;
}

static const ew_policy policy = {
    .size = sizeof policy,
    .reason = "chosen at random",
    .score = score,
};

EW_PLUGIN(.kind = EW_KIND_POLICY, .name = "random", .summary = "Withholds at random, as a baseline",
          .vtable = &policy)

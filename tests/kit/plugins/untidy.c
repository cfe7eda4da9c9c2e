/* A policy whose file gives it away: a second exported symbol, and libc's shared generator. */
#include <elsewise/policy.h>
#include <stdlib.h>

__attribute__((visibility("default"))) double untidy_draw(void);

double untidy_draw(void) {
    return drand48();
}

static ew_status score(const ew_host *host, const void *settings, const void *state,
                       const ew_evidence *evidence, double *scores) {
    (void)host, (void)settings, (void)state;
    for (int64_t row = 0; row < evidence->rows->count; row++)
        scores[row] = untidy_draw();
    return EW_OK;
}

static const ew_policy policy = {.size = sizeof policy, .reason = "by chance", .score = score};

EW_PLUGIN(.kind = EW_KIND_POLICY, .name = "untidy", .summary = "Untidy", .vtable = &policy)

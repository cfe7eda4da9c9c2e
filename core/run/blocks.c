#include "run/blocks.h"

#include "base/scope.h"
#include "host/fits.h"
#include "run/data.h"

#include <elsewise/sdk/rows.h>
#include <string.h>

enum { MOST_ROWS = 256, MOST_ANSWERS = 1 << 20 };

typedef struct {
    const block_plan *plan;
    block_visitor *visit;
    void *context;
} walk;

static int64_t block_rows(const block_plan *plan) {
    const int64_t rows = MOST_ANSWERS / (asked_count(plan->rows->schema) * plan->draws);
    return rows < 1 ? 1 : rows > MOST_ROWS ? MOST_ROWS : rows;
}

int64_t block_count(const block_plan *plan) {
    return (plan->rows->count + block_rows(plan) - 1) / block_rows(plan);
}

static const int32_t *treatments_to_ask(const ew_host *host, const block_plan *plan, int64_t first,
                                        int64_t count) {
    const ew_schema *schema = plan->rows->schema;
    const int64_t asked = asked_count(schema), width = ew_treatment_width(schema);
    int32_t *treatments = NEW(host, int32_t, (count * asked * width));
    for (int64_t i = 0; i < count; i++) {
        if (is_bundle(schema))
            memcpy(treatments + (2 * i + 1) * width, plan->bundles + (first + i) * width,
                   width * sizeof *treatments);
        for (int32_t arm = 0; !is_bundle(schema) && arm < asked; arm++)
            treatments[i * asked + arm] = arm;
    }
    return treatments;
}

static ew_status visit_block(const ew_host *host, void *context, int64_t index) {
    const walk *tour = context;
    const block_plan *plan = tour->plan;
    const int64_t most = block_rows(plan), first = index * most, left = plan->rows->count - first;
    const ew_host *scope = scope_open(host);
    const ew_rows rows = ew_rows_slice(plan->rows, first, left < most ? left : most);
    const ew_query query = {.size = sizeof query,
                            .rows = &rows,
                            .asked = asked_count(rows.schema),
                            .treatments = treatments_to_ask(scope, plan, first, rows.count),
                            .draws = plan->draws,
                            .seed = plan->seed};
    const ew_draws draws = draws_new(scope, &query);
    const row_block block = {.index = index, .first = first, .query = &query, .draws = &draws};
    const ew_status status = tour->visit(scope, tour->context, &block);
    scope_close(scope);
    return status;
}

ew_status for_each_block(const ew_host *host, const block_plan *plan, block_visitor *visit,
                         void *context) {
    walk tour = {.plan = plan, .visit = visit, .context = context};
    return host->parallel(host, block_count(plan), visit_block, &tour);
}

ew_rows covariates_only(const ew_rows *rows) {
    ew_rows bare = *rows;
    bare.treatments = NULL;
    bare.outcomes = NULL;
    return bare;
}

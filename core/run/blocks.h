/* Querying many rows a block at a time, on the free cores, so that draws are never all held. Blocks
 * depend on the query's shape alone, so results do not depend on the number of threads. */
#ifndef CORE_RUN_BLOCKS_H
#define CORE_RUN_BLOCKS_H

#include <elsewise/model.h>

typedef struct {
    const ew_rows *rows;    /* with treatments and outcomes only for a factual query */
    const int32_t *bundles; /* for bundles: the one to ask of each row, beside the empty one */
    int64_t draws;
    uint64_t seed;
} block_plan;

typedef struct {
    int64_t index, first; /* of the block, and of its first row */
    const ew_query *query;
    const ew_draws *draws; /* empty, for the visitor to have filled */
} row_block;

/* `host` is the block's own scope. */
typedef ew_status block_visitor(const ew_host *host, void *context, const row_block *block);

int64_t block_count(const block_plan *plan);
ew_status for_each_block(const ew_host *host, const block_plan *plan, block_visitor *visit,
                         void *context);

/* The same rows, without their treatments and outcomes. */
ew_rows covariates_only(const ew_rows *rows);

#endif

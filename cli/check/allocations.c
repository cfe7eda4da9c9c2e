/* Fails a plugin's allocations one at a time. It must then fail in turn, or get by without. */
#include "base/journal.h"
#include "base/threads.h"
#include "cli/check/cases.h"
#include "store/tensors.h"

#include <limits.h>

/* A call's first allocations are always tried, since failing early is quick. The rest are tried
 * from coarse to fine, until all are done or the time is up. */
enum { FIRST_POSITIONS = 16, FEWEST_OF_THE_REST = 4 };
static const double seconds_for_the_rest = 0.5;

typedef struct {
    const trial *test;
    instance original;
    answer expected;
    const ew_archive *archive;
    long allocations; /* of the current stage, undisturbed */
    int64_t notes;    /* likewise */
    long tried, total;
} baseline;

typedef struct {
    instance made;
    answer given;
    const ew_archive *archive;
} product;

typedef ew_status stage_function(const ew_host *host, const baseline *known, product *result);

static ew_status start(const ew_host *host, const baseline *known, product *result) {
    return instance_start(host, &known->original.made, &result->made);
}

static ew_status ask(const ew_host *host, const baseline *known, product *result) {
    (void)known;
    return instance_ask_all(host, &result->made, &result->given);
}

static ew_status save(const ew_host *host, const baseline *known, product *result) {
    result->archive = tensors_archive(tensors_new(host));
    return instance_save(host, &known->original, result->archive);
}

static ew_status load(const ew_host *host, const baseline *known, product *result) {
    return instance_load(host, &known->original.made, result->archive, &result->made);
}

/* `rest` takes a stage that claimed success on to an answer. */
static const struct stage {
    const char *name;
    stage_function *function, *rest[2];
} stages[] = {
    {"starting", start, {ask}},
    {"answering", ask, {NULL}},
    {"saving", save, {load, ask}},
    {"loading", load, {ask}},
};

static ew_status expect_unharmed(const ew_host *host, const baseline *known,
                                 const struct stage *stage, product *result) {
    for (int64_t i = 0; i < EW_COUNT(stage->rest) && stage->rest[i]; i++)
        TRY_AT(host, stage->rest[i](host, known, result), "it claimed success, but then");
    return expect_same(host, &known->expected, &result->given,
                       "and nothing failed; check every EW_NEW and every status");
}

/* Each attempt keeps its remarks apart, so any note in it is the attempt's. */
static ew_status attempt(baseline *known, const struct stage *stage, long position) {
    const ew_host *host = scope_open_apart(known->test->host);
    journal *log = journal_of(host);
    product result = {.made = known->original, .archive = known->archive};
    log->allocations_left = position;
    ew_status status = stage->function(host, known, &result);
    const bool undisturbed = log->allocations_left > 0;
    if (position == LONG_MAX) {
        known->allocations = position - log->allocations_left;
        known->notes = remarks_of(host).notes.count;
    }
    log->allocations_left = 0;
    /* A plugin that tells the user what it did without may answer differently. */
    if (!undisturbed && status == EW_OK && remarks_of(host).notes.count <= known->notes)
        status = expect_unharmed(host, known, stage, &result);
    else if (!undisturbed && status != CHECK_FAULT)
        status = EW_OK;
    return scope_end(host, status);
}

static ew_status fail_one(baseline *known, const struct stage *stage, long position) {
    announce(known->test, "with allocation %ld of %ld failing while %s", position,
             known->allocations, stage->name);
    known->tried++;
    return attempt(known, stage, position);
}

static ew_status fail_each(baseline *known, const struct stage *stage) {
    announce(known->test, "while %s", stage->name);
    EW_TRY(attempt(known, stage, LONG_MAX));
    known->total += known->allocations;
    for (long position = 1; position <= known->allocations && position <= FIRST_POSITIONS;
         position++)
        EW_TRY(fail_one(known, stage, position));

    const long rest = known->allocations - FIRST_POSITIONS,
               enough = known->tried + FEWEST_OF_THE_REST;
    const double deadline = seconds_now() + seconds_for_the_rest;
    for (long stride = 1L << 30; stride > 0; stride /= 2)
        for (long i = stride; i <= rest && (known->tried < enough || seconds_now() < deadline);
             i += 2 * stride)
            EW_TRY(fail_one(known, stage, FIRST_POSITIONS + i));
    return EW_OK;
}

ew_status check_allocations(const trial *test) {
    const recipe made = recipe_for(test, 1);
    baseline known = {.test = test, .archive = tensors_archive(tensors_new(test->host))};
    EW_TRY(start_and_ask(test->host, &made, &known.original, &known.expected));
    const bool saves = has_state(test->plugin);
    if (saves)
        EW_TRY(instance_save(test->host, &known.original, known.archive));
    for (int64_t i = 0; i < EW_COUNT(stages) && (saves || stages[i].function != save); i++)
        EW_TRY(fail_each(&known, &stages[i]));
    if (known.tried < known.total)
        snprintf(test->remark, STEP_SIZE, "tried %ld of %ld", known.tried, known.total);
    return EW_OK;
}

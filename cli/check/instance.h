/* A plugin at work, whatever its kind: started on a sample, asked, saved and loaded. It is called
 * directly, since the host's usual safeguards would hide what the checks look for. */
#ifndef CLI_CHECK_INSTANCE_H
#define CLI_CHECK_INSTANCE_H

#include "cli/check/answer.h"
#include "cli/check/sample.h"
#include "pipeline/component.h"

typedef struct {
    const ew_component *component;
    const sample *data;
    uint64_t seed;
    bool single_answers; /* for a sampler: the model that it is given has no draws */
} recipe;

typedef struct {
    recipe made;
    const ew_host *scope; /* closing it ends the instance */
    void *state;
} instance;

typedef struct {
    const int64_t *rows; /* among the sample's queried rows; NULL for all of them */
    int64_t count;
    bool repeats; /* asks the last treatment again, at the end */
} question;

/* What it serves, in a model's terms. */
uint32_t abilities_of(const loaded_plugin *plugin);

bool has_state(const loaded_plugin *plugin); /* to save and load */

/* Fits; for a dataset, makes the data. */
ew_status instance_start(const ew_host *host, const recipe *made, instance *started);

/* Asks in every way that it can be asked: for draws and for one estimate, factually and not. */
ew_status instance_ask(const ew_host *host, const instance *asked, question what, answer *result);
ew_status instance_ask_all(const ew_host *host, const instance *asked, answer *result);

ew_status instance_save(const ew_host *host, const instance *saved, const ew_archive *archive);
ew_status instance_load(const ew_host *host, const recipe *made, const ew_archive *archive,
                        instance *loaded);

/* A plugin's status from `function`, where a failure with no message is a fault. `errors` is the
 * journal's count before the call. */
ew_status settle(const ew_host *host, const char *function, long errors, ew_status status);

#endif

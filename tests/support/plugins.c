/* Calling plugins in the test's own process. */
#include "support/support.h"

#include "base/journal.h"
#include "host/data.h"
#include "host/fits.h"
#include "host/runtime.h"
#include "pipeline/component.h"

#include <stdlib.h>

const ew_host *test_host(void) {
    static const ew_host *host;
    if (!host) {
        setenv("OPENBLAS_NUM_THREADS", "1", 1);
        setenv("ELSEWISE_PLUGIN_PATH", BUILD_ROOT "/plugins", 1);
        host = runtime_open(BUILD_ROOT, "plugins");
    }
    return host;
}

const char *last_error(void) {
    return journal_of(test_host())->error;
}

const char *all_messages(void) {
    const char *all = "";
    FOR_EACH (const note, said, remarks_of(test_host()).notes)
        all = text("%s%s\n", all, said->text);
    return all;
}

static ew_status try_component(const char *use, const char *options, const ew_component **made) {
    const loaded_plugin *plugin;
    EW_TRY(plugin_load(test_host(), use, &plugin));
    const char *yaml = text("{use: '%s', with: %s}", use, options && *options ? options : "{}");
    const node *spec;
    EW_TRY(tree_parse(test_host(), "options", yaml, (int64_t)strlen(yaml), &spec));
    return component_resolve(&(resolver){test_host(), .folder = "."}, spec, plugin->about.kind,
                             made);
}

const ew_component *component(const char *use, const char *options) {
    const ew_component *made = NULL;
    cr_assert(try_component(use, options, &made) == EW_OK, "%s", last_error());
    return made;
}

const ew_plugin *plugin_of(const ew_component *component) {
    return &component->plugin->about;
}

const void *settings_of(const ew_component *component) {
    return component->settings;
}

ew_status try_load_data(const char *use, const char *options, int64_t replicate,
                        const ew_data **data) {
    const ew_component *dataset;
    EW_TRY(try_component(use, options, &dataset));
    return data_load(test_host(), dataset, 1, replicate, data);
}

const ew_data *load_data(const char *use, const char *options, int64_t replicate) {
    const ew_data *data = NULL;
    cr_assert(try_load_data(use, options, replicate, &data) == EW_OK, "%s", last_error());
    return data;
}

const ew_fit *fit_model(const char *use, const char *options, const ew_rows *rows, uint64_t seed) {
    ew_fit *fit = NULL;
    cr_assert(host_models.fit(test_host(), component(use, options), rows, seed, &fit) == EW_OK,
              "%s", last_error());
    return fit;
}

double *predict_arms(const ew_fit *fit, const ew_rows *rows, int64_t draws) {
    const int64_t arms = rows->schema->treatment_count;
    int32_t *treatments = NEW(test_host(), int32_t, (rows->count * arms));
    for (int64_t i = 0; i < rows->count * arms; i++)
        treatments[i] = (int32_t)(i % arms);
    const ew_rows bare = {.size = sizeof bare,
                          .schema = rows->schema,
                          .count = rows->count,
                          .covariates = rows->covariates};
    const ew_query query = {.size = sizeof query,
                            .rows = &bare,
                            .asked = arms,
                            .treatments = treatments,
                            .draws = draws,
                            .seed = 1};
    const ew_draws answer = *draws_new(test_host(), &query);
    cr_assert(host_models.predict(test_host(), fit, &query, &answer) == EW_OK, "%s", last_error());
    return answer.mean;
}

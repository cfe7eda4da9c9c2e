/* What the cases share. */
#include "check/cases.h"

void announce(const trial *test, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(test->step, STEP_SIZE, format, arguments);
    va_end(arguments);
}

ew_status configure(const ew_host *host, const loaded_plugin *plugin, const node *with,
                    const ew_component **component) {
    const node *spec = tree_with(host, NULL, tree_scalar(host, "check", "use"),
                                 tree_scalar(host, "check", plugin->path));
    spec = tree_with(host, spec, tree_scalar(host, "check", "with"), with);
    return component_resolve(&(resolver){.host = host, .folder = "."}, spec, plugin->about.kind,
                             component);
}

recipe recipe_for(const trial *test, uint64_t seed) {
    return (recipe){.component = test->component,
                    .data = sample_new(test->host, test->shape, seed),
                    .seed = seed};
}

ew_status start_and_ask(const ew_host *host, const recipe *made, instance *started,
                        answer *result) {
    EW_TRY(instance_start(host, made, started));
    return instance_ask_all(host, started, result);
}

#include "pipeline/sweep.h"

#include "base/json.h"
#include "base/scope.h"

double sweep_size(const node *spec) {
    const node *sweep = tree_get(spec, "sweep");
    double size = 1;
    for (int64_t i = 0; sweep && sweep->kind == NODE_MAP && i < sweep->count; i++)
        size *= sweep->items[i]->kind == NODE_LIST ? (double)sweep->items[i]->count : 1;
    return size;
}

const char *sweep_print(const ew_host *host, json_t *swept) {
    const char *text = "", *option;
    json_t *value;
    json_object_foreach (swept, option, value)
        text = scope_format(host, "%s%s%s=%s", text, *text ? ";" : "", option,
                            json_string_value(value));
    return text;
}

static ew_status check_sweep(const ew_host *host, const node *sweep, const node *with) {
    if (sweep->kind != NODE_MAP)
        return EW_REFUSE(host, "%s: write `sweep` as {option: [values]}", sweep->place);
    if (with && with->kind != NODE_MAP)
        return EW_REFUSE(host, "%s: write `with` as {option: value}", with->place);
    for (int64_t i = 0; i < sweep->count; i++) {
        const node *key = sweep->keys[i], *values = sweep->items[i];
        if (values->kind != NODE_LIST || values->count == 0)
            return EW_REFUSE(host, "%s: a sweep of '%s' needs a list of values, as in [1, 2]",
                             values->place, key->text);
        if (tree_get(with, key->text))
            return EW_REFUSE(host, "%s: '%s' is under both `with` and `sweep`; keep one",
                             key->place, key->text);
    }
    return EW_OK;
}

/* Numbers and switches get one spelling. Text stays as it was typed, so that a path is short. */
static json_t *value_text(const ew_host *host, const node *typed, const json_t *resolved) {
    if (json_is_real(resolved))
        return json_string(scope_format(host, "%.15g", json_real_value(resolved)));
    if (typed->kind == NODE_NULL || json_is_string(resolved))
        return json_text(typed->text);
    return json_text(json_print(host, resolved, JSON_COMPACT));
}

static ew_status make_variant(const resolver *from, const node *spec, const node *sweep,
                              uint32_t kind, int64_t number, swept_component *made) {
    const ew_host *host = from->host;
    const node *with = tree_get(spec, "with"), **chosen = NEW(host, const node *, sweep->count);
    for (int64_t i = sweep->count - 1; i >= 0; i--) {
        chosen[i] = sweep->items[i]->items[number % sweep->items[i]->count];
        number /= sweep->items[i]->count;
        with = tree_with(host, with, sweep->keys[i], chosen[i]);
    }
    spec = tree_with(host, spec, tree_scalar(host, spec->place, "with"), with);
    EW_TRY(component_resolve(from, spec, kind, &made->component));
    const json_t *resolved = json_object_get(made->component->json, "with");
    made->swept = scope_keep(host, json_object());
    for (int64_t i = 0; i < sweep->count; i++) {
        const char *option = sweep->keys[i]->text;
        json_object_set_new(made->swept, option,
                            value_text(host, chosen[i], json_object_get(resolved, option)));
    }
    return EW_OK;
}

ew_status sweep_expand(const resolver *from, const node *spec, uint32_t kind, variants *expanded) {
    static const char *const keys[] = {"use", "with", "sweep"};
    static const node no_sweep = {.kind = NODE_MAP};
    const ew_host *host = from->host;
    if (spec->kind != NODE_MAP)
        spec = tree_with(host, NULL, tree_scalar(host, spec->place, "use"), spec);
    EW_TRY(tree_check_keys(host, spec, keys, EW_COUNT(keys),
                           scope_format(host, "a %s", kind_name(kind)), "key"));
    const node *sweep = tree_get(spec, "sweep");
    if (sweep)
        EW_TRY(check_sweep(host, sweep, tree_get(spec, "with")));
    if (sweep_size(spec) > MOST_RUNS)
        return EW_REFUSE(host,
                         "%s: the sweep is over the limit of 1,000,000 runs; list fewer values",
                         spec->place);

    expanded->count = (int64_t)sweep_size(spec);
    expanded->items = NEW(host, swept_component, expanded->count);
    spec = tree_with(host, spec, tree_scalar(host, "", "sweep"), NULL);
    json_t *seen = scope_keep(host, json_object());
    for (int64_t i = 0; i < expanded->count; i++) {
        EW_TRY(make_variant(from, spec, sweep ? sweep : &no_sweep, kind, i, &expanded->items[i]));
        const char *options = json_print(host, expanded->items[i].component->json, JSON_COMPACT);
        if (json_object_get(seen, options))
            return EW_REFUSE(host, "%s: the sweep has %s twice; list each value once", spec->place,
                             sweep_print(host, expanded->items[i].swept));
        json_object_set_new(seen, options, json_null());
        host->release(host, options);
    }
    return EW_OK;
}

#include "pipeline/sweep.h"

#include "base/scope.h"

double sweep_size(const node *spec) {
    const node *sweep = tree_get(spec, "sweep");
    double size = 1;
    for (int64_t i = 0; sweep && sweep->kind == NODE_MAP && i < sweep->count; i++)
        size *= sweep->items[i]->kind == NODE_LIST ? (double)sweep->items[i]->count : 1;
    return size;
}

const char *sweep_print(const ew_host *host, named_texts swept) {
    const char *text = "";
    for (int64_t i = 0; text && i < swept.count; i++)
        text = ew_format(host, "%s%s%s=%s", text, i ? ";" : "", swept.items[i].name,
                         swept.items[i].text);
    return text;
}

ew_status sweep_check(const ew_host *host, const node *spec) {
    const node *sweep = tree_get(spec, "sweep"), *with = tree_get(spec, "with");
    if (!sweep)
        return EW_OK;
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
    if (sweep_size(spec) > MOST_RUNS)
        return EW_REFUSE(host,
                         "%s: the sweep is over the limit of 1,000,000 runs; list fewer values",
                         spec->place);
    return EW_OK;
}

ew_status sweep_variant(const ew_host *host, const node *spec, int64_t number,
                        const node **variant) {
    const node *sweep = tree_get(spec, "sweep"), *with = tree_get(spec, "with");
    for (int64_t i = sweep ? sweep->count - 1 : -1; i >= 0; i--) {
        const node *values = sweep->items[i];
        with = NEED(tree_with(host, with, sweep->keys[i], values->items[number % values->count]));
        number /= values->count;
    }
    *variant = NEED(tree_set(host, NEED(tree_set(host, spec, "sweep", NULL)), "with", with));
    return EW_OK;
}

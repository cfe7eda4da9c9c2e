/* A pipeline, checked and with its sweeps expanded. Nothing is run. */
#include "pipeline/pipeline.h"
#include "fuzz.h"

#include <string.h>

static bool names_a_path(const node *tree) {
    for (int64_t i = 0; i < tree->count; i++)
        if (names_a_path(tree->items[i]))
            return true;
    return tree->text && strchr(tree->text, '/');
}

ew_status fuzz(const ew_host *host, const char *bytes, int64_t size) {
    const node *root;
    pipeline read;
    EW_TRY(tree_parse(host, "input.yaml", bytes, size, &root));
    if (names_a_path(root)) /* which could open a library outside the fuzzer's folder */
        return EW_OK;
    return pipeline_from_tree(host, "input.yaml", root, &read);
}

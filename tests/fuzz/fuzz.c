#include "fuzz.h"

#include "host/loader.h"
#include "study/program.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static int memory_file;
static const ew_host *root;

const char *as_file(const ew_host *host, const char *bytes, int64_t size) {
    if (ftruncate(memory_file, 0) != 0 || pwrite(memory_file, bytes, size, 0) != size)
        abort();
    return ew_format(host, "/proc/self/fd/%d", memory_file);
}

ew_status component_parse(const ew_host *host, const char *yaml, uint32_t kind,
                          const ew_component **component) {
    const node *spec;
    EW_TRY(tree_parse(host, "options", yaml, (int64_t)strlen(yaml), &spec));
    return component_resolve(&(resolver){host, .folder = "."}, spec, kind, component);
}

/* libFuzzer follows only the code that is loaded before it starts. */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    memory_file = memfd_create("input", 0);
    root = program_open();
    text_list names = {0};
    plugin_names(root, &names);
    FOR_EACH (const char *, name, names) {
        const loaded_plugin *plugin;
        if (plugin_load(root, *name, &plugin) != EW_OK) {
            print_message("error: ", journal_of(root)->error);
            abort();
        }
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const ew_host *host = scope_open_apart(root);
    journal_of(host)->error[0] = 0;
    const ew_status status = fuzz(host, (const char *)bytes, (int64_t)size);
    const char *error = journal_of(host)->error;
    if (status != EW_OK && (status != EW_BAD_INPUT || !*error)) {
        print_message("not a clear refusal: ", error);
        abort();
    }
    scope_close(host);
    return 0;
}

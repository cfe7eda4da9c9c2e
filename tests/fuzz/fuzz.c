#include "fuzz.h"

#include "host/loader.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static int memory_file;

const char *as_file(const ew_host *host, const char *bytes, int64_t size) {
    if (ftruncate(memory_file, 0) != 0 || pwrite(memory_file, bytes, size, 0) != size)
        abort();
    return scope_format(host, "/proc/self/fd/%d", memory_file);
}

/* libFuzzer follows only the code that is loaded before it starts. */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    memory_file = memfd_create("input", 0);
    const ew_host *host = scope_open_root(NULL);
    int64_t count;
    const char **names = plugin_names(host, &count);
    for (int64_t i = 0; i < count; i++) {
        const loaded_plugin *plugin;
        if (plugin_load(host, names[i], &plugin) != EW_OK) {
            print_message("error: ", journal_of(host)->error);
            abort();
        }
    }
    scope_close(host);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const ew_host *host = scope_open_root(NULL);
    const ew_status status = fuzz(host, (const char *)bytes, (int64_t)size);
    const char *error = journal_of(host)->error;
    if (status != EW_OK && (status != EW_BAD_INPUT || !*error)) {
        print_message("not a clear refusal: ", error);
        abort();
    }
    scope_close(host);
    return 0;
}

/* Cases that read the symbols in a plugin's file. */
#include "base/files.h"
#include "cli/check/cases.h"

#include <link.h>
#include <string.h>

typedef bool symbol_test(const char *name, bool defined);

/* The first dynamic symbol that is `unwanted`, or NULL. */
static ew_status find_symbol(const trial *test, symbol_test *unwanted, const char **found) {
    char *file;
    int64_t size;
    *found = NULL;
    EW_TRY(file_read(test->host, test->plugin->path, INT32_MAX, &file, &size));
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)file;
    const ElfW(Shdr) *sections = (const ElfW(Shdr) *)(file + header->e_shoff), *table = sections;
    while (table < sections + header->e_shnum && table->sh_type != SHT_DYNSYM)
        table++;
    if (table == sections + header->e_shnum)
        return SKIP(test->host, "the file is stripped of its section headers");
    const ElfW(Sym) *symbols = (const ElfW(Sym) *)(file + table->sh_offset);
    const char *names = file + sections[table->sh_link].sh_offset;
    for (size_t i = table->sh_info; !*found && i < table->sh_size / sizeof *symbols; i++)
        if (unwanted(names + symbols[i].st_name, symbols[i].st_shndx != SHN_UNDEF))
            *found = names + symbols[i].st_name;
    return EW_OK;
}

static bool is_among(const char *name, const char *const *names, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* Linkers and sanitizers add symbols of their own. */
static bool is_stray_export(const char *name, bool defined) {
    static const char *const usual[] = {"elsewise_plugin", "_init", "_fini", "_edata", "_end"};
    return defined && !is_among(name, usual, EW_COUNT(usual)) && strncmp(name, "__", 2) != 0;
}

ew_status check_exports(const trial *test) {
    const char *name;
    EW_TRY(find_symbol(test, is_stray_export, &name));
    return name ? FAULT(test->host,
                        "it also exports '%s'; make that static, or build with -fvisibility=hidden",
                        name)
                : EW_OK;
}

/* Seeded from the clock or shared between threads, these spoil a run only now and then, so running
 * the plugin would seldom show it. */
static bool is_global_generator(const char *name, bool defined) {
    static const char *const generators[] = {"rand", "random", "drand48", "lrand48", "mrand48"};
    return !defined && is_among(name, generators, EW_COUNT(generators));
}

ew_status check_imports(const trial *test) {
    const char *name;
    EW_TRY(find_symbol(test, is_global_generator, &name));
    return name ? FAULT(test->host,
                        "it calls %s(), whose state all threads share; use ew_random with the seed "
                        "given",
                        name)
                : EW_OK;
}

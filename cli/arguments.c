#include "base/scope.h"
#include "cli/commands.h"
#include "pipeline/component.h"

#include <elsewise/sdk/memory.h>
#include <string.h>

static ew_status refuse(const ew_host *host, const command_line *line, const char *problem) {
    return EW_REFUSE(host, "%s\nusage: elsewise %s %s", problem, line->name, line->usage);
}

static ew_status find_flag(const ew_host *host, const command_line *line, const flag *flags,
                           int64_t count, const char *word, const flag **found) {
    const char *name = ew_format(host, "%.*s", (int)strcspn(word, "="), word);
    const char **names = NEW(host, const char *, count);
    for (int64_t i = 0; i < count; i++) {
        *found = &flags[i];
        names[i] = flags[i].name;
        if (strcmp(names[i], name) == 0)
            return EW_OK;
    }
    const char *closest = ew_closest(name, names, count);
    return refuse(host, line,
                  ew_format(host, "%s has no flag %s%s", line->name, name,
                            closest ? ew_format(host, "; did you mean %s?", closest) : ""));
}

static void append(const ew_host *host, const command_line *line, word_list *list,
                   const char *word) {
    if (!list->items)
        list->items = NEW(host, const char *, line->words.count);
    list->items[list->count++] = word;
}

/* Takes the flag at `*position`, and moves past its value. */
static ew_status take_flag(const ew_host *host, const command_line *line, const flag *taken,
                           int64_t *position) {
    const word_list *words = &line->words;
    const char *equals = strchr(words->items[*position], '=');
    if (strcmp(taken->name, "--") == 0) {
        while (++*position < words->count)
            append(host, line, taken->values, words->items[*position]);
        return EW_OK;
    }
    if (taken->given) {
        *taken->given = true;
        return equals ? refuse(host, line, ew_format(host, "%s takes no value", taken->name))
                      : EW_OK;
    }
    const char *value = equals                       ? equals + 1
                        : ++*position < words->count ? words->items[*position]
                                                     : "";
    if (!*value)
        return refuse(host, line, ew_format(host, "%s needs a value", taken->name));
    if (taken->values)
        append(host, line, taken->values, value);
    else
        *taken->value = value;
    return EW_OK;
}

ew_status parse_arguments(const ew_host *host, const command_line *line, const flag *flags,
                          int64_t flag_count, const char **operands, int64_t least, int64_t most) {
    int64_t count = 0;
    for (int64_t i = 0; i < line->words.count; i++) {
        const char *word = line->words.items[i];
        const flag *found = NULL;
        if (word[0] == '-' && word[1]) {
            EW_TRY(find_flag(host, line, flags, flag_count, word, &found));
            EW_TRY(take_flag(host, line, found, &i));
        } else if (count == most) {
            return refuse(host, line, ew_format(host, "'%s' is one argument too many", word));
        } else {
            operands[count++] = word;
        }
    }
    for (int64_t i = 0; i < flag_count; i++)
        if (flags[i].required && (flags[i].values ? !flags[i].values->count : !*flags[i].value))
            return refuse(host, line, ew_format(host, "%s needs %s", line->name, flags[i].name));
    return count < least ? refuse(host, line, "an argument is missing") : EW_OK;
}

static ew_status parse_number(const ew_host *host, ew_option option, const char *text,
                              void *number) {
    return text ? option_read(&(resolver){.host = host}, &option,
                              tree_scalar(host, "the command line", text), number)
                : EW_OK;
}

ew_status parse_integer(const ew_host *host, const char *name, const char *text, int64_t low,
                        int64_t high, int64_t *number) {
    const ew_option option = {name, .type = EW_OPTION_INTEGER, .low = (double)low,
                              .high = (double)high};
    return parse_number(host, option, text, number);
}

ew_status parse_real(const ew_host *host, const char *name, const char *text, double low,
                     double high, double *number) {
    const ew_option option = {name, .type = EW_OPTION_REAL, .low = low, .high = high};
    return parse_number(host, option, text, number);
}

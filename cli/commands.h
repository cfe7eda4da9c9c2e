/* The program's commands, and what they share for reading their arguments. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "store/record.h"

typedef text_list word_list;

/* The words after the command's name. */
typedef struct {
    const char *name, *usage;
    word_list words;
} command_line;

/* `--name VALUE` or `--name=VALUE`. Exactly one destination is set. The name "--" takes all the
 * words after it. */
typedef struct {
    const char *name;
    const char **value;
    word_list *values; /* for a flag that may repeat */
    bool *given;       /* for one without a value */
    bool required;
} flag;

/* Fills from `least` to `most` operands, and leaves the others alone. */
ew_status parse_arguments(const ew_host *host, const command_line *line, const flag *flags,
                          int64_t flag_count, const char **operands, int64_t least, int64_t most);

/* Both leave `*number` alone if `text` is NULL. */
ew_status parse_integer(const ew_host *host, const char *name, const char *text, int64_t low,
                        int64_t high, int64_t *number);
ew_status parse_real(const ew_host *host, const char *name, const char *text, double low,
                     double high, double *number);

/* Writes a folder's tables and report, and prints its summary. `plan` is a study's manifest, or
 * NULL for the folder's own. The data's notes are printed only with `data_notes_told`, since a
 * study that has just run has shown them. */
ew_status present_results(const ew_host *parent, const char *out, const manifest *plan,
                          bool data_notes_told);

/* Where `submit` keeps the pipeline as it was. `key` is the plan's hash, and then the text's. */
const char *submitted_path(const ew_host *host, const char *out, const char *key);

/* A command's status is the exit status, and the journal's error is printed if it is not EW_OK. */
typedef ew_status command_function(const ew_host *host, const command_line *line);

command_function command_run;
command_function command_predict;
command_function command_best;
command_function command_report;
command_function command_init;
command_function command_export;
command_function command_plugins;
command_function command_check;
command_function command_submit;

#endif

#include "study/estimator_tables.h"

#include "pipeline/sweep.h"
#include "study/csv.h"
#include "study/folder.h"
#include "study/program.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *path, *estimator, *variant;
    int64_t replicate;
} table_part;

typedef struct {
    const char *name, *header;
    LIST_OF(table_part) parts;
} joined_table;

typedef LIST_OF(joined_table) joined_tables;

static const char *first_line(const ew_host *host, const char *path) {
    FILE *file = fopen(path, "re");
    char *line = NULL;
    const bool read = file && getline(&line, &(size_t){0}, file) > 0;
    const char *header = read ? ew_format(host, "%s", line) : NULL;
    free(line);
    if (file)
        fclose(file);
    return header;
}

/* A part whose columns differ from the first of its name goes into a file of its own. */
static void add_part(const ew_host *host, joined_tables *all, const char *name, table_part part) {
    const char *header = first_line(host, part.path);
    if (!header) {
        ew_log(host, EW_LOG_WARNING,
               "%s is gone, so %s.csv lacks its lines; run again with --force", part.path, name);
        return;
    }
    for (int number = 1;; number++) {
        const char *file = number == 1 ? ew_format(host, "%s.csv", name)
                                       : ew_format(host, "%s-%d.csv", name, number);
        joined_table *table = FIND(*all, file);
        if (FIND(derived_files, file) || (table && strcmp(table->header, header) != 0))
            continue;
        table = table ? table : ADD(host, *all, (joined_table){file, .header = header});
        ADD(host, table->parts, part);
        return;
    }
}

static void copy_lines(FILE *from, FILE *to, const table_part *part) {
    char *line = NULL;
    size_t room = 0;
    bool quoted = false;
    for (int64_t number = 0; getline(&line, &room, from) > 0; number++) {
        if (number > 0 && !quoted) {
            csv_text(to, part->estimator, ',');
            csv_text(to, part->variant, ',');
            csv_number(to, (double)part->replicate, ',');
        }
        if (number > 0)
            fputs(line, to);
        for (const char *quote = line; (quote = strchr(quote, '"')); quote++)
            quoted = !quoted;
    }
    free(line);
}

static ew_status write_joined(const ew_host *host, FILE *file, const void *context) {
    const joined_table *table = context;
    fprintf(file, "estimator,variant,replicate,%s", table->header);
    FOR_EACH (const table_part, part, table->parts) {
        FILE *from = fopen(part->path, "re");
        if (!from)
            return EW_FAIL(host, "cannot read %s; run again with --force", part->path);
        copy_lines(from, file, part);
        fclose(from);
    }
    return EW_OK;
}

static bool is_row_level(const ew_host *host, const joined_table *table) {
    const int length = (int)strcspn(table->header, "\n");
    return strstr(ew_format(host, ",%.*s,", length, table->header), "," ROW_COLUMN ",");
}

ew_status estimator_tables_publish(const ew_host *host, const study_results *results) {
    joined_tables all = {0};
    FOR_EACH (const population_answers, replicate, results->population) {
        const char *data = sweep_print(host, replicate->entry->data_swept);
        FOR_EACH (const answer, given, replicate->answers) {
            const char *variant = ew_format(host, "%s%s%s", data,
                                            *data && *given->variant ? ";" : "", given->variant);
            FOR_EACH (const named_text, table, given->tables)
                if (!strchr(table->name, '/') && !strstr(table->text, "..") && *table->text != '/')
                    add_part(host, &all, table->name,
                             (table_part){path_join(host, results->out, table->text), given->label,
                                          variant, replicate->replicate});
        }
    }
    text_list names = {0};
    FOR_EACH (const joined_table, table, all)
        ADD(host, names, table->name);
    EW_TRY(folder_retract_others(host, results->out, ESTIMATOR_TABLES, names));
    FOR_EACH (const joined_table, table, all)
        EW_TRY((is_row_level(host, table) ? folder_publish_private : folder_publish)(
            host, results->out, table->name, write_joined, table));
    return EW_OK;
}

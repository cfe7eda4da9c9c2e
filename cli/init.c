/* `elsewise init`: a commented pipeline that suits a user's file and runs as it is. It loads the
 * file just as `run` and the packages do, and writes down no guess of theirs as a setting. */
#include "base/json.h"
#include "basics/files.h"
#include "cli/commands.h"
#include "cli/init/print.h"
#include "host/data.h"
#include "study/program.h"
#include "study/progress.h"

#include <string.h>

/* Each is the dataset's option of the same name. */
static const struct {
    const char *flag;
    enum { ONE, REPEATS, SPLITS /* at commas, too */ } form;
} passed[] = {{"--treatment", REPEATS}, {"--dose", ONE},
              {"--outcome", ONE},       {"--control", ONE},
              {"--positive", ONE},      {"--better", ONE},
              {"--exclude", REPEATS},   {"--covariates", SPLITS},
              {"--confirmed", REPEATS}, {"--missing", SPLITS},
              {"--weights", ONE},       {"--counts", ONE},
              {"--cluster", SPLITS},    {"--crossed-clusters", SPLITS},
              {"--instrument", ONE},    {"--placebo", ONE},
              {"--encoding", ONE}};

static json_t *value_of(const ew_host *host, word_list words, int form) {
    if (form == ONE)
        return json_text(words.items[words.count - 1]);
    json_t *list = json_array();
    for (int64_t k = 0; k < words.count; k++) {
        char *rest, *copy = ew_format(host, "%s", words.items[k]);
        const char *commas = form == SPLITS ? "," : "";
        for (char *item = strtok_r(copy, commas, &rest); item; item = strtok_r(NULL, commas, &rest))
            list = json_with_item(list, json_text(item + (*commas ? strspn(item, " ") : 0)));
    }
    return list;
}

static ew_status read_options(const ew_host *host, const command_line *line, json_t *options) {
    flag flags[EW_COUNT(passed)];
    word_list given[EW_COUNT(passed)] = {0};
    const char *path = "";
    for (int64_t k = 0; k < EW_COUNT(passed); k++)
        flags[k] = (flag){passed[k].flag, .values = &given[k],
                          .required = strcmp(passed[k].flag, "--outcome") == 0};
    EW_TRY(parse_arguments(host, line, flags, EW_COUNT(flags), &path, 1, 1));
    EW_TRY(json_put(host, options, "path", json_text(path)));
    for (int64_t k = 0; k < EW_COUNT(passed); k++) {
        char *name = ew_format(host, "%s", passed[k].flag + 2);
        for (char *dash = name; (dash = strchr(dash, '-'));)
            *dash = '_';
        if (given[k].count > 0)
            EW_TRY(json_put(host, options, name, value_of(host, given[k], passed[k].form)));
    }
    if (!json_object_get(options, "treatment") == !json_object_get(options, "dose"))
        return EW_REFUSE(host, "init needs --treatment COL, or else --dose COL for an amount");
    return json_put(host, options, "guess", json_text("on"));
}

typedef struct {
    pipeline study;
    draft made;
} drafting;

static ew_status load_file(const ew_host *host, void *context) {
    drafting *work = context;
    draft *made = &work->made;
    EW_TRY(screen_dataset(host, &work->study, made->dataset, &made->screened));
    return data_load(host, made->screened.dataset, work->study.seed, 1, &made->data);
}

ew_status command_init(const ew_host *host, const command_line *line) {
    const node *defaults;
    json_t *options = json_keep(host, json_object());
    EW_TRY(read_options(host, line, options));
    EW_TRY(defaults_read(host, &defaults));
    const node *suggested = tree_get(defaults, "suggested"),
               *reader = tree_get(suggested, "dataset");
    if (!reader || !reader->text)
        return EW_FAIL(host, "%s: no dataset is suggested; restore the file", defaults->place);
    json_t *root = json_pack("{si s{ss sO}}", "version", PIPELINE_VERSION, "dataset", "use",
                             reader->text, "with", options);
    drafting work;
    EW_TRY(pipeline_from_tree(host, "init", tree_from_json(host, "init", json_keep(host, root)),
                              &work.study));
    work.made.dataset = work.study.datasets.items->component;
    EW_TRY(with_progress(host, "data", load_file, &work));
    FOR_EACH (const suspicion, raised, work.made.screened.suspicions)
        print_message("question: ", raised->question);
    draft_print(host, suggested, &work.made);
    return EW_OK;
}

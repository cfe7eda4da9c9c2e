#include "trial.h"

#include <stdlib.h>

const char *proposed(const char *path, const char *flag, const char *value) {
    const bool of_dose = flag && strcmp(flag, "--dose") == 0;
    const outcome done = ELSEWISE("init", path, "--outcome", "y", of_dose ? flag : "--treatment",
                                  "t", of_dose ? NULL : flag, value);
    cr_assert_eq(done.status, 0, "%s", done.err);
    const char *end = strstr(done.out, "\nestimators:");
    end = end ? end : strstr(done.out, "\nmodels:");
    return text("%.*s\n", (int)(end ? end - done.out : (long)strlen(done.out)), done.out);
}

const char *with_settings(const char *dataset, const char *settings) {
    while (*settings) {
        int length = 0;
        for (int depth = 0; settings[length] && (depth > 0 || settings[length] != ','); length++)
            depth += !!strchr("[{", settings[length]) - !!strchr("]}", settings[length]);
        const char *old =
            strstr(dataset, text("\n    %.*s:", (int)strcspn(settings, ":"), settings));
        if (old)
            dataset = text("%.*s%s", (int)(old - dataset), dataset, strchr(old + 1, '\n'));
        dataset = text("%s    %.*s\n", dataset, length, settings);
        settings += length + strspn(settings + length, ", ");
    }
    return dataset;
}

const char *split_line(const char *line, const char **cells, int count) {
    for (int k = 0; k < count; k++) {
        char *end = text("%.*s", (int)strcspn(line, "\n"), line);
        cells[k] = end;
        for (bool quoted = false; *line != '\n' && (quoted || *line != ','); line++) {
            quoted ^= *line == '"';
            if (*line != '"' || (quoted && end > cells[k]))
                *end++ = *line;
        }
        *end = 0;
        line += *line == ',';
    }
    return strchr(line, '\n') + 1;
}

static interval interval_of(const char *value, const char *low, const char *high) {
    return *value ? (interval){strtod(value, NULL), strtod(low, NULL), strtod(high, NULL)}
                  : (interval){NAN, NAN, NAN};
}

interval estimate_of(const trial *tried, const char *pattern) {
    const char *table = text("%s/estimates.csv", tried->results);
    const interval found = {table_value(table, pattern),
                            table_value(table, text("%s,*,*", pattern)),
                            table_value(table, text("%s,*,*,*", pattern))};
    return found.value == 0 && found.low == found.high ? (interval){NAN, NAN, NAN} : found;
}

static void read_questions(trial *tried) {
    const char *line = read_file(text("%s/questions.csv", tried->results), NULL), *cells[10];
    for (line = split_line(line, cells, 0); *line;) {
        line = split_line(line, cells, EW_COUNT(cells));
        cr_assert_lt(tried->reading_count, MOST_READINGS);
        tried->readings[tried->reading_count++] = (reading){
            cells[0],
            cells[1],
            cells[2],
            cells[4] + (*cells[4] == '\''), /* which keeps a spreadsheet from seeing a formula */
            strcmp(cells[5], "true") == 0,
            interval_of(cells[7], cells[8], cells[9])};
    }
}

trial try_dataset(const char *dataset, const char *rest) {
    static int count;
    trial tried = {dataset, .results = scratch(text("results%d", count++)), .warnings = ""};
    const char *path = write_text("study.yaml", text("%s%s\n", dataset, rest));
    const outcome done = ELSEWISE("run", path, "--out", tried.results, "--jobs", "1");
    cr_assert_eq(done.status, 0, "%s\n%s", done.err, dataset);
    tried.summary = done.out;
    tried.messages = done.err;
    for (const char *at = done.err; (at = strstr(at, "warning: ")); at++)
        tried.warnings = text("%s%.*s\n", tried.warnings, (int)strcspn(at, "\n"), at);
    tried.effect = estimate_of(&tried, "aipw,*,*,1,all,effect");
    tried.withheld = estimate_of(&tried, "aipw,*,*,1,all,withheld_effect");
    read_questions(&tried);
    return tried;
}

trial try_file(const char *path) {
    return try_dataset(proposed(path, NULL, NULL), "");
}

trial try_quickly(const char *path) {
    return try_dataset(proposed(path, NULL, NULL), "aipw: {outcome: linear, propensity: linear}");
}

trial try_settings(const char *path, const char *settings) {
    const char *dataset = text("version: 1\ndataset:\n  use: csv\n  with:\n    path: '%s'\n"
                               "    treatment: t\n    outcome: \"y\"\n",
                               path);
    return try_dataset(with_settings(dataset, settings), "");
}

const reading *reading_with(const trial *tried, const char *setting) {
    const char *others = "";
    for (const reading *one = tried->readings; one < tried->readings + tried->reading_count;
         one++) {
        if (strcmp(one->setting, setting) == 0)
            return one;
        others = text("%s\n%s", others, one->setting);
    }
    cr_assert_fail("no reading has `%s`:%s\n%s", setting, others, tried->summary);
    return tried->readings;
}

const char *predicted(const trial *tried, const char *path) {
    const outcome done = ELSEWISE("predict", tried->results, path);
    cr_assert_eq(done.status, 0, "%s", done.err);
    return done.out;
}

void assert_near(interval found, double truth, double widest) {
    const double width = found.high - found.low;
    cr_assert(found.low - width / 4 <= truth && truth <= found.high + width / 4 && width < widest,
              "%g is from %g to %g, and should be %g", found.value, found.low, found.high, truth);
}

void assert_answers(const trial *tried, double truth, double widest) {
    cr_assert(!isnan(tried->effect.value), "%s", tried->summary);
    assert_near(tried->effect, truth, widest);
}

interval assert_asks(const trial *tried, const char *setting) {
    const reading *found = reading_with(tried, setting);
    cr_assert(found->decisive && isnan(tried->effect.value), "`%s`: %s", setting, tried->summary);
    assert_contains(tried->summary, setting);
    return found->effect;
}

void assert_silent(const trial *tried) {
    cr_assert_eq(tried->reading_count, 0, "%s", tried->readings->question);
    cr_assert_str_empty(tried->warnings, "%s", tried->warnings);
}

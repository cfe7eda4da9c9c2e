#include <sys/stat.h>

#include "samples.h"

/* Saves a pipeline far from its data, and gives the training rows that it leads to. */
static const char *exported(const char *pipeline) {
    mkdir(scratch("elsewhere"), 0700);
    const char *path = write_text("elsewhere/study.yaml", pipeline);
    outcome done = ELSEWISE("run", path, "--dry-run");
    cr_assert_eq(done.status, 0, "%s\n%s", done.err, pipeline);
    done = ELSEWISE("export", path, "--out", scratch("export"));
    cr_assert_eq(done.status, 0, "%s", done.err);
    return read_file(scratch("export/train.csv"), NULL);
}

static const char *write_study(const char *name, const char *header, const char *control) {
    const char *content = header;
    for (int i = 0; i < 60; i++)
        content = text("%s\n%s,%s,%d,%d,north,%d,%s", content, i % 2 ? "drug" : control,
                       i % 3 ? "lived" : "died", 20 + i * 13 % 17, i + 1, i % 2 * (5 + i),
                       i % 5 ? (i % 7 ? "1" : "2") : "3+");
    return write_text(name, content);
}

Test(init, suits_the_file) {
    const char *path = write_study("study.csv", "arm,fate,age,id,site,dose,children", "placebo");
    const outcome done = ELSEWISE("init", path, "--treatment", "ARM", "--outcome", "fate");
    cr_assert_eq(done.status, 0, "%s", done.err);
    static const char *const lines[] = {
        "control: placebo",
        "positive: died",
        "better: auto",
        "    exclude: []\n",
        "#   'id' is an id that only numbers the rows, so it is left out, as by `exclude: [id]`",
        "# 'dose' decides the treatment, or gives it away.",
        "#   if it came before -> confirmed: [dose]\n    #   if it came after -> exclude: [dose]",
        "#   if less of it is better -> better: lower",
        "measured after treatment",
        "linear: {use: linear}",
    };
    for (int64_t k = 0; k < EW_COUNT(lines); k++)
        assert_contains(done.out, lines[k]);
    assert_contains(done.err, "'site' is constant");
    assert_contains(exported(done.out), "age,dose,children,arm,fate\n");
}

Test(init, keeps_the_users_text_as_text) {
    const char *path = write_study(
        "a: #b \"c\".csv",
        "null,\"y: [1]\",\"age\nseed: 2\",*a,\"s\\\"\"\u2028x\302\205\",~,\u00E9 #", "\"no\n}\"");
    const outcome done = ELSEWISE("init", path, "--treatment", "null", "--outcome", "y: [1]");
    cr_assert_eq(done.status, 0, "%s", done.err);
    assert_contains(exported(done.out), "\"age\nseed: 2\",~,\u00E9 #,null,y: [1]\n");
}

Test(init, takes_bundles) {
    const outcome done = ELSEWISE("init", file_with_x("0|1|1", 30, ""), "--treatment", "t",
                                  "--treatment", "x", "--outcome", "y");
    assert_contains(exported(done.out), "t,x,y\n");
}

Test(init, refuses_what_a_run_would_and_prints_nothing) {
    const char *path = file_with_x("1|2|3", 30, "1,1,old\n");
    outcome done = ELSEWISE("init", path, "--treatment", "t", "--outcome", "y");
    cr_assert(done.status == 2 && !*done.out);
    assert_contains(done.err, ":32: column 3, 'x', holds 'old'");
    done = ELSEWISE("init", path, "--treatment", "t", "--outcome", "y", "--exclude", "x");
    assert_contains(done.out, "exclude: [x]\n");
    done = ELSEWISE("init", path, "--outcome", "y");
    cr_assert_eq(done.status, 2);
    assert_contains(done.err, "needs --treatment");
}

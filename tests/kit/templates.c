/* The templates, built as a stranger builds them. scripts/test-install repeats this once installed.
 */
#include "kit/kit.h"

#include <stdlib.h>

static const char *const usual_line =
    "cc -shared -fPIC $name.c $(pkg-config --cflags --libs elsewise)";
static const char *const flags_first = "cc -shared $(pkg-config --cflags --libs elsewise) $name.c";

/* Gives the path of the template's own pipeline. */
static const char *build_template(const char *name) {
    setenv("PKG_CONFIG_PATH", build_path("packaging"), 1);
    const char *folder = scratch(name), *plugin = text("%s/%s.so", folder, name);
    const outcome built =
        SHELL(text("name=$1; cp -r \"$2\" \"$3\"; cd \"$3\"\n%s -o $name.so\n%s -o first.so",
                   usual_line, flags_first),
              name, source_path(text("examples/%s", name)), folder);
    cr_assert(built.status == 0 && !*built.err, "%s", built.err);
    assert_conforms(ELSEWISE("check", plugin));
    assert_conforms(ELSEWISE("check", text("%s/first.so", folder), "--case", "repeatability"));
    return text("%s/pipeline.yaml", folder);
}

/* Gives that pipeline's results. */
static const char *try_template(const char *name) {
    const outcome run = ELSEWISE("run", build_template(name), "--out", scratch("results"), "--set",
                                 "dataset.with.rows=400", "--set", "aipw=off");
    cr_assert(run.status == 0, "%s", run.err);
    return scratch("results");
}

Test(templates, model) {
    const char *results = try_template("model");
    cr_assert_lt(metric(results, "mine,*,*,out,epistemic,0.5,sqrt_pehe"),
                 metric(results, "mine,*,*,out,random,0.5,sqrt_pehe") / 2);
    int lines = 0;
    for (const char *c = read_file(source_path("examples/model/model.c"), NULL); *c; c++)
        lines += *c == '\n';
    cr_assert_lt(lines, 100);
}

Test(templates, network) {
    const char *results = try_template("network");
    cr_assert_lt(metric(results, "mine,*,*,out,none,*,sqrt_pehe"),
                 metric(results, "constant,*,*,out,none,*,sqrt_pehe"));
}

Test(templates, sampler) {
    cr_assert_gt(metric(try_template("sampler"), "mine,*,*,out,none,*,coverage"), 0);
}

Test(templates, policy) {
    cr_assert_float_eq(metric(try_template("policy"), "linear,*,*,within,mine,0.1,rejected"), 0.1,
                       0.01);
}

Test(templates, dataset) {
    cr_assert_lt(metric(try_template("dataset"), "linear,confounding=0,*,out,none,*,ate_error"),
                 0.2);
}

Test(templates, check) {
    const char *pipeline = build_template("check"), *results = scratch("results");
    assert_contains(ELSEWISE("run", pipeline, "--out", results).out,
                    "'hours_after' is named as a later measurement");
    assert_contains(read_file(text("%s/questions.csv", results), NULL),
                    "it came after,exclude: [hours_after],true,");
    const outcome settled =
        ELSEWISE("run", pipeline, "--out", results, "--set", "dataset.with.exclude=hours_after");
    cr_assert_null(strstr(settled.out, "later measurement"));
    cr_assert_float_eq(table_value(text("%s/estimates.csv", results), "aipw,*,*,1,all,effect"), 2,
                       0.6);
}

Test(manual, the_man_page_has_every_command_and_flag) {
    const outcome run =
        SHELL("page=$(sed 's/\\\\-/-/g' \"$2\")\n"
              "for command in $(\"$1\" --help | sed -nE 's/^  ([a-z]+) .*/\\1/p'); do\n"
              "  grep -q \"^.SS $command \" <<<$page || echo $command\n"
              "  for flag in $(\"$1\" $command --help | grep -oE -- '--[a-z-]+'); do\n"
              "    grep -qw -- $flag <<<$page || echo $command $flag\n"
              "  done\n"
              "done; echo $command >&2",
              build_path("elsewise"), source_path("packaging/elsewise.1"));
    cr_assert(strlen(run.err) > 1 && !*run.out, "packaging/elsewise.1 lacks: %s", run.out);
}

static const char *complete(const char *words) {
    return SHELL("source \"$1\"; COMP_WORDS=(\"$2\" $3); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))\n"
                 "_elsewise \"$2\" \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; echo "
                 "\"${COMPREPLY[*]}\"",
                 source_path("packaging/elsewise.bash"), build_path("elsewise"), words)
        .out;
}

Test(manual, bash_completes_commands_flags_and_plugins) {
    cr_assert_str_eq(complete("pre"), "predict\n");
    cr_assert_str_eq(complete("run study.yaml --d"), "--dry-run\n");
    cr_assert_str_eq(complete("check propensity_t"), "propensity_trimming\n");
    cr_assert_str_eq(complete("init study.csv --better l"), "lower\n");
    cr_assert_str_eq(complete("run stu"), "\n");
}

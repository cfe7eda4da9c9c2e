/* What people send to others holds no one's numbers, and what does is closed. */
#include "marks.h"

#include <stdlib.h>
#include <sys/stat.h>

static const char *run_on_people(const char *roles, const char *rest) {
    plant_marks();
    return run_pipeline(
        text("version: 1\ndataset: {use: csv, with: {path: people.csv, outcome: y, %s}}\n%s", roles,
             rest));
}

static char *find(const char *folder, const char *tests) {
    const char *script = text("cd \"$1\" && find . -type f %s | sort", tests);
    const outcome found = run_program((const char *[]){"sh", "-c", script, "sh", folder, NULL});
    cr_assert(found.status == 0 && *found.out, "%s", found.err);
    return found.out;
}

Test(privacy, no_default_model_or_policy_holds_a_persons_number) {
    const char *out = run_on_people(
        "treatment: t, exclude: [d], test_fraction: 0",
        "aipw: off\npolicies: {a: decision, b: novelty, c: epistemic}\n"
        "models: {auto: auto, linear: linear, constant: constant, gp: gp, splines: splines,\n"
        "         two_part: two_part, log: {use: gp, with: {link: log}}}");
    char *paths = find(out, "-name model.safetensors");
    for (const char *path; *(path = strsep(&paths, "\n"));) {
        const marks_found found = marks_in_model(text("%s/%s", out, path));
        /* A float has so few digits that one in a few thousand is a mark by chance. */
        cr_expect(found.doubles == 0 && found.extremes == 0 && found.floats < 20,
                  "%s: %d doubles, %d floats, %d extremes", path, found.doubles, found.floats,
                  found.extremes);
    }
}

Test(privacy, nor_do_the_stand_ins_of_a_bundle_study) {
    plant_marks();
    const char *script = "awk '{print $0 \",\" (NR == 1 ? \"u\" : NR % 2)}' \"$1\"";
    const char *people = scratch("people.csv");
    write_text("flags.csv",
               succeed(run_program((const char *[]){"sh", "-c", script, "sh", people, NULL})));
    const char *out = run_pipeline("version: 1\nmodels: {m: linear}\npolicies: {d: "
                                   "decision}\ndataset: {use: csv, with: {path: "
                                   "flags.csv, outcome: y, treatment: [t, u], test_fraction: 0}}");
    const char *path = text("%s/%s", out, strtok(find(out, "-name model.safetensors"), "\n"));
    assert_contains(read_file(path, NULL) + sizeof(uint64_t), "stand_ins.outcomes");
    const marks_found found = marks_in_model(path);
    cr_expect(found.doubles == 0 && found.extremes == 0 && found.floats < 20, "%d, %d, %d",
              found.doubles, found.floats, found.extremes);
}

/* Six digits are few enough that one of a hundred results may be someone's by chance. A leak would
 * show again with other people. */
static void expect_no_marks_in_open_text(const char *roles, const char *rest) {
    umask(022);
    int found = 1;
    for (int attempt = 0; attempt < 4 && found > 0; attempt++) {
        const char *out = run_on_people(roles, rest);
        char *paths = find(out, "-perm -004 ! -name '*.safetensors'");
        assert_contains(paths, "report.html");
        found = 0;
        for (const char *path; *(path = strsep(&paths, "\n"));)
            found += marks_in_text(read_file(text("%s/%s", out, path), NULL));
    }
    cr_expect_eq(found, 0);
}

Test(privacy, no_report_record_or_open_table_holds_a_persons_number) {
    expect_no_marks_in_open_text("treatment: t",
                                 "models: {linear: linear}\naipw: {by: [a, c]}\n"
                                 "estimators: {rule: rule, sensitivity: sensitivity}");
}

Test(privacy, nor_does_the_curve_of_a_dose) {
    expect_no_marks_in_open_text("dose: d, exclude: [t]", "");
}

Test(privacy, files_of_single_people_are_closed_and_the_others_are_not) {
    umask(022);
    const char *out = run_on_people("treatment: t", "models: {linear: linear}");
    cr_assert_eq(ELSEWISE("export", scratch("study1.yaml"), "--out", out).status, 0);
    const char *closed = find(out, "-perm 600"), *open = find(out, "! -perm 600");
    const char *const private[] = {"./scores.csv", "/predictions.csv", "./train.csv", "./test.csv",
                                   "./.elsewise/shared/"};
    for (int64_t i = 0; i < EW_COUNT(private); i++)
        cr_expect(strstr(closed, private[i]) && !strstr(open, private[i]), "%s", private[i]);
    cr_expect_str_eq(find(out, "-path './tables/*' -perm 600"),
                     find(out, "-path './tables/*' -exec grep -q '^row,' {} ';' -print"));
    const char *const public[] = {"./report.html", "./balance.csv", "/run.json",
                                  "/model.safetensors"};
    for (int64_t i = 0; i < EW_COUNT(public); i++)
        assert_contains(open, public[i]);
}

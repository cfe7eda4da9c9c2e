/* Every plugin that ships conforms, and none but a design skips a case. */
#include "base/files.h"
#include "host/loader.h"
#include "kit/kit.h"

#include <stdlib.h>

/* Those that need options, and have a test each below. */
static const char *const needy =
    " acic2016.so cemnist.so csv.so dbarts.so ihdp.so process.so tune.so ";

Test(shipped, all_that_need_no_options) {
    int64_t count, checked = 0;
    const char **files = folder_list(test_host(), build_path("plugins"), &count);
    for (int64_t i = 0; i < count; i++) {
        const char *suffix = strrchr(files[i], '.');
        if (!suffix || strcmp(suffix, ".so") != 0 || strstr(needy, text(" %s ", files[i])))
            continue;
        const char *path = build_path(text("plugins/%s", files[i]));
        const outcome run = ELSEWISE("check", path, "--timeout=600");
        const loaded_plugin *plugin;
        cr_assert_eq(plugin_load(test_host(), path, &plugin), EW_OK);
        const bool may_refuse = plugin->estimator.traits & EW_ESTIMATOR_DESIGN; /* many arms, say */
        cr_expect(run.status == 0 && (may_refuse || strstr(run.out, " 0 skipped")), "%s%s", run.out,
                  run.err);
        checked++;
    }
    cr_assert_geq(checked, 30);
}

Test(shipped, a_skipped_case_says_how_to_run_it) {
    assert_contains(ELSEWISE("check", "ihdp").out, "it needs --set path=...");
}

Test(shipped, csv) {
    const char *table = "age,region,t,y\n";
    for (int i = 0; i < 40; i++)
        table = text("%s%s,%s,%d,%d\n", table, i % 9 ? text("%d", 20 + i * 7 % 31) : "",
                     i % 3 ? "north" : "south", i % 2, i * 5 % 11);
    assert_conforms(ELSEWISE("check", "csv", text("--set=path=%s", write_text("rows.csv", table)),
                             "--set=treatment=t", "--set=outcome=y"));
}

Test(shipped, ihdp) {
    assert_conforms(ELSEWISE("check", "ihdp", text("--set=path=%s", data_path("ihdp"))));
}

Test(shipped, acic2016) {
    assert_conforms(ELSEWISE("check", "acic2016", text("--set=path=%s", data_path("acic2016"))));
}

/* A miniature of MNIST's files, which take too long to unpack for every case. */
static void write_digits(const char *part) {
    enum { COUNT = 200, SIDE = 4 };
    unsigned char labels[8 + COUNT] = {0, 0, 8, 1, [7] = COUNT};
    unsigned char images[16 + COUNT * SIDE * SIDE] = {
        0, 0, 8, 3, [7] = COUNT, [11] = SIDE, [15] = SIDE};
    for (int i = 0; i < COUNT; i++) {
        labels[8 + i] = i % 10;
        images[16 + i * SIDE * SIDE + i % 10] = i;
    }
    write_bytes(text("mnist/%s-labels-idx1-ubyte", part), labels, sizeof labels);
    write_bytes(text("mnist/%s-images-idx3-ubyte", part), images, sizeof images);
}

Test(shipped, cemnist) {
    write_digits("train");
    write_digits("t10k");
    assert_conforms(ELSEWISE("check", "cemnist", text("--set=path=%s", scratch("mnist"))));
}

Test(shipped, process) {
    assert_conforms(ELSEWISE(
        "check", "process", text("--set=command=[sh, '%s']", source_path("tests/kit/program.sh"))));
}

Test(shipped, tune) {
    assert_conforms(ELSEWISE("check", "tune", "--set=candidates=[linear, boosting]"));
}

Test(shipped, dbarts) {
#ifdef __SANITIZE_ADDRESS__ /* nearly all of the time goes to starting R, which is not watched */
    const outcome run = ELSEWISE("check", "dbarts", "--timeout=600", "--case=failed-allocations");
#else
    const outcome run = ELSEWISE("check", "dbarts", "--timeout=600");
#endif
    const char *ci = getenv("CI");
    if (run.status == 0 && strstr(run.out, "skip  failed-allocations") &&
        !(ci && strcmp(ci, "true") == 0))
        cr_skip_test("R with dbarts is not installed");
    assert_conforms(run);
}

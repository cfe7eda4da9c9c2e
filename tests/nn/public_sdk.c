/* Shipped plugins have no privilege: what they use, a plugin from outside the tree can use too. */
#include "support.h"

#include <stdlib.h>

/* Builds a copy of a model's file with nothing but the kit that pkg-config gives. */
static void build_outside(const char *source) {
    setenv("PKG_CONFIG_PATH", build_path("packaging"), 1);
    const char *copy = write_text("copy.c", read_file(source_path(source), NULL));
    const outcome built = run_program((const char *const[]){
        "sh", "-c", "cc -shared -fPIC \"$0\" $(pkg-config --cflags --libs elsewise) -o \"$1\"",
        copy, scratch("copy.so"), NULL});
    cr_assert(built.status == 0 && !*built.err, "%s", built.err);
}

static const char *beside(const char *shipped, const char *options) {
    return run_pipeline(text(
        "version: 1\naipw: off\n"
        "dataset: {use: synthetic, with: {rows: 400, test_rows: 200, treatments: 1, measured: 5}}\n"
        "models:\n"
        "  copy: {use: ./copy.so, with: {%s}}\n"
        "  shipped: {use: %s, with: {%s}}\n",
        options, shipped, options));
}

static double score(const char *results, const char *label, const char *name) {
    return metric(results, text("%s,*,*,out,none,*,%s", label, name));
}

static void assert_copy_agrees(const char *name, const char *options) {
    build_outside(text("plugins/models/%s.c", name));
    const char *results = beside(name, options);
    cr_assert_eq(score(results, "copy", "sqrt_pehe"), score(results, "shipped", "sqrt_pehe"));
    cr_assert_eq(score(results, "copy", "coverage"), score(results, "shipped", "coverage"));
}

Test(outside_the_tree, cfr_gives_the_same_numbers) {
    assert_copy_agrees("cfr", "epochs: 10");
}

Test(outside_the_tree, linear_gives_the_same_numbers) {
    assert_copy_agrees("linear", "");
}

Test(outside_the_tree, the_network_template_is_as_accurate_as_tarnet) {
    build_outside("examples/network/network.c");
    const char *results = beside("tarnet", "epochs: 40");
    cr_assert_leq(score(results, "copy", "sqrt_pehe"),
                  1.01 * score(results, "shipped", "sqrt_pehe"));
}

#define CHECK_LAYERS(...)                                                                          \
    run_program((const char *const[]){source_path("scripts/check-layers"), __VA_ARGS__, NULL})

Test(layers, shipped_plugins_include_only_public_headers_and_their_familys) {
    const outcome checked =
        CHECK_LAYERS("--build", build_path("."), "include", "sdk", "plugins", "examples");
    cr_assert_eq(checked.status, 0, "%s", checked.err);
}

Test(layers, each_kind_of_fault_is_found) {
    const char *root = scratch("tree");
    const outcome made = run_program(
        (const char *const[]){"sh", source_path("tests/nn/faulty_tree.sh"), root, NULL});
    cr_assert_eq(made.status, 0, "%s", made.err);
    const outcome checked = CHECK_LAYERS("--root", root);
    cr_assert_eq(checked.status, 1);
    assert_contains(checked.err, "core/base/low.c:1: may not include core/run/high.h");
    assert_contains(checked.err, "sdk/nn/tape.h:1: may not include core/base/low.h");
    assert_contains(checked.err, "plugins/models/lone.c:1: may not include sdk/nn/tape.h");
    assert_contains(checked.err,
                    "plugins/models/lone.c:2: may not include plugins/models/trees/bins.h");
    assert_contains(checked.err, "core/stray.c: lies in no layer");
    assert_contains(checked.err, "a circle of calls: core/");
    cr_assert_null(strstr(checked.err, "high.c:"), "%s", checked.err);
    cr_assert_null(strstr(checked.err, "bart.c:"), "%s", checked.err);
}

#include "study.h"

#include "base/files.h"
#include "report/sections.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static int count_of(const char *haystack, const char *needle) {
    int count = 0;
    for (const char *at = strstr(haystack, needle); at; at = strstr(at + 1, needle))
        count++;
    return count;
}

static const char *find_browser(void) {
    const char *const names[] = {"chromium", "chromium-browser", "google-chrome"};
    const char *path = getenv("PATH"), *ci = getenv("CI");
    char *rest = text("%s", path ? path : "");
    for (const char *folder; (folder = strsep(&rest, ":"));)
        for (int64_t n = 0; n < EW_COUNT(names); n++)
            if (access(text("%s/%s", folder, names[n]), X_OK) == 0)
                return text("%s/%s", folder, names[n]);
    cr_assert(!ci || strcmp(ci, "true") != 0, "CI needs Chromium on PATH");
    cr_skip_test("Chromium is not on PATH");
    return NULL;
}

/* The document as the browser built it. Whatever the page does wrong shows on its console. */
static const char *render(const char *browser, const char *results) {
    const outcome shown = run_program((const char *const[]){
        browser, "--headless", "--disable-gpu", "--disable-background-networking",
        "--enable-logging=stderr", text("--user-data-dir=%s", scratch("profile")), "--dump-dom",
        text("file://%s/report.html", results), geteuid() == 0 ? "--no-sandbox" : NULL, NULL});
    cr_assert_eq(shown.status, 0, "%s", shown.err);
    cr_assert_null(strstr(shown.err, "CONSOLE"), "%s", shown.err);
    return shown.out;
}

/* Markup in every place where a user's text can reach the page. */
static const char *hostile_study(void) {
    const char *rows = "<i>t</i>,y</title><u>,<img src=x>,</svg><script>1</script>\n";
    for (int i = 0; i < 120; i++)
        rows = text("%s%s,%d,%d,%s\n", rows, i % 2 ? "\"\"\" hidden=\"\"%s%n\"" : "<!--&amp;",
                    i % 2 * (i % 7 + 5 * (i % 3)) + i % 5, i % 7, i % 3 ? "<iframe>" : "</td><q>");
    return run_pipeline(
        text("version: 1\ndataset: {use: csv, with: {path: '%s', treatment: '<i>t</i>', outcome: "
             "'y</title><u>', control: '<!--&amp;'}}\n"
             "models: {'<marquee>': {use: linear, sweep: {penalty: [1, 2]}}}\n"
             "policies: {'</p><object>': {use: epistemic}}\n",
             write_text("<embed>.csv", rows)));
}

Test(report, users_text_stays_text_in_a_browser) {
    const char *browser = find_browser(), *results = hostile_study();
    const char *html = report_of(results), *document = render(browser, results);
    const char *const tags[] = {"i",      "u", "img src=x", "script",
                                "iframe", "q", "marquee",   "object"};
    for (int64_t t = 0; t < EW_COUNT(tags); t++) {
        assert_contains(document, text("&lt;%s&gt;", tags[t]));
        cr_assert_null(strstr(html, text("<%s>", tags[t])), "<%s>", tags[t]);
    }
    assert_contains(html, "&quot; hidden=&quot;%s%n");
    assert_contains(document, "&lt;!--&amp;amp;");
    const char *const parts[] = {"<svg", "<figure", "<circle", "<tr", "<p", "<footer"};
    for (int64_t p = 0; p < EW_COUNT(parts); p++)
        cr_assert(count_of(html, parts[p]) > 0 &&
                      count_of(document, parts[p]) == count_of(html, parts[p]),
                  "%s", parts[p]);
}

Test(report, gives_the_answer_first_and_needs_nothing_else) {
    const char *results =
        run_study((design){600, .slope = 1}, "", TWO_MODELS "policies: {unsure: {use: epistemic}}");
    const char *html = report_of(results);
    const double effect = number(first_run(results, "linear"), "effects/0/estimate");
    const char *const in_order[] = {
        "default-src 'none'",
        text("<code>t = 1</code> <b>raises</b> <code>y</code> by <b>%.2f</b>", effect),
        "<code>linear</code> ranks first of 2",
        "This takes a higher &#39;y&#39; as better.",
        "depend most on &#39;x2&#39;.",
        "For whom we cannot say",
        "No hidden confounders",
        "the control is &#39;0&#39;",
        "Propensity for t = 1",
        "Qini curve for t = 1",
        "by subgroup",
        "rows withheld"};
    assert_in_order(html, in_order, EW_COUNT(in_order));
    const char *const outside[] = {"<script", "<link", "src=", "url(", "http:", "https:"};
    for (int64_t i = 0; i < EW_COUNT(outside); i++)
        cr_assert_null(strstr(html, outside[i]), "%s", outside[i]);
}

Test(report, is_rebuilt_but_never_replaces_an_edited_one) {
    const char *results = run_study((design){.rows = 100}, "", ONE_MODEL);
    const char *html = report_of(results), *path = text("%s/report.html", results);
    cr_assert_eq(unlink(path), 0);
    cr_assert_eq(ELSEWISE("report", results).status, 0);
    cr_assert_str_eq(report_of(results), html);
    cr_assert(file_write(test_host(), path, write_string, "my notes") == EW_OK);
    cr_assert_eq(ELSEWISE("report", results).status, 2);
    cr_assert_str_eq(read_file(path, NULL), "my notes");
}

Test(report, bundles_are_ranked_by_factual_error) {
    const char *rows = "a,b,y,x\n";
    for (int i = 0; i < 80; i++)
        rows = text("%s%d,%d,%d,%d\n", rows, i % 2, i % 3 == 0, i % 2 * (i % 7) + i % 5, i % 7);
    const char *html =
        report_of(run_pipeline(text("version: 1\ndataset: {use: csv, with: {path: '%s', treatment: "
                                    "[a, b], outcome: y}}\n" TWO_MODELS,
                                    write_text("bundles.csv", rows))));
    assert_contains(html, "For bundles, <b>models are ranked by held-out factual error</b>");
    assert_contains(html, "<code>linear</code> ranks first");
}

Test(report, a_benchmark_leads_with_scores_and_shows_sweeps) {
    const char *html = report_of(
        run_pipeline("version: 1\nreplicates: 2\n"
                     "dataset: {use: synthetic, with: {rows: 60}, sweep: {measured: [4, 5]}}\n"
                     "models: {ridge: {use: linear, sweep: {penalty: [1, 1000]}}}\n"
                     "policies: {unsure: {use: epistemic}}\n"));
    cr_assert_null(strstr(html, "The answer"));
    assert_contains(html, "for <b>2 of 2</b> variants of the data");
    assert_contains(html, "rmse (out) by measured");
    assert_contains(html, "against penalty=1");
    assert_contains(html, "error in individual effects, against rows withheld");
}

Test(report, shows_member_weights_and_training_curves) {
    const char *html = report_of(
        run_study((design){.rows = 150}, "",
                  "aipw: off\nmodels:\n  blend: {use: auto, with: {members: [linear, constant]}}\n"
                  "  net: {use: tarnet, with: {epochs: 3}, sampler: point}\n"));
    assert_contains(html, "blend: member weights");
    assert_contains(html, "training loss");
    assert_contains(html, "there is no doubly robust estimate in this study");
}

Test(report, each_variant_of_real_data_gets_its_own_answer) {
    char *dataset = text("%s", study_dataset((design){.rows = 150}, ""));
    *strrchr(dataset, '}') = 0;
    const char *html = report_of(
        run_pipeline(text("version: 1\n%s, sweep: {control: ['0', '1']}}\n" ONE_MODEL, dataset)));
    cr_assert(count_of(html, "<b>raises</b>") == 1 && count_of(html, "<b>lowers</b>") == 1);
    cr_assert_null(strstr(html, "interval is \u2212"), "a fall is given by its size");
    assert_contains(html, "The data with <code>control=1</code>");
}

Test(report, lists_failed_runs_even_when_all_fail) {
    const char *pipeline = write_text(
        "failing.yaml",
        text("version: 1\n%smodels: {broken: {use: process, with: {command: ['false']}}}",
             study_dataset((design){.rows = 50}, "")));
    const outcome run = ELSEWISE("run", pipeline, "--out", scratch("out"));
    cr_assert_eq(run.status, 1, "%s", run.err);
    assert_contains(report_of(scratch("out")), "<li><code>broken</code>, replicate 1: ");
}

Test(report, stays_small_with_many_variants) {
    const char *penalties = "1";
    for (int i = 2; i <= 100; i++)
        penalties = text("%s, %d", penalties, i);
    const char *html = report_of(
        run_study((design){.rows = 60}, "",
                  text("models: {ridge: {use: linear, sampler: point, sweep: {penalty: [%s]}}}\n"
                       "keep: {models: off, predictions: off}",
                       penalties)));
    assert_contains(html, "And 80 more, in summary.csv");
    assert_contains(html, "And 59 more, in differences.csv");
    cr_assert_lt(strlen(html), 150000);
}

Test(report, lists_each_column_and_the_rows_left_out) {
    subject topic = {.data = &(data_summary){
                         .training_rows = 9,
                         .columns = {2,
                                     (ew_column_use[]){
                                         {.name = "age", .role = "covariate"},
                                         {.name = "<id>", .role = "left out", .reason = "unique"}}},
                         .rows_left_out = {1, (const char *[]){"3 rows have no outcome."}}}};
    const page out = {test_host(), .file = fopen(scratch("part.html"), "w")};
    cr_assert(out.file);
    write_columns(&out, &topic);
    fclose(out.file);
    const char *const parts[] = {
        "3 rows have no outcome.", "&lt;id&gt;", "left out", "unique", "age", "covariate"};
    assert_in_order(read_file(scratch("part.html"), NULL), parts, EW_COUNT(parts));
}

Test(report, numbers_read_well) {
    const ew_host *host = test_host();
    cr_assert_str_eq(number_text(host, -1234567.8, 3), "\u22121,234,568");
    cr_assert_str_eq(number_text(host, 0.076594, 3), "0.0766");
    cr_assert_str_eq(number_text(host, 4.4e10, 2), "4.4e+10");
    cr_assert_str_eq(number_text(host, NAN, 3), "\u2013");
    cr_assert_str_eq(range_text(host, 1000.012, 1000.034), "1,000.0120 to 1,000.0340");
}

Test(report, of_a_design_speaks_of_no_adjustment_and_no_model) {
    const char *pipeline = write_text(
        "design.yaml",
        text("version: 1\ndataset: {use: csv, with: {path: %s, treatment: tutored, outcome: "
             "spring, design: %s, before: autumn}}",
             source_path("examples/design/pupils.csv"), build_path("tests/analysis/gains.so")));
    const outcome run = ELSEWISE("run", pipeline, "--out", scratch("out"));
    cr_assert_eq(run.status, 0, "%s", run.err);
    const char *html = report_of(scratch("out"));
    assert_contains(html, "Parallel trends.");
    const char *const foreign[] = {"adjust", "<td>covariate", "confounder", "model", "recommend"};
    for (int64_t i = 0; i < EW_COUNT(foreign); i++)
        cr_assert(!strcasestr(html, foreign[i]) && !strcasestr(run.out, foreign[i]), "%s",
                  foreign[i]);
}

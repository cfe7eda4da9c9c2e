#include "study.h"

#define TOBACCO "--unit State --period Year --treatment treated --outcome PacksPerCapita"

Test(synthetic_control, meets_the_published_tobacco_study) {
    const char *path = data_path("designs/california_prop99.csv");
    assert_contains(analyse(path, TOBACCO).out, "(synthetic_control)");
    assert_near(estimate_of("all", "effect").value, -15.604, 5e-4);
    assert_near(estimate_of("all", "effect").standard_error, 10, 1);
    analyse(path, TOBACCO " --method classic");
    assert_near(estimate_of("all", "effect").value, -19.620, 5e-4);
    assert_near(estimate_of("State=Utah", "weight").value, 0.39, 0.01);
}

Test(synthetic_control, meets_the_published_basque_study) {
    char *rest = read_file(data_path("designs/basque.csv"), NULL);
    const char *table = text("t,%s\n", strsep(&rest, "\r\n"));
    for (const char *line; (line = strsep(&rest, "\r\n"));) {
        const double region = strtod(line, NULL);
        if (region > 1)
            table = text(
                "%s%d,%s\n", table,
                region == 17 && strtod(strchr(strchr(line, ',') + 1, ',') + 1, NULL) >= 1970, line);
    }
    const char *path = write_text("basque.csv", table);
    analyse(path, "--unit regionno --period year --treatment t --outcome gdpcap");
    assert_near(estimate_of("all", "effect").value, -0.7934, 5e-5);
    assert_near(estimate_of("all", "effect").standard_error, 0.32, 0.02);
    analyse(path, "--unit regionno --period year --treatment t --outcome gdpcap --method classic");
    assert_near(estimate_of("all", "effect").value, -0.8919, 5e-5);
}

/* Every third unit has a trend, and the treated are among those. Over 20 periods, the effects are
 * 2 for 8 rows and 5 for 4. */
static void two_kinds(cell *row) {
    row->first = row->unit == 0 ? 12 : row->unit == 3 ? 16 : 0;
    row->y += (row->unit % 3 == 0) * 0.5 * row->period + is_on(row) * (2 + row->unit);
}

Test(synthetic_control, finds_the_donors_that_share_a_trend) {
    const char *path = write_panel(two_kinds, 45, 20, 0.03);
    assert_contains(analyse(path, PANEL).out, "(synthetic_control)");
    assert_near(estimate_of("all", "effect").value, 3, 0.1); /* did gives over 6 */
    assert_near(estimate_of("since=7", "effect").value, 2, 0.2);
    double alike = 0;
    for (int unit = 6; unit < 45; unit += 3)
        alike += estimate_of(text("unit=U%03d", unit), "weight").value;
    assert_near(alike, 1, 0.05);
    assert_contains(last_file("report.html"), "Synthetic twin");
}

Test(synthetic_control, gives_way_to_an_option_that_it_lacks) {
    const char *path = write_panel(two_kinds, 45, 20, 0.1);
    analyse(path, PANEL " --anticipation 1");
    assert_contains(last_file("estimates.csv"), "\ndid,");
    analyse(path, PANEL " --cluster pair");
    assert_contains(last_file("estimates.csv"), "\ndid,");
    assert_contains(analyse(path, "--unit unit --period year --cohort first --outcome y").out,
                    "(synthetic_control)");
    assert_refused(path, PANEL " --anticipation 1 --method classic", "no one design takes all");
}

static void far_above(cell *row) {
    row->first = row->unit == 0 ? 8 : 0;
    row->y += 30 * (row->unit == 0) + is_on(row);
    row->is_absent = row->unit == 5 && row->period == 2;
}

Test(synthetic_control, withholds_the_gap_from_a_poor_twin) {
    const char *path = write_panel(far_above, 20, 12, 0.1);
    assert_contains(analyse(path, PANEL).err, "leaves out 1, such as that of row 61");
    assert_holds(estimate_of("all", "effect"), 1, 0.5);
    assert_contains(analyse(path, PANEL " --method classic").err, "Set `method` to sdid");
    cr_assert_gt(estimate_of("all", "withheld_effect").value, 20);
}

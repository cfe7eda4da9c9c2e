/* Three published studies, against rdrobust 4.0.0 and rddensity 3.0. */
#include "study.h"

#include <stdlib.h>

static void assert_matches(const char *quantity, double value, double standard_error) {
    cr_assert_float_eq(found(quantity).value, value, 6e-5, "%s", quantity);
    cr_assert_float_eq(found(quantity).standard_error, standard_error, 6e-5, "%s", quantity);
}

Test(published, incumbents_in_the_senate) {
    run_flags(data_path("designs/rdrobust_senate.csv"),
              "--outcome vote --running margin --cutoff 0");
    assert_matches("effect", 7.5065, 1.7413);
    assert_matches("conventional", 7.4141, 1.4587);
    cr_assert_float_eq(found("bandwidth").value, 17.754, 5e-4);
    cr_assert_float_eq(found("bias_bandwidth").value, 28.028, 5e-4);
    cr_assert_float_eq(found("density_p").value, 0.381, 5e-4);
}

Test(published, college_aid_that_only_the_eligible_can_take) {
    const outcome run = run_flags(data_path("designs/CIT_2024_CUP_fuzzy.csv.gz"),
                                  "--treatment D --outcome Y --running X1 --cutoff 0");
    assert_matches("effect", 0.4451, 0.0404);
    cr_assert_float_eq(found("bandwidth").value, 9.041, 5e-3);
    cr_assert_float_eq(found("bias_bandwidth").value, 14.402, 5e-3);
    cr_assert_not(strstr(run.err, "warning"), "the column T only restates the side: %s", run.err);
}

Test(published, retirement_in_whole_years_that_heap) {
    char *rest = run_program((const char *[]){"gzip", "-dc",
                                              data_path("designs/retirement_rcp.csv.gz"), NULL})
                     .out;
    FILE *file = fopen(scratch("retirement.csv"), "w");
    cr_assert(file);
    fputs("years,retired,y\n", file);
    for (strsep(&rest, "\n"); *rest; strsep(&rest, "\n")) {
        const char *cells[6];
        for (int c = 0; c < EW_COUNT(cells); c++)
            cells[c] = strsep(&rest, ",");
        fprintf(file, "%s,%s,%.12g\n", cells[1], cells[2], log(strtod(cells[5], NULL)));
    }
    cr_assert(fclose(file) == 0);
    run_flags(scratch("retirement.csv"),
              "--treatment retired --outcome y --running years --cutoff 0");
    assert_matches("effect", -0.2391, 0.1416);
    assert_contains(result_file("report.html"), "The trend holds between the scores.");
}

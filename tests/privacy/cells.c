/* What people send to others quotes no cell that fewer than five rows share. */
#include "support/support.h"

#include <elsewise/sdk/random.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { ROWS = 400 };

/* A pattern for each of the cells below that few rows share. */
static const char marks[] = "[Zz]ebra|quokka|oSLO|dRUG|refused[^ ]|(<|&lt;)0\\.0417|07/11/2019|"
                            "[^0-9.a-f](765,?432|7,?654\\.32|4,321)";

static const char *line_of(int row, ew_random *random, const char *result) {
    const double a = ew_random_normal(random), lab = 5 + ew_random_normal(random);
    const int t = a + 2 * ew_random_normal(random) > 0;
    const char *town = row % 130 == 7 ? "Zebra Falls"
                       : row == 9     ? "oSLO"
                       : row % 3      ? "Rome"
                                      : "Oslo";
    const char *level = row == 3 ? "refused" : row == 4 ? "<0.0417" : text("%.2f", lab);
    const char *day =
        row == 0 ? "07/11/2019" : text("%02d/%02d/2018", 1 + row % 12, 1 + row / 12 % 12);
    const char *arm = row == 11 ? "dRUG" : t ? "Drug" : "Placebo";
    return text("%.3f,saw a quokka on day %d,%s,%s,%s,%s,%s,%s\n", row == 17 ? 765432 : a, row,
                town, level, day, row == 2 ? "\"4,321\"" : text("%.1f", 600 + 100 * lab), arm,
                result);
}

static void expect_no_marks(const char *(*result_of)(int row, ew_random *random)) {
    FILE *file = fopen(scratch("people.csv"), "w");
    cr_assert_not_null(file);
    fputs("a,note,town,lab,day,fee,t,y\n", file);
    ew_random random = ew_random_from(1);
    for (int row = 0; row < ROWS; row++)
        fputs(line_of(row, &random, result_of(row, &random)), file);
    cr_assert_eq(fclose(file), 0);

    umask(022);
    const outcome proposed =
        ELSEWISE("init", scratch("people.csv"), "--treatment", "t", "--outcome", "y");
    cr_assert_eq(proposed.status, 0, "%s", proposed.err);
    const char *out = run_pipeline(proposed.out);
    const char *script = "cd \"$1\" && printf %s \"$2\" >init.yaml && test -f report.html && "
                         "find . -type f '(' -perm -004 -o -name '*.json' -o -name 'model.*' ')' "
                         "-exec grep -aoHE -e \"$3\" {} +";
    const outcome found =
        run_program((const char *[]){"sh", "-c", script, "sh", out, proposed.out, marks, NULL});
    cr_assert(!*found.out && !*found.err, "%s%s", found.out, found.err);
    assert_contains(read_file(text("%s/report.html", out), NULL), "row 18 (line 19)");
}

static const char *amount_with_a_slip(int row, ew_random *random) {
    return row == 30 ? "7654.32" : text("%.2f", ew_random_normal(random));
}

static const char *words_and_a_remark(int row, ew_random *random) {
    return row == 30 ? "bitten by a zebra" : ew_random_uniform(random) < 0.3 ? "Home" : "Ward";
}

static const char *rare_event(int row, ew_random *random) {
    (void)random;
    return row % 130 == 30 ? "zebra fever" : "Well";
}

Test(privacy, no_output_quotes_free_text_a_rare_cell_or_a_slip) {
    expect_no_marks(amount_with_a_slip);
}

Test(privacy, nor_a_rare_outcome) {
    expect_no_marks(words_and_a_remark);
    expect_no_marks(rare_event);
}

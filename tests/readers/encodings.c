/* Text files in Unicode and in the older code pages. */
#include "samples.h"

enum { BLOCK = 1 << 16 };

static const char *last_level(const char *path, const char *options) {
    const ew_schema *schema = all_rows(path, options)->schema;
    return ew_feature_at(schema, schema->feature_count - 1)->level;
}

/* A lone word among numbers shows, in their refusal, how it was read. */
static void assert_last_cell(int rows, const char *cell, const char *read) {
    assert_contains(csv_refusal(file_with_x("1|2|3", rows, text("0,1,%s", cell)), ""),
                    text("holds '%s'", read));
}

/* A detector that goes by prose takes each of these for something else. */
Test(encodings, a_few_letters_are_utf8_or_windows_1252) {
    static const char *const words[][2] = {{"âge", "\xE2ge"},
                                           {"København", "K\xF8"
                                                         "benhavn"},
                                           {"x µg", "x \xB5g"},
                                           {"won’t", "won\x92t"}};
    for (int k = 0; k < 2 * EW_COUNT(words); k++)
        assert_last_cell(12, words[k / 2][k % 2], words[k / 2][0]);
}

Test(encodings, show_wherever_the_first_letter_falls) {
    size_t size;
    read_file(file_with_x("A", 8000, ""), &size);
    for (int before = -1; before <= 4; before++) {
        const int padding = BLOCK - before - (int)size - (int)strlen("0,1,");
        cr_assert_gt(padding, 0);
        assert_last_cell(8000, text("%*s𝛃\n", padding, ""), "𝛃");
        assert_last_cell(8000, text("%*s\xE9", padding, ""), "é");
    }
}

Test(encodings, others_are_named_by_the_option) {
    static const char *const cases[][3] = {{"windows-1250", "\x8A\x9D\xE1hlavy", "Šťáhlavy"},
                                           {"cp1251", "\xCE\xEC\xF1\xEA", "Омск"},
                                           {"Shift_JIS", "\x83\x5C\x83\x93", "ソン"},
                                           {"macintosh", "Z\x9Frich", "Zürich"}};
    for (int k = 0; k < EW_COUNT(cases); k++)
        cr_assert_str_eq(last_level(file_with_x(text("A|%s|A", cases[k][1]), 30, ""),
                                    text(", encoding: %s", cases[k][0])),
                         cases[k][2]);
    assert_contains(csv_refusal(file_with_x("A", 12, ""), ", encoding: czech"),
                    "there is no encoding 'czech'");
}

Test(encodings, bytes_that_break_one_are_refused_at_their_line) {
    assert_contains(csv_refusal(file_with_x("A", 12, "1,2,\xE9x\n"), ", encoding: utf-8"),
                    ":14: this is not utf-8 text");
    assert_contains(csv_refusal(file_with_x("é", 9000, "1,2,\xE9x\n"), ""),
                    ":9002: this is not UTF-8 text; set `encoding`");
    assert_contains(csv_refusal(file_with_x("é", 9000, "1,2,\xC3"), ""),
                    ":9002: this is not UTF-8");
}

Test(encodings, init_and_predict_take_a_flag) {
    const char *path = file_with_x("Brno|Plze\xF2|Plze\xF2", 30, "");
    assert_contains(
        ELSEWISE("init", path, "--treatment", "t", "--outcome", "y", "--encoding", "cp1250").out,
        "encoding: cp1250 ");
    const char *results = run_pipeline(text("version: 1\ndataset: {use: csv, with: %s}\nmodels: "
                                            "{flat: {use: linear}}\nestimators: {}\n",
                                            csv_options(path, ", encoding: cp1250")));
    const outcome of_unicode = ELSEWISE("predict", results, write_text("new.csv", "x\nPlzeň\n"));
    path = write_text("new.csv", "x\nPlze\xF2\n");
    cr_assert(of_unicode.status == 0 && !strstr(of_unicode.out, "unseen"));
    cr_assert_str_eq(ELSEWISE("predict", results, path, "--encoding", "cp1250").out,
                     of_unicode.out);
    assert_contains(ELSEWISE("predict", results, path).out, "unseen category");
}

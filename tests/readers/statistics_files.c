/* A property: a Stata, SPSS or SAS file gives the rows of the CSV file with the same content. */
#include <elsewise/sdk/random.h>
#include <math.h>

#include "sheets.h"
#include "table/encoding.h"

enum { ROWS = 60, EVERY_PART = EW_READ_COVARIATES | EW_READ_TREATMENTS | EW_READ_OUTCOMES };

static const char *const names[] = {"study.dta", "study.SAV", "study.sas7bdat", "study.xpt"};

/* `least` and the multiples of `step` above it. One in `gap_odds` is missing. */
static double *draw(ew_random *random, int least, int choices, int step, int gap_odds) {
    double *numbers = EW_NEW(test_host(), double, ROWS);
    for (int i = 0; i < ROWS; i++) {
        const int64_t choice =
            i < 5 * choices && choices < 5 ? i % choices : ew_random_below(random, choices);
        const int gap = gap_odds && i >= ROWS / 2 && ew_random_below(random, gap_odds) == 0;
        numbers[i] = gap ? NAN : (double)(least + choice) / step;
    }
    return numbers;
}

static sheet draw_sheet(ew_random *random) {
    static const char *const arms[] = {"1=placebo|2=course", "1=course|2=No course", "1=0|2=1"},
                             *const towns[] = {"1=Rome|2=Oslo|3=Plzeň",
                                               "1=Bern|2=Åre|3=unknown|4=Lima"},
                             *const outcomes[] = {NULL, "1=0|2=1", "1=-2.5|2=0.1|3=40"};
    const int scale = (int)ew_random_below(random, 3);
    return (sheet){
        ROWS, .variables = {
                  {"t", draw(random, 1, 2, 1, 12), .labels = arms[ew_random_below(random, 3)]},
                  {"y", scale ? draw(random, 1, scale + 1, 1, 12) : draw(random, -99, 1000, 10, 12),
                   .labels = outcomes[scale], .is_single = (int)ew_random_below(random, 2)},
                  {"town", draw(random, 1, 3, 1, 6), .labels = towns[ew_random_below(random, 2)]},
                  {"rating", draw(random, 1, 5, 1, 4), .description = "Own health",
                   .declares_missing = 1},
                  {"seen", draw(random, -3000, 20000, 1, 9), .is_date = 1},
                  {"dose", draw(random, 1, 3, 10, 9), .is_single = 1},
                  {"note", .texts = cycle_texts("fine| fine |très mal||", ROWS)}}};
}

Test(statistics_files, give_what_the_same_text_gives) {
    static const char options[] = ", categorical: dose, missing: [-9.9], strays: keep";
    for (int seed = 0; seed < 30; seed++) {
        ew_random random = ew_random_from(seed);
        sheet table = draw_sheet(&random);
        const char *csv = save_sheet("same.csv", &table);
        const ew_rows *expected = all_rows(csv, options);
        ew_encoded again, of_text;
        table.rows = seed % 2 ? 1 : ROWS / 2; /* a few rows show less of each column */
        csv = save_sheet("new.csv", &table);
        for (int k = 0; k < EW_COUNT(names); k++) {
            table.compression = k == 1 ? seed % 2 : READSTAT_COMPRESS_NONE;
            sheet whole = table;
            whole.rows = ROWS;
            const char *path = save_sheet(names[k], &whole);
            const ew_rows *rows = all_rows(path, options);
            assert_same_rows(rows, expected);
            cr_assert_eq(rows->schema->outcome_kind, expected->schema->outcome_kind);
            cr_assert_str_eq(load_csv(path, "")->columns[3]->label, "Own health");

            /* Either's model reads the other's new rows. */
            path = save_sheet(names[k], &table);
            cr_assert(ew_encode_file(test_host(), path, NULL, expected->schema, EVERY_PART,
                                     &again) == EW_OK &&
                          ew_encode_file(test_host(), csv, NULL, rows->schema, EVERY_PART,
                                         &of_text) == EW_OK,
                      "seed %d: %s", seed, last_error());
            assert_same_rows(&again.rows, &of_text.rows);
        }
    }
}

/* The treatment is the text A or B, and x is `town` or Rome. */
static const char *save_words(const char *name, int version, const char *town) {
    return save_sheet(
        name,
        &(sheet){ROWS,
                 .variables = {{"t", .texts = cycle_texts("B|A", ROWS)},
                               {"y", .numbers = cycle_numbers("0|1|2|3|4|5|6", ROWS)},
                               {"x", .texts = cycle_texts(text("Rome|%s|%s", town, town), ROWS),
                                .description = town}},
                 .version = version});
}

static void assert_town(const char *path, const char *options, const char *town) {
    const ew_data *data = load_csv(path, options);
    const ew_schema *schema = data->train->rows->schema;
    cr_assert_str_eq(data->columns[2]->label, town);
    cr_assert_str_eq(schema->features[schema->feature_count - 1].level, town);
}

Test(statistics_files, that_state_no_encoding_may_be_in_utf8_or_windows_1252) {
    static const char *const spellings[] = {"Ávila", "\xC1vila"};
    for (int k = 0; k < 2; k++) {
        assert_town(save_words("old.dta", 114, spellings[k]), "", "Ávila");
        assert_town(save_words("old.xpt", 5, spellings[k]), "", "Ávila");
    }
    assert_contains(csv_refusal(save_words("wrong.sav", 0, spellings[1]), ""),
                    "not in the encoding that it states; set `encoding`");
}

Test(statistics_files, in_another_code_page_are_read_by_the_option) {
    static const char czech[] = "\x8A\x9D\xE1hlavy";
    cr_assert_eq(all_rows(save_words("old.dta", 114, czech), "")->schema->feature_count, 2);
    assert_contains(all_messages(), "read as windows-1252; if its letters look wrong");
    for (int k = 0; k < EW_COUNT(names); k++) {
        const char *path = save_words(names[k], 0, czech);
        assert_town(path, ", encoding: windows-1250", "Šťáhlavy");
        assert_contains(csv_refusal(path, ", encoding: utf-8"), "text that is not in utf-8");
    }
}

static sheet plain_sheet(void) {
    return (sheet){ROWS,
                   .variables = {{"t", .numbers = cycle_numbers("0|1", ROWS)},
                                 {"y", .numbers = cycle_numbers("0.5|1.25|2|3.5|4|5.75|6", ROWS)},
                                 {"x", .numbers = cycle_numbers("1|2|3.5|4|5", ROWS)}}};
}

Test(statistics_files, bring_the_weights_that_they_were_saved_under) {
    sheet table = plain_sheet();
    table.variables[3] = (variable){"n", cycle_numbers("1|3|NAN|2|-1|2", ROWS), .is_weight = 1};
    const char *path = save_sheet("weighted.sav", &table);
    const ew_rows *rows = all_rows(path, "");
    assert_contains(all_messages(), "WEIGHT BY, so column 'n' is the `weights`");
    cr_assert(rows->count == ROWS * 2 / 3 && rows->schema->feature_count == 1);
    cr_assert_float_eq(rows->weights[0], 0.5, 1e-12);
    cr_assert_float_eq(rows->weights[1], 1.5, 1e-12);
    cr_assert_float_eq(all_rows(path, ", weights: x")->weights[0], 1 / 3.1, 1e-12);
    cr_assert_null(all_rows(path, ", weights: ''")->weights);
    assert_contains(ELSEWISE("init", path, "--treatment", "t", "--outcome", "y").out,
                    "weights: \"n\"");
}

Test(statistics_files, in_single_precision_hold_the_numbers_that_were_typed) {
    sheet table = plain_sheet();
    table.variables[0].numbers = cycle_numbers("0.1|0.05", ROWS);
    table.variables[1].numbers = cycle_numbers("1.1|2.2|-9.9|3.3|99999999", ROWS);
    table.variables[0].is_single = table.variables[1].is_single = 1;
    static const char options[] = ", control: 0.1, missing: [-9.9, 99999999], strays: keep";
    const ew_rows *rows = all_rows(save_sheet("single.dta", &table), options);
    cr_assert_str_eq(rows->schema->treatment_names[0], "0.1");
    cr_assert(rows->count == ROWS * 3 / 5 && rows->outcomes[0] == 1.1);

    /* The same, once another program has stored those floats as doubles. */
    table.variables[0].numbers = cycle_numbers(text("%a|%a", 0.1F, 0.05F), ROWS);
    table.variables[1].numbers = cycle_numbers(text("1|2|%a", -9.9F), ROWS);
    rows = all_rows(save_sheet("double.sav", &table), options);
    cr_assert(rows->count == ROWS * 2 / 3 && rows->treatments[0] == 0);
    ew_encoded again;
    cr_assert_eq(ew_encode_file(test_host(), scratch("single.dta"), NULL, rows->schema,
                                EW_READ_TREATMENTS, &again),
                 EW_OK);
    cr_assert(again.rows.treatments[0] == 0 && again.rows.treatments[1] == 1);
}

Test(statistics_files, of_spss_need_not_state_their_rows) {
    sheet table = plain_sheet();
    table.variables[2].labels = "1=one|2=a label of some length";
    table.variables[2].description = "Text";
    table.variables[2].declares_missing = 1;
    table.variables[3] = (variable){"note", .texts = cycle_texts("a|a longer text", ROWS)};
    const ew_rows *expected = all_rows(save_sheet("whole.sav", &table), "");
    for (table.compression = 0; table.compression <= READSTAT_COMPRESS_BINARY;
         table.compression++) {
        size_t size;
        table.version = table.compression == READSTAT_COMPRESS_BINARY ? 3 : 2;
        char *bytes = read_file(save_sheet("whole.sav", &table), &size);
        char *long_count = memmem(bytes, size, "\7\0\0\0\20\0\0\0", 8);
        cr_assert(long_count);
        memset(bytes + 80, -1, 4);
        for (int stated = 1; stated >= 0; stated--) {
            memset(long_count + 24, -1, stated ? 0 : 8);
            assert_same_rows(all_rows(write_bytes("stream.sav", bytes, size), ""), expected);
            for (size_t length = size / 2; length < size / 2 + 64; length++) {
                const ew_data *data;
                const char *cut = write_bytes(text("%zu.sav", length), bytes, length);
                if (try_load_data("csv", csv_options(cut, ""), 1, &data) != EW_OK)
                    assert_contains(last_error(), "is cut short");
                else /* between two rows */
                    cr_assert(
                        !stated &&
                        strstr(all_messages(), text("%zu.sav does not say how many rows", length)));
            }
        }
    }
}

Test(statistics_files, of_sas_lose_their_deleted_rows_or_are_refused) {
    const sheet table = plain_sheet();
    size_t size;
    char *bytes = read_file(save_sheet("whole.sas7bdat", &table), &size);
    char *counts = memmem(bytes, size, "\xF7\xF7\xF7\xF7", 4);
    cr_assert(counts && bytes[32] == '3');
    counts[7 * sizeof(int64_t)] = 2;
    assert_contains(csv_refusal(write_bytes("marked.sas7bdat", bytes, size), ""),
                    "still holds rows that were deleted (2 of 60)");

    /* The rows have the last page, and its bitmap comes just after them. */
    int32_t page_size;
    memcpy(&page_size, bytes + 200, sizeof page_size);
    char *page = bytes + size - page_size;
    page[32] |= (char)0x80;
    page[40 + sizeof(double) * 3 * ROWS] = 0x50;
    const ew_rows *rows = all_rows(write_bytes("marked.sas7bdat", bytes, size), "");
    cr_assert_eq(rows->count, ROWS - 2);
    cr_assert_arr_eq(rows->outcomes, ((double[]){0.5, 2, 4, 5.75}), 4 * sizeof(double));
}

Test(statistics_files, for_transport_must_hold_one_data_set) {
    enum { LIBRARY_HEADER = 240 };
    sheet table = plain_sheet();
    for (table.version = 5; table.version <= 8; table.version += 3) {
        size_t size;
        const char *one = read_file(save_sheet("one.xpt", &table), &size);
        char *two = EW_NEW(test_host(), char, 2 * (int64_t)size);
        memcpy(mempcpy(two, one, size), one + LIBRARY_HEADER, size - LIBRARY_HEADER);
        assert_contains(csv_refusal(write_bytes("two.xpt", two, 2 * size - LIBRARY_HEADER), ""),
                        "holds 2 data sets");
    }
}

Test(statistics_files, and_other_formats_are_named_whatever_their_ending) {
    static const char *const hints[] = {"ends in .dta", "ends in .sav", "ends in .sas7bdat",
                                        "ends in .xpt"};
    for (int k = 0; k < EW_COUNT(names); k++) {
        size_t size;
        const char *bytes = read_file(save_words(names[k], k == 0 ? 114 : 0, "Oslo"), &size);
        assert_contains(csv_refusal(write_gzip("study.gz", bytes, size), ""), hints[k]);
    }
    assert_contains(csv_refusal(write_gzip("study.rds", "X\n\0\0\0\3\0\4\2\2", 10), ""), "readRDS");
    assert_contains(csv_refusal(write_text("study.pkl", "\x80\5\x95\1\2"), ""), "read_pickle");
    assert_contains(csv_refusal(write_text("study.json", "[{\"t\":0,\"y\":1}]"), ""), "read_json");
    assert_contains(csv_refusal(write_text("study.bz2", "BZh91AY&SY\x81"), ""), "unpack it");
}

Test(statistics_files, that_are_cut_short_are_refused) {
    for (int64_t k = 0; k < EW_COUNT(names); k++) {
        ew_random random = ew_random_from(0);
        const sheet table = draw_sheet(&random);
        size_t size;
        const char *whole = read_file(save_sheet(names[k], &table), &size);
        for (size_t length = 3; length < size * 9 / 10; length += size / 800 * 80 + 80)
            assert_contains(csv_refusal(write_bytes(text("cut-%s", names[k]), whole, length), ""),
                            "is cut short");
    }
}

Test(statistics_files, as_the_programs_save_them) {
    const char *options =
        "{path: '%s', treatment: qsmk, outcome: wt82_71, covariates: [sex, race, age, "
        "education, smokeintensity, smokeyrs, exercise, active, wt71]}";
    const ew_rows *expected =
        load_data("csv", text(options, data_path("real/NHEFS.csv")), 1)->train->rows;
    static const char *const files[] = {"formats/nhefs.dta", "formats/nhefs.sas7bdat"};
    for (int64_t k = 0; k < EW_COUNT(files); k++) {
        const ew_rows *rows = load_data("csv", text(options, data_path(files[k])), 1)->train->rows;
        cr_assert(rows->count == expected->count && rows->schema->feature_count == 9);
        cr_assert_arr_eq(rows->covariates, expected->covariates, 9 * rows->count * sizeof(float));
        cr_assert_arr_eq(rows->treatments, expected->treatments, rows->count * sizeof(int32_t));
        for (int64_t i = 0; i < rows->count; i++)
            if (fabs(rows->outcomes[i] - expected->outcomes[i]) > 1e-5)
                cr_assert_fail("%s: outcome %ld differs", files[k], i);
    }
    cr_assert_eq(ELSEWISE("init", data_path("formats/hill2007.sav"), "--treatment", "Intervention",
                          "--outcome", "Post_Exercise")
                     .status,
                 0);
    assert_contains(csv_refusal(data_path("formats/tb_trial.xlsx"), ""), "pandas.read_excel");
    assert_contains(csv_refusal(data_path("formats/twins_outcomes.parquet"), ""),
                    "arrow::read_parquet");
}

Test(statistics_files, as_sas_leaves_them_after_deleting) {
    const char *options = "{path: '%s', dose: x2, outcome: x3, test_fraction: 0}";
    const char *path = data_path("formats/all_rand_normal_with_deleted2.csv");
    const ew_rows *live = load_data("csv", text(options, path), 1)->train->rows,
                  *rows =
                      load_data("csv",
                                text(options,
                                     data_path("formats/all_rand_normal_with_deleted2.sas7bdat")),
                                1)
                          ->train->rows;
    cr_assert(rows->count == 32 && live->count == 32);
    for (int64_t i = 0; i < rows->count; i++)
        cr_assert_float_eq(rows->outcomes[i], live->outcomes[i], 1e-12);
    assert_contains(csv_refusal(data_path("formats/comp_deleted.sas7bdat"), ""), "(1 of 4)");
}

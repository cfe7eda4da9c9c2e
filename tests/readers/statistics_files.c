/* A property: a Stata, SPSS or SAS file gives the rows of the CSV file with the same content. */
#include <elsewise/sdk/random.h>
#include <readstat.h>

#include "samples.h"
#include "table/dates.h"
#include "table/encoding.h"

enum { ROWS = 60, VARIABLES = 6, DECLARED_MISSING = 77 };

typedef struct {
    const char *ending;
    readstat_error_t (*begin)(readstat_writer_t *writer, void *context, long rows);
    const char *date_format;
    double days_to_1970, ticks_a_day;
    readstat_type_t code_type; /* of its value labels; SAS keeps them in another file */
} program;

static const program programs[] = {
    {"dta", readstat_begin_writing_dta, "%td", 3653, 1, READSTAT_TYPE_INT32},
    {"SAV", readstat_begin_writing_sav, "ADATE10", 141428, 86400, READSTAT_TYPE_DOUBLE},
    {"sas7bdat", readstat_begin_writing_sas7bdat, "DATE", 3653, 1, READSTAT_TYPE_STRING},
    {"xpt", readstat_begin_writing_xport, "DATETIME", 3653, 86400, READSTAT_TYPE_STRING},
};

static const char *const arms[] = {"waitlist", "course"}, *const towns[] = {"Rome", "Oslo", "Lima"};

static ssize_t write_out(const void *bytes, size_t count, void *file) {
    return (ssize_t)fwrite(bytes, 1, count, file);
}

static void add_labels(readstat_writer_t *writer, const program *by, readstat_variable_t *variable,
                       const char *const *labels, int count) {
    readstat_label_set_t *set = readstat_add_label_set(writer, by->code_type, variable->name);
    for (int code = 0; code < count; code++)
        if (by->code_type == READSTAT_TYPE_INT32)
            readstat_label_int32_value(set, code + 1, labels[code]);
        else
            readstat_label_double_value(set, code + 1, labels[code]);
    readstat_variable_set_label_set(variable, set);
}

static void add_variables(readstat_writer_t *writer, const program *by,
                          readstat_variable_t **variables) {
    static const char *const names[] = {"t", "y", "town", "rating", "seen", "note"};
    for (int j = 0; j < VARIABLES; j++)
        variables[j] = readstat_add_variable(
            writer, names[j], j == 5 ? READSTAT_TYPE_STRING : READSTAT_TYPE_DOUBLE, 8);
    readstat_variable_set_label(variables[3], "Own health");
    readstat_variable_set_format(variables[4], by->date_format);
    if (by->code_type == READSTAT_TYPE_STRING)
        return;
    add_labels(writer, by, variables[0], arms, 2);
    add_labels(writer, by, variables[2], towns, 3);
    add_labels(writer, by, variables[3], (const char *[]){"poor"}, 1);
    if (by->code_type == READSTAT_TYPE_DOUBLE)
        readstat_variable_add_missing_double_value(variables[3], DECLARED_MISSING);
}

/* Gives the file's path, and the same table as text. */
static const char *save(const program *by, int seed, const char **csv) {
    const char *path = scratch(text("study.%s", by->ending));
    const int labelled = by->code_type != READSTAT_TYPE_STRING;
    FILE *file = fopen(path, "w");
    readstat_writer_t *writer = readstat_writer_init();
    readstat_variable_t *variables[VARIABLES];
    cr_assert(file && writer);
    readstat_set_data_writer(writer, write_out);
    add_variables(writer, by, variables);
    cr_assert_eq(by->begin(writer, file, ROWS), READSTAT_OK);
    ew_random random = ew_random_from(seed);
    *csv = "t,y,town,rating,seen,note\n";
    for (int i = 0; i < ROWS; i++) {
        const double y = (double)ew_random_below(&random, 1000) / 8,
                     day = (double)ew_random_below(&random, 20000);
        const int town = (int)ew_random_below(&random, 3),
                  rating = (int)ew_random_below(&random, 6);
        const double values[] = {1 + i % 2, y, 1 + town, rating ? rating : DECLARED_MISSING,
                                 (day + by->days_to_1970) * by->ticks_a_day};
        cr_assert_eq(readstat_begin_row(writer), READSTAT_OK);
        for (int j = 0; j < EW_COUNT(values); j++)
            if (j == 3 && !rating && by->code_type != READSTAT_TYPE_DOUBLE)
                readstat_insert_tagged_missing_value(writer, variables[j], labelled ? 'a' : 'A');
            else
                readstat_insert_double_value(writer, variables[j], values[j]);
        readstat_insert_string_value(writer, variables[5], i % 3 ? "fine" : "ill");
        cr_assert_eq(readstat_end_row(writer), READSTAT_OK);
        *csv =
            text("%s%s,%g,%s,%s,%s,%s\n", *csv, labelled ? arms[i % 2] : text("%g", values[0]), y,
                 labelled ? towns[town] : text("%g", values[2]), rating ? text("%d", rating) : "",
                 ew_spell_date(day).text, i % 3 ? "fine" : "ill");
    }
    cr_assert_eq(readstat_end_writing(writer), READSTAT_OK);
    readstat_writer_free(writer);
    cr_assert_eq(fclose(file), 0);
    return path;
}

Test(statistics_files, give_what_the_same_text_gives) {
    for (int seed = 0; seed < 20; seed++) {
        const program *by = &programs[seed % EW_COUNT(programs)];
        const char *csv, *path = save(by, seed, &csv);
        const char *control = by->code_type == READSTAT_TYPE_STRING ? "" : ", control: waitlist";
        const ew_rows *expected = all_rows(write_text("same.csv", csv), control);
        assert_same_rows(all_rows(path, ""), expected);
        assert_same_rows(all_rows(path, ", control: 1"), expected);
        cr_assert_str_eq(load_csv(path, "")->columns[3]->label, "Own health");
        ew_encoded again;
        cr_assert_eq(ew_encode_file(test_host(), path, NULL, expected->schema,
                                    EW_READ_COVARIATES | EW_READ_TREATMENTS | EW_READ_OUTCOMES,
                                    &again),
                     EW_OK, "%s", last_error());
        assert_same_rows(&again.rows, expected);
    }
}

/* The treatment is the text A or B, and x is `town` or Rome. */
static const char *save_words(const program *by, int version, const char *town) {
    const char *path = scratch(text("words.%s", by->ending));
    FILE *file = fopen(path, "w");
    readstat_writer_t *writer = readstat_writer_init();
    cr_assert(file && writer);
    readstat_set_data_writer(writer, write_out);
    if (version)
        readstat_writer_set_file_format_version(writer, version);
    readstat_variable_t *t = readstat_add_variable(writer, "t", READSTAT_TYPE_STRING, 8),
                        *y = readstat_add_variable(writer, "y", READSTAT_TYPE_DOUBLE, 8),
                        *x = readstat_add_variable(writer, "x", READSTAT_TYPE_STRING, 8);
    readstat_variable_set_label(x, town);
    if (by->begin == readstat_begin_writing_sav) {
        readstat_label_set_t *set = readstat_add_label_set(writer, READSTAT_TYPE_STRING, "t");
        readstat_label_string_value(set, "A", "active");
        readstat_label_string_value(set, "B", "placebo");
        readstat_variable_set_label_set(t, set);
    }
    cr_assert_eq(by->begin(writer, file, ROWS), READSTAT_OK);
    for (int i = 0; i < ROWS; i++) {
        readstat_begin_row(writer);
        readstat_insert_string_value(writer, t, i % 2 ? "A" : "B");
        readstat_insert_double_value(writer, y, i % 7);
        readstat_insert_string_value(writer, x, i % 3 ? town : "Rome");
        cr_assert_eq(readstat_end_row(writer), READSTAT_OK);
    }
    cr_assert_eq(readstat_end_writing(writer), READSTAT_OK);
    readstat_writer_free(writer);
    cr_assert_eq(fclose(file), 0);
    return path;
}

Test(statistics_files, that_state_no_encoding_may_be_in_utf8_or_windows_1252) {
    static const char *const spellings[] = {"Ávila", "\xC1vila"};
    for (int k = 0; k < 4; k++) {
        const char *path = k < 2 ? save_words(&programs[0], 114, spellings[k % 2])
                                 : save_words(&programs[3], 5, spellings[k % 2]);
        const ew_data *data = load_csv(path, "");
        const ew_schema *schema = data->train->rows->schema;
        cr_assert_str_eq(data->columns[2]->label, "Ávila");
        cr_assert_str_eq(schema->features[schema->feature_count - 1].level, "Ávila");
    }
    assert_contains(csv_refusal(save_words(&programs[1], 0, spellings[1]), ""),
                    "not in the encoding that it states");
}

Test(statistics_files, labels_stand_for_codes_that_are_text) {
    const ew_rows *rows = all_rows(save_words(&programs[1], 0, "Oslo"), "");
    cr_assert_str_eq(rows->schema->treatment_names[0], "placebo");
    cr_assert_str_eq(rows->schema->treatment_names[1], "active");
    cr_assert(rows->treatments[0] == 0 && rows->treatments[1] == 1);
}

Test(statistics_files, and_other_formats_are_named_whatever_their_ending) {
    static const char *const hints[] = {"ends in .dta", "ends in .sav", "ends in .sas7bdat",
                                        "ends in .xpt"};
    for (int k = 0; k < EW_COUNT(programs); k++) {
        size_t size;
        const char *bytes = read_file(save_words(&programs[k], k == 0 ? 114 : 0, "Oslo"), &size);
        assert_contains(csv_refusal(write_gzip("study.gz", bytes, size), ""), hints[k]);
    }
    assert_contains(csv_refusal(write_gzip("study.rds", "X\n\0\0\0\3\0\4\2\2", 10), ""), "readRDS");
    assert_contains(csv_refusal(write_text("study.pkl", "\x80\5\x95\1\2"), ""), "read_pickle");
    assert_contains(csv_refusal(write_text("study.json", "[{\"t\":0,\"y\":1}]"), ""), "read_json");
    assert_contains(csv_refusal(write_text("study.bz2", "BZh91AY&SY\x81"), ""), "unpack it");
}

Test(statistics_files, that_are_cut_short_are_refused) {
    for (int64_t k = 0; k < EW_COUNT(programs); k++) {
        const char *csv;
        size_t size;
        const char *whole = read_file(save(&programs[k], 0, &csv), &size);
        for (size_t length = 3; length < size * 9 / 10; length += size / 800 * 80 + 80)
            assert_contains(
                csv_refusal(write_bytes(text("cut.%s", programs[k].ending), whole, length), ""),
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

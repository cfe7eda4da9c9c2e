/* What the csv dataset makes of the columns that it has read. */
#include <math.h>

#include "samples.h"

static const char *file_with_arms(const char *cells) {
    const char *path = file_with_x(cells, 30, "");
    return write_text("arms.csv", text("x,y,t%s", strchr(read_file(path, NULL), '\n')));
}

static const char *file_with_outcomes(const char *cells) {
    const char *path = file_with_x(cells, 30, "");
    return write_text("outcomes.csv", text("t,x,y%s", strchr(read_file(path, NULL), '\n')));
}

Test(csv, the_control_is_what_a_user_would_expect) {
    static const char *const cases[][3] = {
        {"2|1|1.0", "", "1"},
        {"10|9|-1", "", "-1"},
        {"TRUE|FALSE|FALSE", "", "FALSE"},
        {"Drug|placebo|Aspirin", "", "placebo"},
        {"Mens E-Mail|No E-Mail|Womens E-Mail", "", "No E-Mail"},
        {"nortriptyline|Beta|alpha", "", "alpha"},
        {"10|None|20", "", "None"},
        {"a|b|c", ", control: B", "b"},
        {"0|1|2", ", control: 2.0", "2"},
        {"0|1|1", ", control: true", "1"},
    };
    for (int64_t k = 0; k < EW_COUNT(cases); k++) {
        const ew_rows *rows = all_rows(file_with_arms(cases[k][0]), cases[k][1]);
        cr_assert_str_eq(rows->schema->treatment_names[0], cases[k][2]);
        assert_contains(all_messages(), text("the control is '%s'", cases[k][2]));
    }
    const ew_rows *rows = all_rows(file_with_arms("a|b|c"), ", control: c");
    cr_assert_arr_eq(rows->treatments, ((int32_t[]){1, 2, 0}), 3 * sizeof(int32_t));
    assert_contains(csv_refusal(file_with_arms("a|b"), ", control: z"),
                    "'a' (15 rows), 'b' (15 rows)");
}

Test(csv, too_few_arms_or_rows_are_refused_with_the_counts) {
    assert_contains(csv_refusal(file_with_arms("1"), ""), "only one arm, '1' (30 rows)");
    const char *message = csv_refusal(file_with_x("1|2|3", 20, "oops,1,1\n"), "");
    assert_contains(message, ":22: arm 'oops'");
    assert_contains(message, "'0' (10 rows), '1' (10 rows), 'oops' (1 row)");
}

Test(csv, outcomes) {
    const ew_rows *rows =
        all_rows(file_with_outcomes("Yes|no|YES"), ", positive: yes, better: lower");
    cr_assert(rows->schema->outcome_kind == EW_OUTCOME_BINARY && rows->schema->lower_is_better);
    cr_assert_arr_eq(rows->outcomes, ((double[]){1, 0, 1}), 3 * sizeof(double));
    cr_assert_eq(all_rows(file_with_outcomes("1|2|2"), ", positive: 2")->outcomes[1], 1);
    rows = all_rows(file_with_outcomes("false|TRUE|false"), "");
    cr_assert(rows->schema->outcome_kind == EW_OUTCOME_BINARY && rows->outcomes[1] == 1);
    cr_assert_eq(all_rows(file_with_outcomes("0|1|2"), "")->schema->outcome_kind,
                 EW_OUTCOME_CONTINUOUS);

    assert_contains(csv_refusal(file_with_outcomes("died|lived"), ""), "set `positive`");
    assert_contains(csv_refusal(file_with_outcomes("1|2|lost"), ""),
                    ":4: column 3, 'y', holds 'lost'");
    assert_contains(csv_refusal(file_with_outcomes("1|2|1e999"), ""), ":4: column 3, 'y'");
    assert_contains(csv_refusal(file_with_outcomes("1|2|1e200"), ""), "beyond the limit");
}

Test(csv, rows_without_treatment_or_outcome_are_counted_and_keep_their_numbers) {
    const ew_data *data = load_csv(
        write_text("gaps.csv", "t,y,x\n0,1,1\n,2,2\n\n1,NA,3\n1,.,4\n1,5,5\n0,6,6\n1,7,7\n"),
        ", test_fraction: 0");
    cr_assert_null(data->test);
    cr_assert_eq(data->train->rows->count, 4);
    cr_assert_arr_eq(data->train->row_numbers, ((int64_t[]){1, 5, 6, 7}), 4 * sizeof(int64_t));
    assert_contains(all_messages(), "empty rows are skipped, and not numbered (1)");
    assert_contains(all_messages(),
                    "left out 1 of 7 rows, which have no treatment: row 2 (line 3)");
    assert_contains(all_messages(), "2 of 7 rows are without an outcome ('y')");
}

Test(csv, splits_are_stratified_and_follow_the_replicate) {
    const char *options = csv_options(file_with_arms("a|a|a|a|a|b"), "");
    const ew_data *first = load_data("csv", options, 1);
    int moved = 0;
    for (int replicate = 1; replicate < 10; replicate++) {
        const ew_split *test = load_data("csv", options, replicate)->test;
        cr_assert_eq(test->rows->count, 6);
        int treated = 0;
        for (int i = 0; i < 6; i++)
            treated += test->rows->treatments[i];
        cr_assert_eq(treated, 1);
        moved += memcmp(test->row_numbers, first->test->row_numbers, 6 * sizeof(int64_t)) != 0;
    }
    cr_assert_eq(moved, 8);
}

Test(csv, fills_and_levels_come_from_training_rows_only) {
    const ew_data *data = load_csv(file_with_x("1|NA|300|7|20", 40, ""), "");
    const ew_rows *train = data->train->rows;
    double sum = 0, known = 0;
    for (int64_t i = 0; i < train->count; i++) {
        cr_assert_eq(train->covariates[2 * i + 1], data->train->row_numbers[i] % 5 == 2);
        known += 1 - train->covariates[2 * i + 1];
        sum += (1 - train->covariates[2 * i + 1]) * train->covariates[2 * i];
    }
    cr_assert_neq(sum / known, 82, "this split cannot tell the training mean from the file's");
    cr_assert_float_eq(ew_feature_at(train->schema, 0)->fill, sum / known, 1e-9);

    const char *cells = "a";
    for (int row = 2; row <= 40; row++)
        cells = text("%s|%s", cells,
                     row == data->test->row_numbers[1] ? "new"
                     : row % 3                         ? "a"
                                                       : "b");
    data = load_csv(file_with_x(cells, 40, ""), "");
    cr_assert_eq(data->train->rows->schema->feature_count, 2);
    cr_assert_arr_eq(data->test->rows->covariates + 2, ((float[]){1, 0}), 2 * sizeof(float));
    assert_contains(all_messages(), "training saw seldom or never in 1 of the rows");
}

Test(csv, a_stray_word_is_an_error_and_not_a_category) {
    const char *path = file_with_x("1|2|3", 30, "\n1,1,old\n");
    assert_contains(csv_refusal(path, ""), "study.csv:33: column 3, 'x', holds 'old'");
    cr_assert_eq(
        all_rows(file_with_x("1|2|3|old", 32, ""), ", categorical: x")->schema->feature_count, 4);
    assert_contains(csv_refusal(file_with_x("0|1|1", 30, "1,1,Inf\n"), ""), "holds 'Inf'");
    cr_assert_eq(all_rows(file_with_x("1|2|?", 30, ""), "")->covariates[5], 1);
    cr_assert_eq(all_rows(file_with_x("none|some|1", 30, ""), "")->schema->feature_count, 3);
}

Test(csv, levels_that_differ_in_case_are_one_unless_listed) {
    const char *path = file_with_x("Aa|aa|aa|b|b", 30, "");
    cr_assert_eq(all_rows(path, "")->schema->feature_count, 2);
    assert_contains(all_messages(), "in column 'x', values that differ only in case");
    cr_assert_str_eq(ew_feature_at(all_rows(path, "")->schema, 0)->level, "aa");
    cr_assert_eq(all_rows(path, ", categorical: x")->schema->feature_count, 3);
}

Test(csv, levels_that_differ_in_unicode_form_are_one) {
    const char *path = file_with_x("Z\u00FCrich Nord|Zu\u0308rich\u00A0Nord|\uFF42|b|b", 30, "");
    cr_assert_eq(all_rows(path, "")->schema->feature_count, 2);
    cr_assert_eq(all_rows(path, ", categorical: x")->schema->feature_count, 2);
}

static const char *file_of_flaws(void) {
    const char *content = "t,y,age,same,patient_id,code,dose,after,counter\n";
    for (int i = 0; i < 60; i++)
        content =
            text("%s%d,%d,%d,x,%d,c%d,%d,%d,%d\n", content, i % 2, i * 7 % 11, 20 + i * 13 % 17,
                 1000 + 37 * i, i, i % 2 * (5 + i), 2 * (i * 7 % 11) + 1, i);
    return write_text("flaws.csv", content);
}

/* The reader judges nothing. The checks that `init` and `run` then make do. */
Test(csv, flawed_columns_are_used_as_given_and_named_by_the_checks) {
    const char *path = file_of_flaws();
    cr_assert_eq(all_rows(path, "")->schema->feature_count, 5);
    assert_contains(all_messages(), "'same' is constant, and is left out");
    const char *messages = ELSEWISE("init", path, "--treatment", "t", "--outcome", "y").err;
    assert_contains(messages, "'patient_id' is an id");
    assert_contains(messages, "'code' has its own text in nearly every row");
    assert_contains(messages, "'counter' is an id");
    assert_contains(messages, "question: 'dose' decides the treatment, or gives it away");
    assert_contains(messages, "question: 'after' gives away the outcome");
    cr_assert_null(strstr(messages, "'age'"));
}

Test(csv, levels_of_under_five_rows_share_one_feature) {
    const char *path = file_with_x("a|b|a", 30, "0,1,c\n1,1,c\n0,2,c\n1,2,c\n0,3,d\n");
    const ew_rows *rows = all_rows(path, "");
    cr_assert_eq(rows->schema->feature_count, 3);
    cr_assert_str_eq(ew_feature_at(rows->schema, 2)->level, "(rare levels)");
    cr_assert_arr_eq(rows->covariates + 99, ((float[]){0, 0, 1, 0, 0, 1}), 6 * sizeof(float));
}

Test(csv, two_columns_may_give_away_the_outcome_together) {
    const char *content = "t,y,before,after\n";
    for (int i = 0; i < 40; i++)
        content = text("%s%d,%d,%d,%d\n", content, i % 2, i * 7 % 11, 60 + i % 13,
                       60 + i % 13 + i * 7 % 11);
    const char *messages =
        ELSEWISE("init", write_text("change.csv", content), "--treatment", "t", "--outcome", "y")
            .err;
    assert_contains(messages, "'after' gives away the outcome, together with 'before'");
    cr_assert_null(strstr(messages, "question: 'before'"));
}

Test(csv, columns_are_chosen_by_name) {
    const char *path = file_of_flaws();
    const ew_schema *schema = all_rows(path, ", covariates: [Same, ' AGE']")->schema;
    cr_assert_eq(schema->feature_count, 2);
    cr_assert_str_eq(ew_feature_at(schema, 1)->column, "age");
    cr_assert_eq(all_rows(path, ", covariates: []")->schema->feature_count, 0);
    cr_assert_eq(all_rows(path, ", exclude: [dose, After, code]")->schema->feature_count, 3);
    schema = all_rows(path, ", covariates: [age, dose], exclude: dose")->schema;
    cr_assert(schema->feature_count == 1 && strcmp(schema->features->column, "age") == 0);
    assert_contains(csv_refusal(path, ", exclude: conuter"), "did you mean 'counter'?");
    assert_contains(csv_refusal(path, ", covariates: [age, y]"), "already has a part");

    path = write_text("twice.csv", "t,y,x,x,T\n0,1,1,2,5\n1,2,3,4,6\n0,3,5,6,7\n1,4,7,8,8\n");
    assert_contains(csv_refusal(path, ""), "more than one column named 'x'");
    cr_assert_eq(all_rows(path, ", exclude: x")->covariates[0], 5);
}

Test(csv, truth_is_no_covariate_and_follows_the_arms) {
    const char *path = write_text("truth.csv", "t,y,mu0,mu1\n0,1,2,3\n1,1,4,5\n0,2,6,7\n1,2,8,9\n");
    const ew_split *train =
        load_csv(path, ", truth: [mu0, mu1], control: 1, test_fraction: 0")->train;
    cr_assert_eq(train->rows->schema->feature_count, 0);
    cr_assert_arr_eq(train->truth, ((double[]){3, 2, 5, 4}), 4 * sizeof(double));
    assert_contains(csv_refusal(path, ", truth: mu0, test_fraction: 0"), "each of the 2 arms");
}

Test(csv, bundles) {
    const char *options = "{path: '%s', treatment: [t, x], outcome: y, test_fraction: 0}";
    const ew_rows *rows =
        load_data("csv", text(options, file_with_x("yes|1.0|FALSE", 12, "")), 1)->train->rows;
    cr_assert_eq(rows->schema->treatment_kind, EW_TREATMENT_BUNDLE);
    cr_assert_arr_eq(rows->treatments, ((int32_t[]){0, 1, 1, 1, 0, 0}), 6 * sizeof(int32_t));
    assert_contains(refusal("csv", text(options, file_with_x("0|1|2", 12, "")), 1),
                    ":4: column 3, 'x', holds '2', but must be '0' or '1'");
}

Test(csv, numbers_that_floats_cannot_hold) {
    assert_contains(csv_refusal(file_with_x("1|2|1e39", 30, ""), ""),
                    "holds '1e+39', beyond the limit");
    assert_contains(csv_refusal(file_with_x("1e-50|2e-50|0", 30, ""), ""), "use smaller units");
    const ew_rows *rows = all_rows(file_with_x("1700000000.25|1700000001|NA", 30, ""), "");
    cr_assert_eq(ew_feature_at(rows->schema, 0)->origin, 1700000000.25);
    cr_assert_arr_eq(rows->covariates, ((float[]){0, 0, 0.75F, 0, 0.375F, 1}), 6 * sizeof(float));
}

static const char *file_of_levels(int columns, int levels) {
    const char *path = scratch("levels.csv");
    FILE *file = fopen(path, "w");
    cr_assert(file);
    for (int i = -1; i < 5 * levels; i++) {
        fprintf(file, i < 0 ? "t,y" : "%d,%d", i % 2, i % 7);
        for (int j = 0; j < columns; j++)
            fprintf(file, ",c%d", i < 0 ? j : i / 5);
        fputc('\n', file);
    }
    cr_assert_eq(fclose(file), 0);
    return path;
}

Test(csv, limits) {
    cr_assert_eq(all_rows(file_of_levels(1, 1000), "")->schema->feature_count, 1000);
    assert_contains(csv_refusal(file_of_levels(1, 1001), ""), "'c0', has more than 1,000 levels");
    cr_assert_eq(all_rows(file_of_levels(1000, 10), "")->schema->feature_count, 10000);
    assert_contains(csv_refusal(file_of_levels(1001, 10), ", test_fraction: 0"), "limit of 10,000");

    const int mebibyte = 1 << 20;
    cr_assert_eq(
        all_rows(file_with_x("a|b|c", 12, text("1,1,x%0*d\n", mebibyte - 1, 0)), "")->count, 13);
    for (int size = mebibyte; size <= 5 * mebibyte; size *= 5)
        assert_contains(csv_refusal(file_with_x("a|b|c", 12, text("1,1,x%0*d\n", size, 0)), ""),
                        ":14: column 3 holds a field longer than the limit of 1 MiB");
}

Test(csv, every_column_and_every_row_left_out_is_accounted_for) {
    const char *content = "t,y,weight,same,w,note\n,1,70 kg,x,1,a\n0,1,70 kg,x,0,a\n";
    for (int i = 0; i < 12; i++)
        content = text("%s%d,%d,%d kg,x,%d,a\n", content, i % 2, i % 5, 60 + i, 1 + i % 3);
    const ew_data *data = load_csv(write_text("audit.csv", content), ", weights: w, exclude: note");
    static const char *const uses[][2] = {{"treatment", "the control is '0'"},
                                          {"outcome", "a higher 'y' counts as better, by default"},
                                          {"covariate", "in 'kg'"},
                                          {"left out", "is constant"},
                                          {"weights", ""},
                                          {"left out", "listed under `exclude`"}};
    cr_assert_eq(data->column_count, EW_COUNT(uses));
    for (int64_t j = 0; j < EW_COUNT(uses); j++) {
        cr_assert_str_eq(data->columns[j]->role, uses[j][0]);
        assert_contains(data->columns[j]->reason ? data->columns[j]->reason : "", uses[j][1]);
    }
    cr_assert_eq(data->rows_left_out.count, 2);
    assert_contains(data->rows_left_out.items[0],
                    "1 of 14 rows, which have no treatment: row 1 (line 2)");
    assert_contains(data->rows_left_out.items[1], "whose weight ('w') is 0");
}

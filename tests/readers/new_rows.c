/* Reading a file to predict with the encoding from training. */
#include <stdlib.h>

#include "samples.h"
#include "table/encoding.h"

static const ew_schema *trained(void) {
    const char *content = "t,y,age,town,grade,smokes\n";
    for (int k = 0; k < 5; k++) /* a rarer level would get no feature */
        content = text(
            "%s%s", content,
            "a,won,20,Oslo,1,0\nb,lost,30,Rome,2.0,1\na,lost,,Rome,2,1\nb,won,40,Rome,2.5,1\n");
    return all_rows(write_text("train.csv", content),
                    ", categorical: grade, guess: off, positive: won")
        ->schema;
}

static ew_encoded encode(const ew_schema *schema, const char *content, unsigned parts) {
    ew_encoded encoded;
    cr_assert_eq(
        ew_encode_file(test_host(), write_text("new.csv", content), NULL, schema, parts, &encoded),
        EW_OK, "%s", last_error());
    return encoded;
}

static const char *refused(const ew_schema *schema, const char *content, unsigned parts) {
    ew_encoded encoded;
    cr_assert_eq(
        ew_encode_file(test_host(), write_text("new.csv", content), NULL, schema, parts, &encoded),
        EW_BAD_INPUT);
    return text("%s", last_error());
}

Test(new_rows, match_by_name_and_by_value) {
    const ew_encoded encoded =
        encode(trained(), "note;SMOKES;Grade;town;age\nx;TRUE;1,0;oslo;NA\ny;0;02,50;Rome;17\n",
               EW_READ_COVARIATES);
    const float expected[] = {30, 1, 1, 0, 1, 0, 0, 1, 17, 0, 0, 1, 0, 0, 1, 0};
    cr_assert_arr_eq(encoded.rows.covariates, expected, sizeof expected);
    cr_assert(!encoded.doubts[0] && !encoded.doubts[1] && !encoded.rows.treatments);
}

Test(new_rows, what_training_never_saw_raises_a_doubt) {
    const ew_encoded encoded = encode(
        trained(), "age,town,grade,smokes\n1,Lima,1,0\n1,Oslo,3,0\n1,Oslo,1,2\n11,,1,\n-,,NA,.\n",
        EW_READ_COVARIATES);
    cr_assert_str_eq(encoded.doubts[0], "unseen category 'Lima' in column 'town'");
    cr_assert_str_eq(encoded.doubts[1], "unseen category '3' in column 'grade'");
    cr_assert_str_eq(encoded.doubts[2], "unseen category '2' in column 'smokes'");
    cr_assert_null(encoded.doubts[3]);
    cr_assert_str_eq(encoded.doubts[4], "every covariate is missing");
    const float imputed[] = {11, 0, 0, 1, 1, 0, 0, 1};
    cr_assert_arr_eq(encoded.rows.covariates + 24, imputed, sizeof imputed);
    assert_contains(all_messages(), "'town' is missing in 2 of the rows but in no training row");
}

Test(new_rows, mistakes_are_named) {
    const ew_schema *schema = trained();
    assert_contains(refused(schema, "age,grade,smokes\n1,1,0\n", EW_READ_COVARIATES),
                    "no column 'town'");
    assert_contains(refused(schema, "age,town,grade,smokes\nold,Oslo,1,0\n", EW_READ_COVARIATES),
                    "new.csv:2: column 1, 'age', holds 'old'");
    assert_contains(refused(schema, "t\na\nc\n", EW_READ_TREATMENTS),
                    ":3: column 1, 't', holds 'c'");
    assert_contains(refused(schema, "t,y\na,\n", EW_READ_OUTCOMES),
                    ":2: column 2, 'y', has no value");
    assert_contains(refused(schema, "y\ndrew\n", EW_READ_OUTCOMES), "must be 'won' or 'lost'");
}

Test(new_rows, factual_observations) {
    const ew_rows rows =
        encode(trained(), "y,t\nLost,b\nwon,A\n", EW_READ_TREATMENTS | EW_READ_OUTCOMES).rows;
    cr_assert(rows.treatments[0] == 1 && rows.treatments[1] == 0);
    cr_assert(rows.outcomes[0] == 0 && rows.outcomes[1] == 1);
}

Test(new_rows, one_column) {
    const ew_schema *schema = all_rows(file_with_x("1|2|6", 6, ""), "")->schema;
    const ew_rows rows = encode(schema, "x\n1,5\n\"\"\n2,25\n", EW_READ_COVARIATES).rows;
    cr_assert_eq(rows.count, 3);
    cr_assert_arr_eq(rows.covariates, ((float[]){1.5F, 3, 2.25F}), 3 * sizeof(float));
}

Test(new_rows, a_saved_model_encodes_as_training_did) {
    const char *content = "t,y,time,town\n";
    for (int i = 0; i < 40; i++)
        content = text("%s%d,%d,17000000%02d.5,%s\n", content, i % 2, i % 2 * i + i % 3, i,
                       i % 3 ? "Rome" : "Oslo");
    const char *results = run_pipeline(
        text("{version: 1, aipw: off, models: {plain: linear}, dataset: {use: csv, with: %s}}",
             csv_options(write_text("times.csv", content), "")));
    double effects[3];
    static const char *const rows[] = {"1700000005,Rome", "1700000005,", "1700000025,Rome"};
    for (int k = 0; k < 3; k++) {
        const outcome done =
            ELSEWISE("predict", results, write_text("new.csv", text("time,town\n%s\n", rows[k])));
        cr_assert_eq(done.status, 0, "%s", done.err);
        char *rest;
        const double control = strtod(strstr(done.out, "\n1,1,") + 5, &rest);
        effects[k] = strtod(rest + 1, NULL) - control;
    }
    cr_assert_eq(effects[1], effects[0]);
    cr_assert_float_eq(effects[2] - effects[0], 20, 3);
}

Test(new_rows, a_one_is_not_read_as_just_another_word_for_no) {
    const char *content = "t,y,x\na,won,1\nb,lost,2\na,drawn,3\nb,won,5\n";
    const ew_schema *schema = all_rows(write_text("train.csv", content), ", positive: won")->schema;
    const ew_rows rows = encode(schema, "y\nwon\nvoid\n", EW_READ_OUTCOMES).rows;
    cr_assert(rows.outcomes[0] == 1 && rows.outcomes[1] == 0);
    assert_contains(refused(schema, "y\n0\n1\n", EW_READ_OUTCOMES), "an outcome in words");
}

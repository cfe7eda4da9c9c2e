/* The value labels of Stata and SPSS, in training and in the rows to predict. */
#include "sheets.h"
#include "table/encoding.h"

enum { ROWS = 60 };

static const char *const names[] = {"labelled.dta", "labelled.sav"};

static variable coded(const char *name, const char *codes, const char *labels) {
    return (variable){name, cycle_numbers(codes, ROWS), .labels = labels};
}

/* With a treatment t and an outcome y, unless these take their place. */
static const char *save(const char *name, variable first, variable second) {
    sheet table = {ROWS, .variables = {coded("t", "0|1", NULL), coded("y", "0|1|2|3|4|5|6", NULL),
                                       first, second}};
    if (strchr("ty", *first.name)) {
        table.variables[*first.name == 'y'] = first;
        table.variables[2] = second;
        table.variables[3].name = NULL;
    }
    return save_sheet(name, &table);
}

static const char *save_one(const char *name, variable only) {
    return save(name, only, coded("z", "1|2|3|4|5", NULL));
}

static ew_encoded encode(const char *path, const ew_rows *trained, unsigned parts) {
    ew_encoded encoded;
    cr_assert_eq(ew_encode_file(test_host(), path, NULL, trained->schema, parts, &encoded), EW_OK,
                 "%s", last_error());
    return encoded;
}

static void assert_read_again(const char *path, const ew_rows *trained) {
    const ew_encoded again =
        encode(path, trained, EW_READ_COVARIATES | EW_READ_TREATMENTS | EW_READ_OUTCOMES);
    assert_same_rows(&again.rows, trained);
    cr_assert_null(again.doubts[1]);
}

Test(labels, that_are_digits_are_not_taken_for_codes) {
    static const char *const sets[] = {"0=1|1=2|2=3", "0=2|1=1|2=0", "0=10|1=1|2=many"};
    for (int k = 0; k < 2 * EW_COUNT(sets); k++) {
        const char *path = save(names[k % 2], coded("t", "0|1|2", sets[k / 2]),
                                coded("x", "0|1|2|1|0", sets[k / 2]));
        assert_read_again(path, all_rows(path, ""));
    }
}

Test(labels, give_way_to_the_codes_that_a_model_was_trained_on) {
    const ew_rows *rows =
        all_rows(save_one("codes.csv", coded("x", "0|1|2", NULL)), ", categorical: x");
    assert_read_again(save_one(names[0], coded("x", "0|1|2", "0=low|1=middle|2=high")), rows);
    cr_assert_null(strstr(all_messages(), "is read by its codes"));
    assert_read_again(save_one(names[0], coded("x", "0|1|2", "0=1|1=2|2=3")), rows);
    assert_contains(all_messages(), "column 'x' is read by its codes, though");
}

Test(labels, on_some_codes_leave_them_numbers) {
    const char *path = save_one(names[0], coded("x", "1|2|3|9", "1=poor|9=don't know"));
    const ew_rows *rows = all_rows(path, "");
    cr_assert_arr_eq(rows->covariates + 6, ((float[]){3, 0, 3, 2, 1, 4}), 6 * sizeof(float));
    assert_read_again(path, rows);
    assert_read_again(path, all_rows(path, ", categorical: x"));
}

Test(labels, that_are_numbers_are_the_amounts_of_a_dose) {
    const char *path = save_one(names[0], coded("t", "0|1|2", "0=10|1=20|2=40.5"));
    const ew_data *data =
        load_data("csv", text("{path: '%s', dose: t, outcome: y, test_fraction: 0}", path), 1);
    cr_assert_arr_eq(data->train->dose, ((double[]){10, 20, 40.5}), 3 * sizeof(double));
}

Test(labels, name_the_control_by_the_lowest_code_or_as_asked) {
    const char *path = save_one(names[1], coded("t", "1|2", "1=waitlist|2=course"));
    cr_assert_str_eq(all_rows(path, "")->schema->treatment_names[0], "waitlist");
    cr_assert_str_eq(all_rows(path, ", control: 2")->schema->treatment_names[0], "course");
    cr_assert_str_eq(all_rows(path, ", control: course")->schema->treatment_names[0], "course");
}

Test(labels, that_two_codes_share_make_two_levels) {
    static const char twins[] = "0=Placebo|1=Drug|2=DRUG|3=Placebo";
    for (int k = 0; k < EW_COUNT(names); k++) {
        const char *path = save(names[k], coded("t", "0|1|2", twins), coded("x", "2|1|0|0", twins));
        const ew_rows *rows = all_rows(path, ", control: 2");
        cr_assert(rows->schema->treatment_count == 3 && rows->schema->feature_count == 3);
        cr_assert_str_eq(rows->schema->treatment_names[0], "DRUG (2)");
        cr_assert_str_eq(rows->schema->treatment_names[1], "Drug (1)");
        cr_assert_str_eq(rows->schema->treatment_names[2], "Placebo");
        assert_read_again(path, rows);

        /* A model that knows them as one goes on doing so. */
        assert_read_again(path, all_rows(save("one.csv", coded("t", "0|1|2", twins),
                                              coded("x", "2|1|0|0", twins)),
                                         ""));
    }
    const ew_rows *rows = all_rows(save_one(names[0], coded("y", "0|1|2", "0=Alive|1=Dead|2=Dead")),
                                   ", positive: Dead");
    cr_assert_arr_eq(rows->outcomes, ((double[]){0, 1, 1}), 3 * sizeof(double));
}

Test(labels, stand_for_codes_that_are_text) {
    variable arm = {"t", .texts = cycle_texts("B|A|C", ROWS),
                    .labels = "A=active|B=placebo|C=half"};
    const ew_rows *rows = all_rows(save_one(names[1], arm), "");
    cr_assert_str_eq(rows->schema->treatment_names[0], "placebo");
    cr_assert_str_eq(rows->schema->treatment_names[1], "active");
    cr_assert(rows->treatments[0] == 0 && rows->treatments[1] == 1);
    arm.labels = "A=active|B=placebo|C=active";
    assert_contains(csv_refusal(save_one(names[1], arm), ""), "two codes with the label 'active'");
}

static const char *bundle_of(const char *path) {
    return text("{path: '%s', treatment: [t, u], outcome: y, test_fraction: 0}", path);
}

Test(labels, tell_yes_from_no_in_a_bundle) {
    static const char *const flags[][2] = {
        /* the codes of yes, yes and no */
        {"1|1|2", "1=Yes|2=No|9=Refused"},
        {"2|2|1", "1=no|2=yes"},
        {"1|1|2", "1=1. Yes|2=2. No"},
        {"2|2|1", "1=0|2=1"},
        {"0|0|1", "0=Yes|1=No"},
        {"1|1|2", "1=Mentioned|2=Not mentioned"},
        {"1|1|0", "0=Smoker|1=Non smoker"},
        {"2|2|1", "0=Not in universe|1=No|2=Yes"},
    };
    const char *plain = save_one("plain.csv", coded("u", "1|1|0", NULL));
    const ew_rows *expected = load_data("csv", bundle_of(plain), 1)->train->rows;
    const ew_rows *as_covariate = all_rows(plain, "");
    for (int k = 0; k < 2 * EW_COUNT(flags); k++) {
        const char *path = save_one(names[k % 2], coded("u", flags[k / 2][0], flags[k / 2][1]));
        assert_same_rows(load_data("csv", bundle_of(path), 1)->train->rows, expected);
        assert_read_again(path, expected);
        assert_read_again(path, as_covariate);
    }
    const char *all_no = save_one(names[0], coded("u", "1", "1=No|2=Yes"));
    cr_assert_eq(encode(all_no, expected, EW_READ_TREATMENTS).rows.treatments[1], 0);
    const char *gaps = save_one(names[0], coded("u", "1|2|7|9", "1=Yes|2=No|7=Refused|9=Unknown"));
    cr_assert_eq(load_data("csv", bundle_of(gaps), 1)->train->rows->count, ROWS / 2);
}

Test(labels, that_do_not_tell_yes_from_no_leave_a_bundle_refused) {
    static const char *const sets[] = {NULL, "1=Red|2=Blue"};
    for (int k = 0; k < EW_COUNT(sets); k++)
        assert_contains(
            refusal("csv", bundle_of(save_one(names[0], coded("u", "1|2", sets[k]))), 1),
            "Codes of 1 and 2 do not show which is yes; recode them");
    const char *path = save_one(names[0], coded("u", "0|1|2", "0=Maybe|1=Yes|2=No"));
    assert_contains(refusal("csv", bundle_of(path), 1), "holds '0', whose label is neither");
}

Test(labels, name_an_instrument_and_a_placebo) {
    const char *path = save(names[0], coded("offer", "1|1|2", "1=Yes|2=No"),
                            coded("earlier", "1|2|9|2", "1=Yes|2=No|9=Don't know"));
    const ew_split *split = load_csv(path, ", roles: {instrument: offer, placebo: earlier}")->train;
    for (int k = 0; k < 2; k++) {
        cr_assert_eq(split->columns[k]->level_count, 2);
        cr_assert_str_eq(split->columns[k]->levels[1], "Yes");
    }
}

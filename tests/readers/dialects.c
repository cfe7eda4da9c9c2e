/* A property: however a table is saved, it is read as the values that went into it. */
#include <elsewise/sdk/random.h>
#include <iconv.h>
#include <stdlib.h>

#include "samples.h"
#include "table/encoding.h"

enum { FEWEST_ROWS = 20 /* which give each town a feature */, MOST_ROWS = 6000 };

static const char *const towns[] = {"a \"b\" c", "Gen\u00E8ve", "one, two; three", "two\nlines"};

typedef struct {
    int arm, town;
    double outcome, income;
} person;

typedef struct {
    ew_random *random;
    FILE *file;
    const char *line_end, *encoding, *missing;
    char delimiter;
    int decimal_comma, quote_all, pad, title, blank_rows, index, trailing, capitals, mark, gzip;
} dialect;

static int one_in(ew_random *random, int64_t odds) {
    return ew_random_below(random, odds) == 0;
}

static dialect draw_dialect(ew_random *random) {
    static const char *const ends[] = {"\n", "\r\n", "\r"}, *const gaps[] = {"NA", "NaN", ".", ""};
    static const char *const encodings[] = {"UTF-8", "WINDOWS-1252", "UTF-16LE", "UTF-16BE"};
    dialect saved = {.random = random};
    saved.delimiter = ",;\t| "[ew_random_below(random, 5)];
    saved.line_end = ends[ew_random_below(random, 3)];
    saved.encoding = encodings[ew_random_below(random, 4)];
    saved.missing = gaps[ew_random_below(random, 4)];
    int *const switches[] = {
        &saved.decimal_comma, &saved.quote_all, &saved.pad,      &saved.title, &saved.blank_rows,
        &saved.index,         &saved.trailing,  &saved.capitals, &saved.mark,  &saved.gzip};
    for (int64_t k = 0; k < EW_COUNT(switches); k++)
        *switches[k] = one_in(random, 3);
    saved.mark &= saved.encoding[0] == 'U';
    return saved;
}

static void put_field(const dialect *saved, const char *field, int last) {
    const int quoted = saved->quote_all || strpbrk(field, "\"\n") ||
                       strchr(field, saved->delimiter) || (!*field && saved->delimiter == ' ');
    const char *padding = saved->pad && one_in(saved->random, 2) ? "  " : "";
    fprintf(saved->file, "%s%s", padding, quoted ? "\"" : "");
    for (; *field; field++) {
        if (*field == '\n')
            fputs(saved->line_end, saved->file);
        else
            fprintf(saved->file, *field == '"' ? "%c\"" : "%c", *field);
    }
    fprintf(saved->file, "%s%s", quoted ? "\"" : "", padding);
    if (!last || saved->trailing)
        fputc(saved->delimiter, saved->file);
    if (last)
        fputs(saved->line_end, saved->file);
}

static void put_number(const dialect *saved, double value, int last) {
    char field[32];
    snprintf(field, sizeof field, "%.17g", value);
    char *point = strchr(field, '.');
    if (point && saved->decimal_comma)
        *point = ',';
    put_field(saved, value == -1 ? saved->missing : field, last);
}

static void put_table(const dialect *saved, const person *people, int count) {
    fputs(saved->mark ? "\uFEFF" : "", saved->file);
    if (saved->title)
        fprintf(saved->file, "The effect of t on y, by town%s%s", saved->line_end, saved->line_end);
    if (saved->index)
        put_field(saved, "", 0);
    put_field(saved, saved->capitals ? "R\u00C9GION" : "r\u00E9gion", 0);
    put_field(saved, saved->capitals ? "T" : "t", 0);
    put_field(saved, "net income", 0);
    put_field(saved, saved->capitals ? " Y " : "y", 1);
    for (int i = 0; i < count; i++) {
        if (saved->blank_rows && one_in(saved->random, 9))
            fprintf(saved->file, "%c%c%s%s", saved->delimiter, saved->delimiter, saved->line_end,
                    saved->line_end);
        if (saved->index)
            put_number(saved, i, 0);
        put_field(saved, towns[people[i].town], 0);
        put_number(saved, people[i].arm, 0);
        put_number(saved, people[i].income, 0);
        put_number(saved, people[i].outcome, 1);
    }
}

static const char *save(dialect *saved, const person *people, int count) {
    char *utf8;
    size_t size;
    saved->file = open_memstream(&utf8, &size);
    put_table(saved, people, count);
    cr_assert_eq(fclose(saved->file), 0);

    size_t room = 2 * size;
    char *encoded = EW_NEW(test_host(), char, (int64_t)room), *in = utf8, *out = encoded;
    iconv_t encoder = iconv_open(saved->encoding, "UTF-8");
    cr_assert_eq(iconv(encoder, &in, &size, &out, &room), 0);
    iconv_close(encoder);
    free(utf8);
    return (saved->gzip ? write_gzip : write_bytes)("saved.csv", encoded, out - encoded);
}

/* An income of -1 is missing. */
static void draw_people(ew_random *random, person *people, int count) {
    for (int i = 0; i < count; i++) {
        people[i] =
            (person){i % 2, i < FEWEST_ROWS ? i % 4 : (int)ew_random_below(random, 4), 0, -1};
        people[i].outcome = ew_random_normal(random);
        if (i == 1 || (i > 1 && !one_in(random, 8)))
            people[i].income = 1000 * ew_random_uniform(random);
    }
}

static void assert_people(const ew_rows *rows, const person *people, int count, int seed) {
    cr_assert_eq(rows->count, count, "seed %d", seed);
    cr_assert_eq(rows->schema->feature_count, 6, "seed %d", seed);
    for (int64_t k = 0; k < 4; k++)
        cr_assert_str_eq(ew_feature_at(rows->schema, k)->level, towns[k], "seed %d", seed);
    for (int64_t i = 0; i < count; i++) {
        const float *features = rows->covariates + 6 * i;
        const person *who = &people[i];
        if (rows->treatments[i] != who->arm || rows->outcomes[i] != who->outcome ||
            features[who->town] != 1 ||
            features[0] + features[1] + features[2] + features[3] != 1 ||
            features[5] != (who->income == -1) ||
            (!features[5] && features[4] != (float)who->income))
            cr_assert_fail("seed %d: row %ld is misread", seed, i + 1);
    }
}

Test(dialects, all_give_the_values_that_were_saved) {
    person *people = EW_NEW(test_host(), person, MOST_ROWS);
    for (int seed = 0; seed < 300; seed++) {
        ew_random random = ew_random_from(seed);
        const int count = seed % 30 ? FEWEST_ROWS + (int)ew_random_below(&random, 60) : MOST_ROWS;
        draw_people(&random, people, count);
        dialect training = draw_dialect(&random), predicting = draw_dialect(&random);
        const ew_rows *rows = all_rows(save(&training, people, count), "");
        assert_people(rows, people, count, seed);

        const int asked = seed % 2 ? 1 : count;
        ew_encoded again;
        cr_assert_eq(ew_encode_file(test_host(), save(&predicting, people + count - asked, asked),
                                    NULL, rows->schema,
                                    EW_READ_COVARIATES | EW_READ_TREATMENTS | EW_READ_OUTCOMES,
                                    &again),
                     EW_OK, "seed %d: %s", seed, last_error());
        assert_people(&again.rows, people + count - asked, asked, seed);
    }
}

Test(dialects, unusual_layouts) {
    static const char *const files[] = {
        "sep=;\nt;y;x\n0;1;5\n1;2;6\n0;3;7\n1;4;8",
        "\"t\" \"y\" \"x\"\n\"1\" 0 1 5\n\"2\" 1 2 6\n\"3\" 0 3 7\n\"4\" 1 4 8\n",
        "# t y x\n0 1 5\n1 2 6\n0 3 7\n1 4 8\n",
        "# t,y,x\n0,1,5\n1,2,6\n0,3,7\n1,4,8\n",
        "y,,\nt,y,x\n0,1,5\n1,2,6\nt,y,x\n0,3,7\n1,4,8\n\nSource: a survey\n",
        "t,y,x\n0,1,5,\n1,2,6,\n0,3,7,\n1,4,8,\n",
        "t,y,x\nFALSE,1,5\nTrue,2,6\nfalse,3,7\ntrue,4,8\n,Total,all\n",
    };
    const ew_rows *clean =
        all_rows(write_text("clean.csv", "t,y,x\n0,1,5\n1,2,6\n0,3,7\n1,4,8\n"), "");
    for (int64_t k = 0; k < EW_COUNT(files); k++)
        assert_same_rows(all_rows(write_text("other.csv", files[k]), ""), clean);
    assert_same_rows(all_rows(write_text("bare.csv", "0;1;5,0\n1;2;6,0\n0;3;7,0\n1;4;8,0\n"),
                              ", columns: [t, y, x]"),
                     clean);
    assert_contains(all_messages(), "other.csv:9: the text from here on is not a full row");
}

Test(dialects, two_spaces_hold_an_empty_field_only_where_one_is_the_rule) {
    const ew_rows *rows = all_rows(write_text("a.txt", "t x y\n0 2 1\n1  2\n0 4 3\n1 6 4\n"), "");
    cr_assert(rows->covariates[2] == 4 && rows->covariates[3] == 1 && rows->outcomes[1] == 2);
    assert_contains(csv_refusal(write_text("b.txt", "t  x  y\n0  2  1\n1     2\n"), ""),
                    ":3: this row has 2 fields");
}

Test(dialects, thousands_are_told_from_decimals) {
    const char *german = "t;y;x\n0;1,5;1.234\n1;2;12.000\n0;3;850\n1;4;1\n";
    cr_assert_eq(all_rows(write_text("a.csv", german), "")->covariates[0], 1234);
    assert_contains(all_messages(), "a.csv:2: in column 'x', a point is read as setting thousands");
    cr_assert_eq(all_rows(file_with_x("\"1,234\"|\"2,5\"|\"3,000\"", 6, ""), "")->covariates[0],
                 1.234F);
    cr_assert_eq(all_rows(file_with_x("\"1,234\"|2.5|\"3,000\"", 6, ""), "")->covariates[2], 3000);

    const char *doubtful = write_text("b.csv", "t,y,x\n0,1,7\n1,2,\"1,234\"\n0,3,8\n1,4,9\n");
    assert_contains(csv_refusal(doubtful, ""),
                    "b.csv:3: column 3, 'x', holds '1,234', and no other");
    cr_assert_eq(all_rows(doubtful, ", decimal: point")->covariates[1], 1234);
    cr_assert_eq(all_rows(doubtful, ", decimal: comma")->covariates[1], 1.234F);
    assert_contains(csv_refusal(file_with_x("1.5|\"2,5\"", 12, ""), ""), "other decimal mark");
}

Test(dialects, damage_is_refused_at_its_line) {
    static const char *const cases[][2] = {
        {"1,2,3,4\n", ":14: this row has 4 fields, but the header has 3"},
        {"1,2,3,\n0,1,2\n", ":14: this row has 4 fields"},
        {"\n\n1,2\n", ":16: this row has 2 fields, but the header has 3, so column 3, 'x'"},
        {"oops\n1,2,3\n", ":14: this row has 1 field,"},
        {"1,2,\"3\n0,1,2\n", ":14: column 3 opens a quote that never closes"},
        {"1,2,\"3\n0,1,2\n0,1,2\"\n", ":14: column 3 opens a quote that takes in the rows below"},
    };
    for (int64_t k = 0; k < EW_COUNT(cases); k++)
        assert_contains(csv_refusal(file_with_x("1|2|3", 12, cases[k][0]), ""), cases[k][1]);
    assert_contains(csv_refusal(write_bytes("z.csv", "t,y\n0,\0001\n", 9), ""),
                    ":2: this line holds a zero");
    assert_contains(csv_refusal(write_text("b.xlsx", "PK\3\4abc"), ""), "save it as CSV");
    assert_contains(csv_refusal(write_text("e.csv", "\n"), ""), "is empty");
    assert_contains(csv_refusal(write_text("h.csv", "t,y\n"), ""), "no rows");

    size_t size;
    const char *whole = read_file(file_with_x("1|2|3", 500, ""), &size);
    const char *zipped = read_file(write_gzip("whole.gz", whole, size), &size);
    assert_contains(csv_refusal(write_bytes("cut.gz", zipped, size - 9), ""), "cut short");
}

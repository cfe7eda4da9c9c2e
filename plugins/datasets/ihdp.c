/* The Infant Health and Development Program: real covariates of 747 infants, with the outcomes that
 * Hill (2011) simulated. The npz pair carries the replications and splits of Shalit, Johansson and
 * Sontag (2017); the CSVs of Louizos et al. (2017) are split here.
 *
 * The covariate shift is that of Jesson et al. (2020): only married mothers train, every test row
 * stays, and marital status is hidden. */
#include <unistd.h>

#include "arrays/npy.h"
#include "folder.h"
#include "groups.h"
#include "table/holdout.h"
#include <elsewise/sdk/builder.h>
#include <elsewise/sdk/memory.h>

typedef struct {
    const char *path;
    int32_t shift;
} settings;

static const ew_option options[] = {
    {"path", EW_PATH(settings, path), .required = 1,
     .help = "The folder with the npz pair, or else with ihdp_npci_1.csv and so on"},
    {"shift", EW_SWITCH(settings, shift), .fallback = "false",
     .help = "Train on married mothers only, and hide marital status"},
};

enum { COVARIATES = 25, CONTINUOUS = 6, MARRIED = 8, FIRST_BORN = 13 };

static const double csv_test_fraction = 0.1;
static const char *const group_names[] = {"unmarried", "married"};

typedef struct {
    double treatment, outcome, truth[2], covariates[COVARIATES];
} unit;

typedef struct {
    int64_t count;
    unit *units;
    int64_t *numbers; /* in the source, from 1 */
} part;

static ew_status part_new(const ew_host *host, int64_t room, part *made) {
    *made = (part){0, EW_NEW(host, unit, room), EW_NEW(host, int64_t, room)};
    return made->units && made->numbers ? EW_OK : EW_FAILED;
}

static ew_status add_unit(const ew_host *host, const char *path, const unit *next, int64_t number,
                          part *to) {
    int sound = (next->treatment == 0 || next->treatment == 1) && fabs(next->outcome) < 1e30 &&
                fabs(next->truth[0]) < 1e30 && fabs(next->truth[1]) < 1e30;
    for (int j = 0; j < COVARIATES; j++)
        sound &= fabs(next->covariates[j]) < 1e30;
    if (!sound)
        return EW_REFUSE(host,
                         "%s: unit %ld has a value that is not finite, or a treatment that is not "
                         "0 or 1; download the file again",
                         path, number);
    to->units[to->count] = *next;
    to->numbers[to->count++] = number;
    return EW_OK;
}

enum { X, T, YF, MU0, MU1, ARRAYS };

static ew_status check_shapes(const ew_host *host, const char *path, const ew_array *arrays,
                              int64_t replicate) {
    const ew_array *x = &arrays[X];
    int sound = x->axes == 3 && x->count > 0 && x->shape[1] == COVARIATES;
    for (int k = T; k < ARRAYS; k++)
        sound &= arrays[k].axes == 2 && arrays[k].shape[0] == x->shape[0] &&
                 arrays[k].shape[1] == x->shape[2];
    if (!sound)
        return EW_REFUSE(host,
                         "%s is not laid out as IHDP: x must be units x 25 x replications, and t, "
                         "yf, mu0 and mu1 units x replications",
                         path);
    if (replicate > x->shape[2])
        return EW_REFUSE(host, "%s holds %ld replications, so no replicate %ld; lower `replicates`",
                         path, x->shape[2], replicate);
    return EW_OK;
}

static ew_status read_npz(const ew_host *host, const char *path, int64_t replicate,
                          int64_t units_before, part *read) {
    static const char *const names[ARRAYS] = {"x", "t", "yf", "mu0", "mu1"};
    ew_array arrays[ARRAYS];
    EW_TRY(ew_npz_read(host, path, names, ARRAYS, arrays));
    EW_TRY(check_shapes(host, path, arrays, replicate));
    const ew_array *x = &arrays[X];
    EW_TRY(part_new(host, x->shape[0], read));
    for (int64_t i = 0; i < x->shape[0]; i++) {
        double of[ARRAYS];
        for (int k = T; k < ARRAYS; k++)
            of[k] = ew_array_value(&arrays[k], i * arrays[k].strides[0] +
                                                   (replicate - 1) * arrays[k].strides[1]);
        unit next = {of[T], of[YF], .truth = {of[MU0], of[MU1]}};
        for (int j = 0; j < COVARIATES; j++)
            next.covariates[j] = ew_array_value(x, i * x->strides[0] + j * x->strides[1] +
                                                       (replicate - 1) * x->strides[2]);
        EW_TRY(add_unit(host, path, &next, units_before + i + 1, read));
    }
    return EW_OK;
}

static ew_status read_npz_pair(const ew_host *host, const char *train_path, int64_t replicate,
                               part *train, part *test) {
    const int stem = (int)(strlen(train_path) - strlen("train.npz"));
    const char *test_path = ew_format(host, "%.*stest.npz", stem, train_path);
    EW_TRY(test_path ? read_npz(host, train_path, replicate, 0, train) : EW_FAILED);
    return read_npz(host, test_path, replicate, train->count, test);
}

static ew_status find_csv(const ew_host *host, const char *folder, int64_t replicate,
                          const char **path) {
    ew_texts files;
    EW_TRY(ew_list_files(host, folder, "ihdp_npci_*.csv", &files));
    const char *home = files.count > 0 ? folder : ew_format(host, "%s/csv", folder);
    EW_TRY(home ? ew_list_files(host, home, "ihdp_npci_*.csv", &files) : EW_FAILED);
    if (files.count == 0)
        return EW_REFUSE(host,
                         "%s holds neither ihdp_npci_1-100.train.npz nor ihdp_npci_1.csv; set "
                         "`path` to the IHDP folder (see docs/datasets.md)",
                         folder);
    *path = ew_format(host, "%s/ihdp_npci_%ld.csv", home, replicate);
    if (*path && access(*path, F_OK) != 0)
        return EW_REFUSE(host,
                         "%s holds %ld replications, but no replicate %ld; lower `replicates`",
                         home, files.count, replicate);
    return *path ? EW_OK : EW_FAILED;
}

static ew_status read_csv_units(const ew_host *host, const char *path, part *all) {
    static const char *const names[] = {"t",   "yf",  "ycf", "mu0", "mu1", "x1",  "x2",  "x3",
                                        "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10", "x11",
                                        "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19",
                                        "x20", "x21", "x22", "x23", "x24", "x25", NULL};
    enum { COLUMNS = 5 + COVARIATES };
    ew_table *table;
    EW_TRY(ew_table_read(host, &(ew_table_request){path, .names = {COLUMNS, names}}, &table));
    EW_TRY(part_new(host, table->row_count, all));
    for (int64_t i = 0; i < table->row_count; i++) {
        double row[COLUMNS];
        for (int j = 0; j < COLUMNS; j++)
            EW_TRY(ew_require_number(host, &table->columns[j], i, &row[j]));
        unit next = {row[0], row[1], .truth = {row[3], row[4]}};
        memcpy(next.covariates, row + 5, sizeof next.covariates);
        EW_TRY(add_unit(host, path, &next, i + 1, all));
    }
    return EW_OK;
}

static ew_status read_csv(const ew_host *host, const char *folder, const ew_replicate *replicate,
                          const ew_schema *schema, part *train, part *test) {
    const char *path;
    part all;
    EW_TRY(find_csv(host, folder, replicate->number, &path));
    EW_TRY(read_csv_units(host, path, &all));
    EW_TRY(part_new(host, all.count, train));
    EW_TRY(part_new(host, all.count, test));
    int32_t *arms = EW_NEW(host, int32_t, all.count);
    if (!arms)
        return EW_FAILED;
    for (int64_t i = 0; i < all.count; i++)
        arms[i] = (int32_t)all.units[i].treatment;
    const ew_rows rows = {sizeof rows, .schema = schema, .count = all.count, .treatments = arms};
    uint8_t *training;
    EW_TRY(ew_hold_out(host, &rows, NULL, csv_test_fraction, replicate->seed, &training));
    for (int64_t i = 0; i < all.count; i++)
        EW_TRY(add_unit(host, path, &all.units[i], i + 1, training[i] ? train : test));
    return EW_OK;
}

static void keep_married(part *train) {
    int64_t kept = 0;
    for (int64_t i = 0; i < train->count; i++) {
        train->units[kept] = train->units[i];
        train->numbers[kept] = train->numbers[i];
        kept += train->units[i].covariates[MARRIED] == 1;
    }
    train->count = kept;
}

/* The files code `first` as 1 or 2, unlike the other flags. */
static void recode_first_born(part *train, part *test) {
    int coded_from_one = 0;
    for (int64_t i = 0; i < train->count; i++)
        coded_from_one |= train->units[i].covariates[FIRST_BORN] == 2;
    for (int64_t i = 0; i < train->count + test->count; i++) {
        unit *next = i < train->count ? &train->units[i] : &test->units[i - train->count];
        next->covariates[FIRST_BORN] -= coded_from_one;
    }
}

static ew_status make_split(const ew_host *host, const ew_schema *schema, const part *from,
                            const ew_split **split) {
    const int hides_marriage = schema->feature_count < COVARIATES;
    ew_split_builder builder;
    int32_t *groups = EW_NEW(host, int32_t, from->count);
    EW_TRY(groups ? ew_split_new(host, schema, from->count, 1, &builder) : EW_FAILED);
    float *feature = builder.covariates;
    for (int64_t i = 0; i < from->count; i++) {
        const unit *next = &from->units[i];
        for (int j = 0; j < COVARIATES; j++)
            if (j != MARRIED || !hides_marriage)
                *feature++ = (float)next->covariates[j];
        builder.treatments[i] = (int32_t)next->treatment;
        builder.outcomes[i] = next->outcome;
        memcpy(builder.truth + 2 * i, next->truth, sizeof next->truth);
        groups[i] = next->covariates[MARRIED] == 1;
    }
    builder.split->groups = groups;
    builder.split->row_numbers = from->numbers;
    *split = builder.split;
    return EW_OK;
}

static ew_status make_schema(const ew_host *host, int shift, ew_schema **schema) {
    ew_feature *features;
    EW_TRY(ew_schema_new(host, COVARIATES, EW_TREATMENT_ARMS, 2, schema, &features));
    for (int j = CONTINUOUS; j < COVARIATES; j++)
        features[j].kind = EW_FEATURE_FLAG;
    if (shift)
        memmove(features + MARRIED, features + MARRIED + 1,
                (--(*schema)->feature_count - MARRIED) * sizeof *features);
    return EW_OK;
}

static ew_status load(const ew_host *host, const void *given, const ew_replicate *replicate,
                      const ew_data **data) {
    const settings *set = given;
    ew_schema *schema;
    ew_texts archives;
    part train, test;
    EW_TRY(make_schema(host, set->shift, &schema));
    EW_TRY(ew_list_files(host, set->path, "*.train.npz", &archives));
    if (archives.count > 1)
        ew_log(host, EW_LOG_NOTE, "of the npz pairs in %s, the last is read: %s", set->path,
               archives.items[archives.count - 1]);
    EW_TRY(archives.count > 0 ? read_npz_pair(host, archives.items[archives.count - 1],
                                              replicate->number, &train, &test)
                              : read_csv(host, set->path, replicate, schema, &train, &test));
    recode_first_born(&train, &test);
    if (set->shift)
        keep_married(&train);
    if (train.count == 0 || test.count == 0)
        return EW_REFUSE(host, "%s has too few units to split; download it again", set->path);

    const ew_split *training, *testing;
    EW_TRY(make_split(host, schema, &train, &training));
    EW_TRY(make_split(host, schema, &test, &testing));
    *data = grouped_data(host, training, testing, group_names, EW_COUNT(group_names));
    return *data ? EW_OK : EW_FAILED;
}

static const ew_dataset dataset = {.size = sizeof dataset, .load = load};

EW_PLUGIN(.kind = EW_KIND_DATASET, .name = "ihdp",
          .summary = "The IHDP benchmark: 747 infants with simulated outcomes", .vtable = &dataset,
          EW_OPTIONS(settings, options))

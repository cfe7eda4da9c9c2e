/* The 2016 Atlantic Causal Inference Conference competition (Dorie, Hill, Shalit, Scott and Cervone
 * 2019): 58 real covariates of 4,802 births, with treatments and outcomes simulated under 77
 * settings. Replicate n is setting n. */
#include "folder.h"
#include "table/features.h"
#include "table/holdout.h"
#include "table/observations.h"
#include <elsewise/sdk/builder.h>
#include <elsewise/sdk/memory.h>

typedef struct {
    const char *path;
    int64_t simulation;
    double test_fraction;
} settings;

static const ew_option options[] = {
    {"path", EW_PATH(settings, path), .required = 1,
     .help = "The folder data_cf_all, or the one that holds it"},
    {"simulation", EW_INTEGER(settings, simulation), .fallback = "1", .low = 1, .high = 100,
     .help = "Which of each setting's files to read, in the order of their numbers"},
    {"test_fraction", EW_REAL(settings, test_fraction), .fallback = "0.3", .low = 0, .high = 0.95,
     .help = "The share of each arm that is held out"},
};

static ew_status find_files(const ew_host *host, const settings *set, int64_t setting,
                            const char **covariates, const char **simulation) {
    ew_texts found;
    EW_TRY(ew_list_files(host, set->path, "data_cf_all", &found));
    const char *folder = found.count > 0 ? found.items[0] : set->path;
    EW_TRY(ew_list_files(host, folder, "x.csv", &found));
    if (found.count == 0)
        return EW_REFUSE(host,
                         "%s holds no x.csv; set `path` to the ACIC 2016 folder (see "
                         "docs/datasets.md)",
                         folder);
    *covariates = found.items[0];
    folder = ew_format(host, "%s/%ld", folder, setting);
    EW_TRY(folder ? ew_list_files(host, folder, "*.csv", &found) : EW_FAILED);
    if (found.count == 0)
        return EW_REFUSE(host,
                         "%s holds no simulation, so there is no replicate %ld; set `replicates` "
                         "to settings that you have, from 1 to 77",
                         folder, setting);
    if (set->simulation > found.count)
        return EW_REFUSE(host, "`simulation` is %ld, but %s holds only %ld; lower it",
                         set->simulation, folder, found.count);
    *simulation = found.items[set->simulation - 1];
    return EW_OK;
}

/* The file has both potential outcomes, of which a model gets only the factual one. */
static ew_status read_simulation(const ew_host *host, const char *path, ew_table_data *to) {
    static const char *const names[] = {"y0", "y1", "mu0", "mu1", NULL};
    ew_table *table;
    ew_column *columns[4];
    EW_TRY(ew_table_read(host, &(ew_table_request){path, .needed = {4, names}}, &table));
    for (int k = 0; k < 4; k++)
        EW_TRY(ew_table_column(host, table, names[k], "of the simulation", &columns[k]));
    if (table->row_count != to->rows.count)
        return EW_REFUSE(host, "%s has %ld rows, but %s has %ld; download them again", path,
                         table->row_count, to->table->path, to->rows.count);
    EW_TRY(ew_read_treatments(host, table, to->rows.schema, NULL, NULL, &to->rows.treatments));
    double *outcomes = EW_NEW(host, double, table->row_count);
    double *truth = EW_NEW(host, double, 2 * table->row_count);
    if (!outcomes || !truth)
        return EW_FAILED;
    for (int64_t i = 0; i < table->row_count; i++) {
        EW_TRY(ew_require_number(host, columns[to->rows.treatments[i]], i, &outcomes[i]));
        EW_TRY(ew_require_number(host, columns[2], i, &truth[2 * i]));
        EW_TRY(ew_require_number(host, columns[3], i, &truth[2 * i + 1]));
    }
    to->rows.outcomes = outcomes;
    to->truth = truth;
    return EW_OK;
}

/* The covariates are fixed and published, so every setting and split shares one encoding. */
static ew_status fit_features(const ew_host *host, const ew_table *table, const uint8_t *all,
                              ew_schema *schema) {
    ew_covariate *covariates = EW_NEW(host, ew_covariate, table->column_count);
    if (!covariates)
        return EW_FAILED;
    int64_t count = 0;
    for (int64_t j = 0; j < table->column_count; j++)
        if (*table->names[j])
            EW_TRY(ew_inspect_covariate(host, &table->columns[j], all, &covariates[count++]));
    return ew_fit_features(host, covariates, count, all, 1, schema);
}

static ew_status load(const ew_host *host, const void *given, const ew_replicate *replicate,
                      const ew_data **data) {
    const settings *set = given;
    const char *covariates, *simulation;
    ew_table *table;
    EW_TRY(find_files(host, set, replicate->number, &covariates, &simulation));
    EW_TRY(ew_table_read(host, &(ew_table_request){.path = covariates}, &table));

    ew_schema *schema;
    ew_feature *none;
    uint8_t *all = EW_NEW(host, uint8_t, table->row_count), *training;
    EW_TRY(all ? ew_schema_new(host, 0, EW_TREATMENT_ARMS, 2, &schema, &none) : EW_FAILED);
    memset(all, 1, table->row_count);
    schema->treatment_column = "z";
    EW_TRY(fit_features(host, table, all, schema));

    ew_table_data from = {
        table, {sizeof(ew_rows), .schema = schema, .count = table->row_count}, .usable = all};
    EW_TRY(read_simulation(host, simulation, &from));
    EW_TRY(ew_hold_out(host, &from.rows, NULL, set->test_fraction, replicate->seed, &training));
    from.training = training;
    ew_data *made;
    EW_TRY(ew_data_from_table(host, &from, &made));
    *data = made;
    return EW_OK;
}

static const ew_dataset dataset = {.size = sizeof dataset, .load = load};

EW_PLUGIN(.kind = EW_KIND_DATASET, .name = "acic2016",
          .summary = "The ACIC 2016 competition: 4,802 births under 77 simulated settings",
          .vtable = &dataset, EW_OPTIONS(settings, options))

/* A table, read for training and then as rows to predict. Its first byte picks the options. */
#include "fuzz.h"
#include "host/data.h"
#include "table/encoding.h"

static const char *const options[] = {
    "treatment: t",
    "treatment: t, test_fraction: 0",
    "treatment: t, control: b, positive: won, categorical: x",
    "treatment: [t, u], test_fraction: 0, decimal: comma, encoding: gb18030",
    "treatment: t, truth: [mu0, mu1], exclude: x, test_fraction: 0",
    "treatment: t, columns: [t, y, x], covariates: x, test_fraction: 0",
    "treatment: t, missing: [-999, lost], dates: month_first, exclude: x, unconfirmed: x",
    "treatment: t, weights: w, cluster: [site, t], propensity: p, roles: {instrument: u}",
};

ew_status fuzz(const ew_host *host, const char *bytes, int64_t size) {
    if (size == 0)
        return EW_OK;
    const char *path = as_file(host, bytes + 1, size - 1);
    const char *yaml = ew_format(host, "{use: csv, with: {path: %s, outcome: y, %s}}", path,
                                 options[(uint8_t)bytes[0] % EW_COUNT(options)]);
    const ew_component *dataset;
    const ew_data *data;
    ew_encoded encoded;
    if (component_parse(host, yaml, EW_KIND_DATASET, &dataset) != EW_OK)
        return EW_FAILED;
    EW_TRY(data_load(host, dataset, 1, 1, &data));
    return ew_encode_file(host, path, NULL, data->train->rows->schema,
                          EW_READ_COVARIATES | EW_READ_TREATMENTS | EW_READ_OUTCOMES, &encoded);
}

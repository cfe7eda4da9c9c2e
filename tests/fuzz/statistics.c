/* A Stata, SPSS or SAS file, read for training and then as rows to predict. Its first byte picks
 * the options, and the format, which the reader knows by its name. */
#include <stdlib.h>
#include <unistd.h>

#include "fuzz.h"
#include "host/data.h"
#include "table/encoding.h"

static const char *const names[] = {"input.dta", "input.sav", "input.sas7bdat", "input.xpt"};
static const char *const options[] = {
    "treatment: t",
    "treatment: [t, u], test_fraction: 0",
    "treatment: t, control: 1, missing: [-9.9], encoding: windows-1250",
    "treatment: t, roles: {instrument: u, placebo: x}, test_fraction: 0",
};

ew_status fuzz(const ew_host *host, const char *bytes, int64_t size) {
    if (size == 0)
        return EW_OK;
    const char *name = names[(uint8_t)bytes[0] % EW_COUNT(names)];
    unlink(name);
    if (symlink(as_file(host, bytes + 1, size - 1), name) != 0)
        abort();
    const char *yaml = ew_format(host, "{use: csv, with: {path: %s, outcome: y, %s}}", name,
                                 options[(uint8_t)bytes[0] / EW_COUNT(names) % EW_COUNT(options)]);
    const ew_component *dataset;
    const ew_data *data;
    if (component_parse(host, yaml, EW_KIND_DATASET, &dataset) != EW_OK)
        return EW_FAILED;
    EW_TRY(data_load(host, dataset, 1, 1, &data));
    ew_encoded encoded;
    return ew_encode_file(host, name, NULL, data->train->rows->schema,
                          EW_READ_COVARIATES | EW_READ_TREATMENTS | EW_READ_OUTCOMES, &encoded);
}

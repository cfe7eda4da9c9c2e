/* A Stata, SPSS or SAS file. Its first byte picks the format, which the reader knows by its name.
 */
#include <stdlib.h>
#include <unistd.h>

#include "fuzz.h"
#include "host/data.h"

static const char *const names[] = {"input.dta", "input.sav", "input.sas7bdat", "input.xpt"};

ew_status fuzz(const ew_host *host, const char *bytes, int64_t size) {
    if (size == 0)
        return EW_OK;
    const char *name = names[(uint8_t)bytes[0] % EW_COUNT(names)];
    unlink(name);
    if (symlink(as_file(host, bytes + 1, size - 1), name) != 0)
        abort();
    const char *yaml =
        ew_format(host, "{use: csv, with: {path: %s, treatment: t, outcome: y}}", name);
    const ew_component *dataset;
    const ew_data *data;
    if (component_parse(host, yaml, EW_KIND_DATASET, &dataset) != EW_OK)
        return EW_FAILED;
    return data_load(host, dataset, 1, 1, &data);
}

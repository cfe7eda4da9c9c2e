/* A model file, whose checksum is not enforced: loaded, then asked about a row of zeros. */
#include "base/json.h"
#include "fuzz.h"
#include "run/model_file.h"

#include <string.h>

ew_status fuzz(const ew_host *host, const char *bytes, int64_t size) {
    tensor_file *file;
    predictor fitted;
    EW_TRY(tensors_parse(host, "input", bytes, size, &file));
    if (strchr(json_print(host, tensors_description(file), JSON_COMPACT), '/'))
        return EW_OK; /* a path could open a library outside the fuzzer's folder */
    EW_TRY(predictor_load(host, file, &fitted));

    const ew_rows row = {sizeof row, .schema = fitted.schema, .count = 1,
                         .covariates = NEW(host, float, fitted.schema->feature_count)};
    const int32_t *bundle = NEW(host, int32_t, fitted.schema->treatment_count);
    ew_summary answers;

    /* Damaged weights may fairly give an answer that is not finite, which fails. */
    (void)predictor_estimate(host, &fitted, &row, bundle, false, &answers);
    return EW_OK;
}

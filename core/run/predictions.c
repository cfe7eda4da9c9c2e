#include "run/predictions.h"

#include "base/csv.h"
#include "base/scope.h"
#include "run/data.h"

#include <math.h>
#include <string.h>

static const char empty_bundle[] = "none";

void predictions_header(FILE *file) {
    fputs("row,treatment,mu_control,mu,effect,effect_low,effect_high,recommendation,reason\n",
          file);
}

/* "t1+t4+t5" */
static char *bundle_name(const ew_host *host, const ew_schema *schema, const int32_t *flags) {
    size_t length = sizeof empty_bundle;
    for (int64_t k = 0; k < schema->treatment_count; k++)
        length += flags[k] ? strlen(schema->treatment_names[k]) + 1 : 0;
    char *name = NEW(host, char, (int64_t)length), *end = name;
    memcpy(name, empty_bundle, sizeof empty_bundle);
    for (int64_t k = 0; k < schema->treatment_count; k++)
        if (flags[k])
            end = stpcpy(stpcpy(end, end == name ? "" : "+"), schema->treatment_names[k]);
    return name;
}

static const char *name_of(const ew_schema *schema, const char *bundle, int64_t asked) {
    if (!bundle)
        return schema->treatment_names[asked];
    return asked == 0 ? empty_bundle : bundle;
}

void predictions_row(const ew_host *host, FILE *file, const ew_schema *schema,
                     const estimates *from, int64_t row, int64_t number, const char *reason) {
    const char *bundle =
        is_bundle(schema) ? bundle_name(host, schema, from->bundles + row * schema->treatment_count)
                          : NULL;
    const double *mean = from->mean + row * from->asked;
    const char *best = name_of(schema, bundle, best_treatment(schema, mean, from->asked));
    for (int64_t a = 1; a < from->asked; a++) {
        const int64_t effect = row * (from->asked - 1) + a - 1;
        fprintf(file, "%ld,", (long)number);
        csv_text(file, name_of(schema, bundle, a), ',');
        csv_number(file, mean[0], ',');
        csv_number(file, mean[a], ',');
        csv_number(file, mean[a] - mean[0], ',');
        csv_number(file, from->low ? from->low[effect] : NAN, ',');
        csv_number(file, from->low ? from->high[effect] : NAN, ',');
        csv_text(file, reason ? "withheld" : best, ',');
        csv_text(file, reason ? reason : "", '\n');
    }
    host->release(host, bundle);
}

#include "run/predictions.h"

#include "base/scope.h"
#include "run/data.h"
#include "study/csv.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char empty_bundle[] = "none";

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

static void write_row(const ew_host *host, FILE *file, const ew_schema *schema,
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

enum { PAGE_ROWS = 1024, PAGES_AT_ONCE = 16 };

typedef struct {
    const ew_schema *schema;
    prediction_finder *find;
    const void *context;
    int64_t first, count;
    char *texts[PAGES_AT_ONCE];
    size_t sizes[PAGES_AT_ONCE];
} pages;

static ew_status print_page(const ew_host *host, void *context, int64_t page) {
    pages *batch = context;
    FILE *stream = open_memstream(&batch->texts[page], &batch->sizes[page]);
    if (!stream)
        return EW_FAIL(host, "out of memory");
    const int64_t first = batch->first + page * PAGE_ROWS;
    for (int64_t i = first; i < first + PAGE_ROWS && i < batch->count; i++) {
        const prediction found = batch->find(batch->context, i);
        write_row(host, stream, batch->schema, found.from, found.row, found.number, found.reason);
    }
    const bool failed = ferror(stream);
    return fclose(stream) != 0 || failed ? EW_FAIL(host, "out of memory") : EW_OK;
}

ew_status predictions_write(const ew_host *host, FILE *file, const ew_schema *schema, int64_t count,
                            prediction_finder *find, const void *context) {
    fputs("row,treatment,mu_control,mu,effect,effect_low,effect_high,recommendation,reason\n",
          file);
    for (int64_t first = 0; first < count && !ferror(file);
         first += (int64_t)PAGES_AT_ONCE * PAGE_ROWS) {
        pages batch = {
            .schema = schema, .find = find, .context = context, .first = first, .count = count};
        const int64_t left = (count - first + PAGE_ROWS - 1) / PAGE_ROWS;
        const int64_t used = left < PAGES_AT_ONCE ? left : PAGES_AT_ONCE;
        const ew_status status = host->parallel(host, used, print_page, &batch);
        for (int64_t page = 0; page < used; page++) {
            if (status == EW_OK)
                fwrite(batch.texts[page], 1, batch.sizes[page], file);
            free(batch.texts[page]);
        }
        EW_TRY(status);
    }
    return EW_OK;
}

#include "store/parts.h"

#include "base/files.h"
#include "base/json.h"
#include "base/scope.h"
#include "store/tensors.h"

#include <string.h>

/* `inner` may be NULL. */
static const json_t *member(const json_t *object, const char *outer, const char *inner) {
    const json_t *found = json_object_get(object, outer);
    return inner ? json_object_get(found, inner) : found;
}

/* Releases 1.0 and 1.1 recorded no checksum, so all that both files say of the fit must agree. */
static ew_status compare_accounts(const ew_host *host, const json_t *record, const char *described,
                                  bool *agree) {
    static const struct {
        const char *in_record[2], *in_model[2];
    } facts[] = {{{"options", "model"}, {"model"}},
                 {{"options", "sampler"}, {"sampler"}},
                 {{"options", "level"}, {"level"}},
                 {{"seeds", "draws"}, {"seed"}},
                 {{"data", "training_rows"}, {"training_rows"}},
                 {{"data", "treatment"}, {"schema", "treatment"}},
                 {{"data", "outcome"}, {"schema", "outcome"}},
                 {{"bars"}, {"bars"}}};
    const size_t as_recorded = JSON_ENCODE_ANY | JSON_SORT_KEYS | JSON_REAL_PRECISION(15);
    json_t *model;
    EW_TRY(json_parse(host, described, (int64_t)strlen(described), &model));
    for (int64_t i = 0; *agree && i < EW_COUNT(facts); i++) {
        const json_t *recorded = member(record, facts[i].in_record[0], facts[i].in_record[1]),
                     *saved = member(model, facts[i].in_model[0], facts[i].in_model[1]);
        *agree = !saved || (recorded && strcmp(NEED(json_print(host, recorded, as_recorded)),
                                               NEED(json_print(host, saved, as_recorded))) == 0);
    }
    return EW_OK;
}

static ew_status refuse_mix(const ew_host *host, const char *run, const char *file) {
    return EW_REFUSE(host,
                     "%s: its %s and %s are of different fits; save the fit or run the pipeline "
                     "again",
                     run, RECORD_FILE, file);
}

ew_status check_model_belongs(const ew_host *host, const char *run, const json_t *record) {
    const char *recorded = json_text_at(json_object_get(record, "hashes"), "model");
    const json_t *metadata;
    EW_TRY(tensors_read_metadata(host, NEED(path_join(host, run, MODEL_FILE)), &metadata));
    bool agree = !metadata || !*recorded || !strcmp(recorded, json_text_at(metadata, "checksum"));
    if (metadata && !*recorded)
        EW_TRY(compare_accounts(host, record, json_text_at(metadata, "description"), &agree));
    return agree ? EW_OK : refuse_mix(host, run, MODEL_FILE);
}

ew_status check_parts(const ew_host *host, const manifest *study, const char *run,
                      const json_t *record) {
    if (json_integer_value(member(record, "seeds", "study")) != study->seed ||
        json_number_value(member(record, "options", "level")) != study->level)
        return refuse_mix(host, run, "the folder's " MANIFEST_FILE);
    return check_model_belongs(host, run, record);
}

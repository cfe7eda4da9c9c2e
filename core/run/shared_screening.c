#include "run/shared_screening.h"

#include "store/fields.h"

static const json_field setting_fields[] = {{"option", FIELD(ew_setting, option, AS_TEXT)},
                                            {"value", FIELD(ew_setting, value, AS_NAME)},
                                            {"key", FIELD(ew_setting, key, AS_NAME)},
                                            {0}};

static const json_field interpretation_fields[] = {
    {"premise", FIELD(interpretation, premise, AS_TEXT)},
    {"flags", FIELD(interpretation, flags, AS_NAME)},
    {"settings", ITEMS(interpretation, settings, AS_LIST, setting_fields)},
    {0}};

static const json_field suspicion_fields[] = {
    {"check", FIELD(suspicion, check, AS_TEXT)},
    {"column", FIELD(suspicion, column, AS_TEXT)},
    {"question", FIELD(suspicion, question, AS_TEXT)},
    {"traits", FIELD(suspicion, traits, AS_INTEGER)},
    {"as_given", FIELD(suspicion, as_given, AS_STRUCT), .fields = interpretation_fields},
    {"otherwise", FIELD(suspicion, otherwise, AS_STRUCT), .fields = interpretation_fields},
    {0}};

static const json_field adoption_fields[] = {
    {"column", FIELD(named_text, name, AS_TEXT)}, {"why", FIELD(named_text, text, AS_TEXT)}, {0}};

static const json_field screening_fields[] = {
    {"settings", ITEMS(screening, settings, AS_LIST, setting_fields)},
    {"adopted", ITEMS(screening, adopted, AS_LIST, adoption_fields)},
    {"suspicions", ITEMS(screening, suspicions, AS_LIST, suspicion_fields)},
    {0}};

static ew_status make_screening(const ew_host *host, const void *context, tensor_file *file) {
    const run_job *job = context;
    screening found;
    EW_TRY(screen_dataset(host, job->pipeline, job->dataset, &found));
    return fields_put(host, screening_fields, &found, tensors_description(file));
}

ew_status screen_once(const ew_host *host, const run_job *job, screening *found) {
    const shared_work work = {"screening", .make = make_screening, .context = job};
    const tensor_file *file;
    EW_TRY(once_a_replicate(host, job, &work, &file));
    EW_TRY(fields_from_json(host, screening_fields, tensors_description(file), found));
    found->dataset = job->dataset;
    return found->settings.count
               ? dataset_with(host, job->dataset, found->settings, &found->dataset)
               : EW_OK;
}

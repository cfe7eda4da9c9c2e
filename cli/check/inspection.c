#include "cli/check/inspection.h"

#include "base/digest.h"
#include "base/journal.h"
#include "cli/check/sheet.h"
#include "pipeline/settings.h"

#include <elsewise/check.h>

typedef struct {
    ew_inspection inspection;
    const ew_host *host;
    const loaded_plugin *reader;
    inspected got;
    bool at_fault;
} listener;

static bool is_empty(const char *text) {
    return !text || !*text;
}

static void hear(listener *heard, const char *text) {
    heard->got.digest = digest_text(heard->got.digest, text ? text : "(none)");
}

static ew_status hear_setting(listener *heard, const ew_setting *setting) {
    if (is_empty(setting->option))
        return FAULT(heard->host, "a setting lacks its option");
    const ew_option *known = heard->reader ? option_named(heard->reader, setting->option) : NULL;
    if (heard->reader && !known)
        return FAULT(heard->host, "a setting names `%s`, which is no option of %s", setting->option,
                     heard->reader->about.name);
    if (known && setting->key && known->type != EW_OPTION_KEYED)
        return FAULT(heard->host, "a setting has a `key`, and `%s` takes none", setting->option);
    hear(heard, setting->option);
    hear(heard, setting->value);
    hear(heard, setting->key);
    return EW_OK;
}

static ew_status hear_reading(listener *heard, const ew_interpretation *reading) {
    if (is_empty(reading->premise) || (reading->setting_count > 0) == (reading->flags != NULL))
        return FAULT(heard->host, "a reading needs a premise, and either settings or flags");
    hear(heard, reading->premise);
    hear(heard, reading->flags);
    for (int64_t i = 0; i < reading->setting_count; i++)
        EW_TRY(hear_setting(heard, &reading->settings[i]));
    return EW_OK;
}

static ew_status hear_column(listener *heard, const char *name) {
    const ew_sheet *sheet = heard->inspection.sheet;
    hear(heard, name);
    for (int64_t j = 0; name && j < sheet->column_count; j++)
        if (strcmp(sheet->columns[j]->name, name) == 0)
            return EW_OK;
    return FAULT(heard->host, "it speaks of the column '%s', and the sheet has none of that name",
                 name ? name : "");
}

static ew_status hear_suspicion(listener *heard, const ew_suspicion *raised) {
    if (raised->size < sizeof *raised)
        return FAULT(heard->host, "a suspicion's `size` must be sizeof(ew_suspicion)");
    if (is_empty(raised->question) || !strchr(raised->question, '?'))
        return FAULT(heard->host, "a suspicion's `question` must ask one");
    hear(heard, raised->question);
    heard->got.digest = digest_number(heard->got.digest, raised->traits);
    EW_TRY(hear_column(heard, raised->column));
    EW_TRY(hear_reading(heard, &raised->as_given));
    return hear_reading(heard, &raised->otherwise);
}

static ew_status hear_adoption(listener *heard, const char *column, const ew_interpretation *safe) {
    if (safe->flags)
        return FAULT(heard->host, "only settings can be adopted; ask about a design");
    if (column)
        EW_TRY(hear_column(heard, column));
    return hear_reading(heard, safe);
}

/* A fault counts even if the check ignores the status. */
static ew_status reply(listener *heard, ew_status status) {
    heard->at_fault |= status != EW_OK;
    return status == EW_OK ? EW_OK : EW_FAILED;
}

static ew_status ask(const ew_inspection *inspection, const ew_suspicion *raised) {
    listener *heard = (listener *)inspection;
    heard->got.asked++;
    return reply(heard, hear_suspicion(heard, raised));
}

static ew_status adopt(const ew_inspection *inspection, const char *column,
                       const ew_interpretation *safe) {
    listener *heard = (listener *)inspection;
    heard->got.adopted++;
    return reply(heard, hear_adoption(heard, column, safe));
}

static const char *no_option(const ew_inspection *inspection, const char *name) {
    (void)inspection, (void)name;
    return NULL;
}

ew_status inspection_run(const ew_host *host, const ew_host *call, const recipe *made,
                         const loaded_plugin *reader, inspected *got) {
    const ew_sheet *sheet = sheet_new(host, made->data);
    const uint64_t before = sheet_digest(sheet);
    const long errors = journal_of(host)->error_count;
    listener heard = {
        {sizeof(ew_inspection), .sheet = sheet, no_option, ask, adopt}, host, .reader = reader};
    const ew_status status =
        made->component->plugin->check.inspect(call, made->component->settings, &heard.inspection);
    *got = heard.got;
    got->changed_inputs = sheet_digest(sheet) != before;
    return heard.at_fault ? CHECK_FAULT : settle(host, "inspect", errors, status);
}

#include "cli/check/receiver.h"

#include "base/digest.h"
#include "base/json.h"
#include "base/scope.h"
#include "run/output.h"

#include <math.h>

const ew_output *receiver_new(const ew_host *host, bool for_evaluator) {
    collector *to = NEW(host, collector, 1);
    *to = collector_begin(host, json_keep(host, json_object()),
                          for_evaluator ? NEW(host, metric_groups, 1) : NULL);
    to->given.label = to->given.variant = "";
    return &to->output;
}

static const char *find_fault(const answer *given) {
    FOR_EACH (const ew_estimate, own, given->estimates) {
        if (!isfinite(own->value))
            return "an estimate is not finite; leave it out, and say why";
        if (own->value < own->low || own->value > own->high)
            return "an estimate lies outside its interval; without one, `low` and `high` are NAN";
    }
    FOR_EACH (const ew_finding, found, given->findings)
        if (!*found->text)
            return "a finding has no `text`";
    FOR_EACH (const saved_plot, plot, given->plots)
        FOR_EACH (const saved_series, series, plot->series)
            if (series->x.count > series->y.count || series->low.count != series->high.count)
                return "a plot's series has no `y`, or only one of `low` and `high`";
    return NULL;
}

received receiver_read(const ew_output *output) {
    const collector *to = (const collector *)output;
    const ew_host *host = to->host;
    const json_t *given = json_keep(host, fields_to_json(answer_fields, &to->given));
    received got = {digest_text(0, json_print(host, given, 0)), .fault = find_fault(&to->given)};
    got.digest = digest_text(got.digest, json_print(host, to->annotations, 0));
    for (int64_t g = 0; to->metrics && g < to->metrics->count; g++)
        FOR_EACH (const named_number, metric, to->metrics->items[g].values)
            got.digest = digest_bytes(digest_text(got.digest, metric->name), &metric->value,
                                      sizeof metric->value);
    FOR_EACH (const ew_estimate, own, to->given.estimates)
        ADD(host, got.widths, (double){own->high - own->low});
    return got;
}

#include "telling.h"

#include <elsewise/sdk/statistics.h>
#include <float.h>

ew_estimate tested_interval(ew_estimated_mean mean, double level) {
    ew_estimate made = ew_interval_of(mean, level);
    const double t = mean.value / mean.standard_error;
    if (mean.standard_error > 0 && isfinite(mean.standard_error))
        made.p_value = fmax(ew_f_tail(t * t, 1, fmax(mean.degrees, 1)), DBL_MIN);
    return made;
}

ew_status give_line(const writer *out, const char *quantity, const char *group, const char *method,
                    ew_estimate line) {
    line.treatment = out->schema->treatment_names[1];
    line.group = group;
    line.method = method;
    return give_quantity(out, quantity, line);
}

const char *count_words(writer *out, int64_t count, const char *noun) {
    return words(out, "%ld %s%s", (long)count, noun, count == 1 ? "" : "s");
}

ew_status give_lead(writer *out, const char *section, const char *whom, ew_estimate effect,
                    double level) {
    return give_finding(out, (ew_finding){.topic = EW_TOPIC_LEAD,
                                          .section = section,
                                          .headline = words(out, "For %s, the treatment %s.", whom,
                                                            change_words(out, effect)),
                                          .text = interval_words(out, effect, level)});
}

ew_status give_assumptions(writer *out, const char *headline, const char *text,
                           int64_t anticipation) {
    const char *const assumed[][2] = {
        {headline, text},
        {"No anticipation.",
         anticipation ? words(out, "The treatment has no effect more than %s before adoption.",
                              count_words(out, anticipation, "period"))
                      : "The treatment has no effect before it is adopted."},
        {"No spillover.", "One unit's treatment does not change another's outcomes, and nothing "
                          "else befalls the treated alone when they adopt it."}};
    for (int64_t k = 0; k < EW_COUNT(assumed); k++)
        EW_TRY(give_finding(out, (ew_finding){.topic = EW_TOPIC_ASSUMPTION,
                                              .headline = assumed[k][0],
                                              .text = assumed[k][1]}));
    return EW_OK;
}

#include "advice/request.h"

#include <elsewise/sdk/decision.h>
#include <math.h>
#include <string.h>

const ew_option ew_request_options[] = {
    {"policy", EW_TEXT(ew_request, policy)},
    {"reject_rate", EW_REAL(ew_request, reject_rate), .low = 0, .high = 1},
    {"factual", EW_SWITCH(ew_request, factual)},
    {"treatments", EW_PATH(ew_request, treatments)},
    {"gamma", EW_REAL(ew_request, gamma), .low = 1, .high = 1e6},
    {"cost", EW_TEXTS(ew_request, cost)},
    {"budget", EW_REAL(ew_request, budget), .low = 0, .high = 1},
    {"encoding", EW_TEXT(ew_request, encoding)},
};

ew_request ew_request_new(bool typed_as_flags) {
    return (ew_request){typed_as_flags, .reject_rate = NAN, .gamma = NAN, .budget = NAN};
}

ew_option_name ew_request_name(const ew_request *asked, const char *option) {
    ew_option_name name;
    snprintf(name.text, sizeof name.text, "%s%s", asked->typed_as_flags ? "--" : "", option);
    for (char *gap; asked->typed_as_flags && (gap = strchr(name.text, '_'));)
        *gap = '-';
    return name;
}

ew_status ew_request_check(const ew_host *host, const ew_request *asked, const ew_schema *schema,
                           bool has_propensity, const double **costs) {
    const bool bundles = schema->treatment_kind == EW_TREATMENT_BUNDLE;
    if (!asked->policy != (bool)isnan(asked->reject_rate))
        return EW_REFUSE(
            host, "%s and %s go together; give a policy's label and a share such as 0.1",
            ew_request_name(asked, "policy").text, ew_request_name(asked, "reject_rate").text);
    if ((asked->treatments || asked->bundles) && !bundles)
        return EW_REFUSE(host, "%s is for bundles, and this model predicts every arm; leave it out",
                         ew_request_name(asked, "treatments").text);
    if (!isnan(asked->gamma) && bundles)
        return EW_REFUSE(host,
                         "%s needs arms, and this model's treatment is a bundle; leave it out",
                         ew_request_name(asked, "gamma").text);
    if (!isnan(asked->gamma) && !has_propensity)
        return EW_REFUSE(host,
                         "%s needs each row's propensity, and this model was saved without a "
                         "propensity model; %srun the pipeline again",
                         ew_request_name(asked, "gamma").text,
                         schema->image_height ? "for images, add the policy `fragile` and " : "");
    return ew_read_costs(host, schema, ew_request_name(asked, "cost").text, asked->cost, costs);
}

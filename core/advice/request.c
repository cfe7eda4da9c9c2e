#include "advice/request.h"

#include <elsewise/sdk/decision.h>
#include <elsewise/sdk/words.h>
#include <elsewise/speech.h>
#include <math.h>
#include <string.h>

const ew_option ew_request_options[] = {
    {"policy", EW_TEXT(ew_request, policy)},
    {"reject_rate", EW_REAL(ew_request, reject_rate), .low = 0, .high = 1},
    {"factual", EW_SWITCH(ew_request, factual)},
    {"treatments", EW_PATH(ew_request, treatments)},
    {"best", EW_SWITCH(ew_request, best)},
    {"most", EW_INTEGER(ew_request, most), .low = 1, .high = 1e6},
    {"explain", EW_SWITCH(ew_request, explain)},
    {"rule", EW_TEXT(ew_request, rule)},
    {"gamma", EW_REAL(ew_request, gamma), .low = 1, .high = 1e6},
    {"cost", EW_TEXTS(ew_request, cost)},
    {"cost_column", EW_TEXTS(ew_request, cost_column)},
    {"worth", EW_REAL(ew_request, worth), .low = 1e-100, .high = 1e100},
    {"budget", EW_REAL(ew_request, budget), .low = 0, .high = 1e100},
    {"spend", EW_REAL(ew_request, spend), .low = 0, .high = 1e100},
    {"doses", EW_TEXTS(ew_request, doses)},
    {"dose_is", EW_CHOICE(ew_request, dose_is), .choices = "amount|price|discount"},
    {"encoding", EW_TEXT(ew_request, encoding)},
};

ew_request ew_request_new(bool typed_as_flags) {
    return (ew_request){typed_as_flags, .reject_rate = NAN, .gamma = NAN,
                        .worth = NAN,   .budget = NAN,      .spend = NAN};
}

ew_option_name ew_request_name(const ew_request *asked, const char *option) {
    ew_option_name name;
    snprintf(name.text, sizeof name.text, "%s%s", asked->typed_as_flags ? "--" : "", option);
    for (char *gap; asked->typed_as_flags && (gap = strchr(name.text, '_'));)
        *gap = '-';
    return name;
}

static ew_status check_budget(const ew_host *host, const ew_request *asked) {
    const ew_option_name budget = ew_request_name(asked, "budget"),
                         spend = ew_request_name(asked, "spend");
    if (asked->budget > 1)
        return EW_REFUSE(host,
                         "%s is a share of the rows, from 0 to 1, and not %g; for an amount of "
                         "money, use %s",
                         budget.text, asked->budget, spend.text);
    if (!isnan(asked->budget) && !isnan(asked->spend))
        return EW_REFUSE(host, "%s limits the rows and %s the money; give one of them", budget.text,
                         spend.text);
    if (!isnan(asked->spend) && !ew_request_is_priced(asked))
        return EW_REFUSE(host, "%s needs to know what a treatment costs; give %s or %s", spend.text,
                         ew_request_name(asked, "cost").text,
                         ew_request_name(asked, "cost_column").text);
    return EW_OK;
}

const ew_schema *ew_priced_schema(const ew_schema *schema) {
    static const char *const names[] = {"none", "one"};
    static const ew_schema unit = {sizeof unit, .treatment_count = 2, .treatment_names = names};
    return schema->treatment_kind == EW_TREATMENT_DOSE ? &unit : schema;
}

ew_status ew_request_check(const ew_host *host, const ew_request *asked, const ew_schema *schema,
                           bool has_propensity, const double **costs) {
    const bool bundles = schema->treatment_kind == EW_TREATMENT_BUNDLE;
    const bool dosed = schema->treatment_kind == EW_TREATMENT_DOSE;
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
    if (!isnan(asked->gamma) && (dosed || schema->instrument_count > 0))
        return EW_REFUSE(host, "%s %s; leave it out", ew_request_name(asked, "gamma").text,
                         dosed ? "needs arms, and this model's treatment is a dose"
                               : "allows for hidden confounders, which the instrument removes");
    if (!isnan(asked->gamma) && !has_propensity)
        return EW_REFUSE(host,
                         "%s needs each row's propensity, and this model was saved without a "
                         "propensity model; %s%s",
                         ew_request_name(asked, "gamma").text,
                         schema->image_height ? "for images, add the policy `fragile` and " : "",
                         ew_refit(host));
    EW_TRY(check_budget(host, asked));
    const ew_option_name best = ew_request_name(asked, "best");
    if ((asked->best || asked->most) && !bundles)
        return EW_REFUSE(host,
                         "%s is for bundles, and this model recommends each row's best treatment "
                         "anyway; leave it out",
                         ew_request_name(asked, asked->best ? "best" : "most").text);
    if (asked->most && !asked->best)
        return EW_REFUSE(host, "%s limits the bundles that %s chooses among; give both",
                         ew_request_name(asked, "most").text, best.text);
    if (asked->best)
        return EW_OK;
    return ew_read_prices(host, ew_priced_schema(schema), ew_request_name(asked, "cost").text,
                          asked->cost, ew_request_worth(asked), costs);
}

static bool is_given(const ew_request *asked, const ew_option *option) {
    const void *member = (const char *)asked + option->offset;
    switch (option->type) {
    case EW_OPTION_SWITCH:
    case EW_OPTION_CHOICE:
        return *(const int32_t *)member;
    case EW_OPTION_INTEGER:
        return *(const int64_t *)member;
    case EW_OPTION_REAL:
        return !isnan(*(const double *)member);
    case EW_OPTION_TEXTS:
        return ((const ew_texts *)member)->count > 0;
    default:
        return *(const char *const *)member;
    }
}

ew_status ew_request_check_rule(const ew_host *host, const ew_request *asked) {
    for (const ew_option *option = ew_request_options;
         option < ew_request_options + EW_REQUEST_OPTIONS; option++)
        if (is_given(asked, option) && !ew_is_one_of(option->name, "rule|encoding"))
            return EW_REFUSE(host,
                             "%s applies a rule as it was learned, with its own costs and budget; "
                             "leave out %s",
                             ew_request_name(asked, "rule").text,
                             ew_request_name(asked, option->name).text);
    return EW_OK;
}

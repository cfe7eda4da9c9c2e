#include <elsewise/sdk/decision.h>
#include <elsewise/sdk/memory.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static ew_status find_arm(const ew_host *host, const ew_schema *schema, const char *option,
                          const char *name, int64_t *arm) {
    if (schema->treatment_kind == EW_TREATMENT_BUNDLE)
        return EW_REFUSE(host,
                         "%s names '%s', and bundles have no arms; give one cost for any bundle, "
                         "or choose bundles with `best`",
                         option, name);
    for (*arm = 0; *arm < schema->treatment_count; ++*arm)
        if (strcmp(name, schema->treatment_names[*arm]) == 0)
            return EW_OK;
    const char *arms = ew_join(host, schema->treatment_names, schema->treatment_count, "', '");
    return arms ? EW_REFUSE(host, "%s names '%s', which is no arm; the arms are '%s'", option, name,
                            arms)
                : EW_FAILED;
}

ew_status ew_split_named(const ew_host *host, const char *text, const char **name,
                         const char **amount) {
    const char *equals = strrchr(text, '=');
    *name = NULL;
    *amount = equals ? equals + 1 + strspn(equals + 1, " ") : text;
    if (!equals)
        return EW_OK;
    int length = (int)(equals - text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    *name = ew_format(host, "%.*s", length, text);
    return *name ? EW_OK : EW_FAILED;
}

ew_status ew_split_cost(const ew_host *host, const ew_schema *schema, const char *option,
                        const char *text, int64_t *arm, const char **amount) {
    const char *name;
    *arm = -1;
    EW_TRY(ew_split_named(host, text, &name, amount));
    return name ? find_arm(host, schema, option, name, arm) : EW_OK;
}

/* Into the arm's place in `costs`, or into `usual` if the text names none. */
static ew_status read_cost(const ew_host *host, const ew_schema *schema, const char *option,
                           const char *text, double worth, double *costs, double *usual) {
    const char *number;
    char *end;
    int64_t arm;
    EW_TRY(ew_split_cost(host, schema, option, text, &arm, &number));
    const double cost = strtod(number, &end) / worth;
    if (end == number || *end || !isfinite(cost) || strpbrk(number, "xX"))
        return EW_REFUSE(host,
                         "%s must be a number in the outcome's units, or ARM=NUMBER, not '%s'",
                         option, text);
    if (cost < 0)
        return EW_REFUSE(host,
                         "%s is '%s', and a cost is 0 or more whichever way is better; for an arm "
                         "that is cheaper than the control, give the control a cost",
                         option, text);
    double *place = arm < 0 ? usual : &costs[arm];
    if (!isnan(*place))
        return EW_REFUSE(host,
                         "%s is given twice for the same treatment, again as '%s'; give it once",
                         option, text);
    if (schema->outcome_kind == EW_OUTCOME_BINARY && cost >= 1)
        ew_log(host, EW_LOG_WARNING,
               "%s is '%s', which no gain in a chance can exceed; give the `worth` of one event in "
               "the same units, or divide the cost by it, so that 0.01 is one percentage point",
               option, text);
    *place = cost;
    return EW_OK;
}

ew_status ew_read_prices(const ew_host *host, const ew_schema *schema, const char *option,
                         ew_texts given, double worth, const double **costs) {
    const int64_t count =
        schema->treatment_kind == EW_TREATMENT_BUNDLE ? 2 : schema->treatment_count;
    double *read = EW_NEW(host, double, count), usual = NAN;
    if (!read)
        return EW_FAILED;
    for (int64_t arm = 0; arm < count; arm++)
        read[arm] = NAN;
    for (int64_t k = 0; k < given.count; k++)
        EW_TRY(read_cost(host, schema, option, given.items[k], worth, read, &usual));
    for (int64_t arm = 0; arm < count; arm++)
        if (isnan(read[arm]))
            read[arm] = arm == 0 || isnan(usual) ? 0 : usual;
    *costs = read;
    return EW_OK;
}

ew_status ew_read_costs(const ew_host *host, const ew_schema *schema, const char *option,
                        ew_texts given, const double **costs) {
    return ew_read_prices(host, schema, option, given, 1, costs);
}

int64_t ew_best_arm(const ew_schema *schema, const double *means, const double *costs,
                    int64_t count) {
    const double sign = schema->lower_is_better ? -1 : 1;
    int64_t best = 0;
    for (int64_t arm = 1; arm < count; arm++)
        if (sign * (means[arm] - means[best]) > (costs ? costs[arm] - costs[best] : 0))
            best = arm;
    return best;
}

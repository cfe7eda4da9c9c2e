#include "run/costs.h"

#include "base/list.h"
#include "base/scope.h"
#include "host/data.h"
#include "table/encoding.h"

#include <elsewise/sdk/decision.h>
#include <string.h>

/* Each arm's column, or NULL. A bare one serves every other arm but the control. */
static ew_status name_columns(const ew_host *host, const ew_request *asked, const ew_schema *schema,
                              const char **columns) {
    const ew_option_name option = ew_request_name(asked, "cost_column");
    const char *usual = NULL;
    for (int64_t k = 0; k < asked->cost_column.count; k++) {
        const char *text = asked->cost_column.items[k], *column;
        int64_t arm;
        EW_TRY(ew_split_cost(host, schema, option.text, text, &arm, &column));
        const char **place = arm < 0 ? &usual : &columns[arm];
        if (*place)
            return EW_REFUSE(
                host, "%s is given twice for the same treatment, again as '%s'; give it once",
                option.text, text);
        *place = column;
    }
    for (int64_t arm = 1; arm < asked_count(schema); arm++)
        columns[arm] = columns[arm] ? columns[arm] : usual;
    return EW_OK;
}

ew_status costs_add_columns(const ew_host *host, const char *path, const ew_request *asked,
                            const ew_rows *rows, row_costs *priced) {
    if (asked->cost_column.count == 0)
        return EW_OK;
    const ew_schema *schema = ew_priced_schema(rows->schema);
    const int64_t arms = asked_count(schema);
    const char **columns = NEED(NEW(host, const char *, arms)), *last = NULL;
    double *costs = NEED(NEW(host, double, (rows->count * arms)));
    const double *read = NULL;
    int64_t dear = 0;
    EW_TRY(name_columns(host, asked, schema, columns));
    for (int64_t arm = 0; arm < arms; arm++) {
        const char *column = columns[arm];
        if (column && column != last)
            EW_TRY(ew_read_cost_column(host, path, asked->encoding, last = column, &read));
        for (int64_t i = 0; i < rows->count; i++) {
            const double own = column ? read[i] / ew_request_worth(asked) : 0;
            costs[i * arms + arm] = priced->costs[arm] + own;
            dear += own >= 1;
        }
    }
    if (schema->outcome_kind == EW_OUTCOME_BINARY && 2 * dear > rows->count)
        ew_log(host, EW_LOG_WARNING,
               "no gain in a chance can exceed most of the costs in '%s'; give %s, the worth of "
               "one event in their units",
               last, ew_request_name(asked, "worth").text);
    *priced = (row_costs){costs, arms};
    return EW_OK;
}

static ew_status check_flags_named(const ew_host *host, const ew_schema *schema, const char *option,
                                   ew_texts given) {
    const ew_texts flags = {schema->treatment_count, schema->treatment_names};
    FOR_EACH (const char *const, text, given) {
        const char *name, *amount;
        EW_TRY(ew_split_named(host, *text, &name, &amount));
        if (name && !FIND(flags, name))
            return EW_REFUSE(host, "%s names '%s', which is no flag; the flags are '%s'", option,
                             name, NEED(ew_join(host, flags.items, flags.count, "', '")));
    }
    return EW_OK;
}

/* Flags are priced as if each were an arm, after a control that has no name. */
ew_status costs_of_flags(const ew_host *host, const char *path, const ew_request *asked,
                         const ew_rows *rows, row_costs *shared, row_costs *own) {
    const ew_option_name cost = ew_request_name(asked, "cost");
    ew_schema as_arms = *rows->schema;
    EW_TRY(check_flags_named(host, &as_arms, cost.text, asked->cost));
    EW_TRY(check_flags_named(host, &as_arms, ew_request_name(asked, "cost_column").text,
                             asked->cost_column));
    const char **names = NEED(NEW(host, const char *, as_arms.treatment_count + 1));
    names[0] = "";
    memcpy(names + 1, as_arms.treatment_names, as_arms.treatment_count * sizeof *names);
    as_arms.treatment_kind = EW_TREATMENT_ARMS;
    as_arms.treatment_names = names;
    as_arms.treatment_count++;
    *shared = (row_costs){0};
    EW_TRY(ew_read_prices(host, &as_arms, cost.text, asked->cost, ew_request_worth(asked),
                          &shared->costs));
    *own = *shared;
    EW_TRY(costs_add_columns(host, path, asked, &(ew_rows){.schema = &as_arms, rows->count}, own));
    shared->costs++;
    own->costs++;
    return EW_OK;
}

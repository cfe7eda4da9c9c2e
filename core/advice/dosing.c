#include "advice/dosing.h"

#include "advice/budget.h"
#include "base/scope.h"

#include <elsewise/sdk/statistics.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DOSES = 1000 };

static ew_status add_doses(const ew_host *host, const char *option, const char *text,
                           number_list *doses) {
    for (const char *next = text;; next++) {
        char *end;
        const double dose = strtod(next, &end);
        const char *after = end + strspn(end, " ");
        if (end == next || !isfinite(dose) || (*after && *after != ',') || strpbrk(text, "xX"))
            return EW_REFUSE(host, "%s must be numbers with commas between them, not '%s'", option,
                             text);
        NEED(ADD(host, *doses, (double){dose + 0.0})); /* -0 is 0 */
        if (!*(next = after))
            return EW_OK;
    }
}

static ew_status check_aim(const ew_host *host, const ew_request *asked, const ew_schema *schema) {
    const ew_option_name dose_is = ew_request_name(asked, "dose_is"),
                         worth = ew_request_name(asked, "worth");
    if (asked->dose_is == EW_DOSE_IS_AMOUNT)
        return EW_OK;
    if (schema->lower_is_better)
        return EW_REFUSE(host,
                         "%s needs an outcome that counts sales, and this model seeks a lower "
                         "'%s'; set `%s`, and `positive` to the value of a sale",
                         dose_is.text, schema->outcome_column, ew_as_typed(host, "better: higher"));
    if (!isnan(asked->budget) || !isnan(asked->spend))
        return EW_REFUSE(host, "a budget is for amounts that are given out; leave it or %s out",
                         dose_is.text);
    if (asked->dose_is == EW_DOSE_IS_PRICE && !isnan(asked->worth))
        return EW_REFUSE(host, "a sale is worth its price; leave %s out", worth.text);
    if (asked->dose_is == EW_DOSE_IS_DISCOUNT && isnan(asked->worth))
        return EW_REFUSE(host, "a discount needs %s, the full price in the discount's own units",
                         worth.text);
    return EW_OK;
}

static bool names_an_arm(ew_texts costs) {
    return costs.count > 1 || (costs.count == 1 && strchr(costs.items[0], '='));
}

ew_status ew_dosing_read(const ew_host *host, const ew_request *asked, const ew_schema *schema,
                         number_list *doses) {
    const ew_option_name option = ew_request_name(asked, "doses");
    if (schema->treatment_kind != EW_TREATMENT_DOSE)
        return asked->doses.count == 0 && asked->dose_is == EW_DOSE_IS_AMOUNT
                   ? EW_OK
                   : EW_REFUSE(
                         host,
                         "%s is for a model of a dose; leave it out, or name the column as "
                         "%s`dose` and %s",
                         ew_request_name(asked, asked->doses.count ? "doses" : "dose_is").text,
                         ew_either(host, "the dataset's ", ""), ew_refit(host));
    if (names_an_arm(asked->cost) || names_an_arm(asked->cost_column))
        return EW_REFUSE(
            host, "a dose has no arms; give %s once, for one unit",
            ew_request_name(asked, names_an_arm(asked->cost) ? "cost" : "cost_column").text);
    EW_TRY(check_aim(host, asked, schema));
    number_list given = {0};
    for (int64_t k = 0; k < asked->doses.count; k++)
        EW_TRY(add_doses(host, option.text, asked->doses.items[k], &given));
    if (given.count > MOST_DOSES)
        return EW_REFUSE(host, "%s lists %ld doses; list at most %d", option.text,
                         (long)given.count, MOST_DOSES);
    if (given.count == 0)
        return EW_OK;
    ew_sort_numbers(given.items, given.count);
    *doses = (number_list){1, given.items};
    for (int64_t k = 1; k < given.count; k++)
        if (given.items[k] > doses->items[doses->count - 1])
            doses->items[doses->count++] = given.items[k];
    return EW_OK;
}

/* In the outcome's units. */
static double unit_cost(const ew_summary *from, int64_t row) {
    return from->costs ? from->costs[row * from->cost_stride + 1] : 0;
}

double ew_dose_net(const ew_schema *schema, const ew_summary *from, int64_t row, int64_t dose) {
    const double worth = from->worth > 0 ? from->worth : 1, cost = worth * unit_cost(from, row);
    const double amount = from->doses[dose], mean = from->mean[row * from->asked + dose];
    if (from->never_had[row * from->asked + dose])
        return NAN;
    if (from->dose_is == EW_DOSE_IS_AMOUNT)
        return (schema->lower_is_better ? -worth : worth) * mean - cost * amount;
    /* Nobody buys less than nothing, whatever a line through their purchases says. */
    return ((from->dose_is == EW_DOSE_IS_PRICE ? amount : worth - amount) - cost) * fmax(mean, 0);
}

int64_t ew_best_dose(const ew_schema *schema, const ew_summary *from, int64_t row) {
    ew_ranked best = {-INFINITY, 0};
    for (int64_t k = 0; k < from->asked; k++) {
        const double net = ew_dose_net(schema, from, row, k);
        best = net > best.key ? (ew_ranked){net, k} : best;
    }
    return best.index;
}

/* The first of a row's doses that is not withheld, from the lowest or from the highest. */
static int64_t last_had(const ew_summary *from, int64_t row, bool highest) {
    int64_t k = highest ? from->asked - 1 : 0;
    while (from->never_had[row * from->asked + k])
        k += highest ? -1 : 1;
    return k;
}

/* Each row's lowest dose stands for the control, and is paid for first. */
static ew_status allot(const ew_host *host, ew_request asked, const ew_schema *schema,
                       const ew_summary *from, ew_advice_list advice) {
    ew_offer *offers = NEED(NEW(host, ew_offer, (advice.count * from->asked)));
    const ew_offer **taken = NEED(NEW(host, const ew_offer *, advice.count));
    double fixed = 0;
    int64_t count = 0;
    for (int64_t i = 0; i < advice.count; i++) {
        if (advice.items[i].reason)
            continue;
        const int64_t lowest = last_had(from, i, false);
        advice.items[i].is_allotted = true;
        advice.items[i].allotted = (int32_t)lowest;
        fixed += from->worth * unit_cost(from, i) * from->doses[lowest];
        for (int64_t k = lowest + 1; k < from->asked; k++) {
            const double gain =
                ew_dose_net(schema, from, i, k) - ew_dose_net(schema, from, i, lowest);
            if (!isnan(gain))
                offers[count++] =
                    (ew_offer){i, k, gain / from->worth,
                               unit_cost(from, i) * (from->doses[k] - from->doses[lowest])};
        }
    }
    if (fixed > asked.spend)
        return EW_REFUSE(host,
                         "each row's lowest dose costs %.10g in all, which is over %s; raise that",
                         fixed, ew_request_name(&asked, "spend").text);
    if (fixed != 0 && !isnan(asked.spend))
        ew_log(host, EW_LOG_NOTE,
               "each row's lowest dose costs %.10g in all, and the rest buys higher ones", fixed);
    asked.spend -= fixed;
    EW_TRY(ew_allocate(host, &asked, offers, count, advice.count, taken));
    for (int64_t i = 0; i < advice.count; i++)
        advice.items[i].allotted = taken[i] ? (int32_t)taken[i]->choice : advice.items[i].allotted;
    host->release(host, taken);
    host->release(host, offers);
    return EW_OK;
}

/* Where the best dose is the last that could be chosen, a better one may lie beyond it. */
static void tell_of_ends(const ew_host *host, const ew_request *asked, const ew_schema *schema,
                         const ew_summary *from, ew_advice_list advice) {
    int64_t advised = 0, at_end[2] = {0};
    for (int64_t i = 0; i < advice.count; i++) {
        if (advice.items[i].reason)
            continue;
        const int64_t best = ew_best_dose(schema, from, i);
        advised++;
        for (int end = 0; end < 2; end++)
            at_end[end] += best == last_had(from, i, end);
    }
    const int end = at_end[1] > at_end[0];
    if (from->asked < 2 || 2 * at_end[end] <= advised)
        return;
    const bool is_plain = from->dose_is == EW_DOSE_IS_AMOUNT && !ew_request_is_priced(asked);
    ew_log(host, EW_LOG_NOTE, "for %ld of %ld rows the best dose is the %s that could be chosen%s",
           (long)at_end[end], (long)advice.count, end ? "highest" : "lowest",
           !is_plain ? ""
           : asked->typed_as_flags
               ? "; give a unit's --cost or, for a price or a discount, --dose-is"
               : "; give a unit's `cost` or, for a price or a discount, `dose_is`");
}

ew_status ew_dosing_advise(const ew_host *host, const ew_request *asked, const ew_schema *schema,
                           ew_summary *from, ew_advice_list advice) {
    from->dose_is = asked->dose_is;
    from->worth = ew_request_worth(asked);
    if (!isnan(asked->budget) || !isnan(asked->spend))
        return allot(host, *asked, schema, from, advice);
    tell_of_ends(host, asked, schema, from, advice);
    return EW_OK;
}

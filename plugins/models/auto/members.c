#include "members.h"

#include <elsewise/sdk/memory.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <string.h>

static const double least_skewness = 0.7;
static const double most_negative = 0.1; /* the negative outcomes' sum, as a share of all */
static const double most_count = 15; /* whole numbers of a larger mean, zeros aside, are amounts */

/* With more arms, the default pilot refuses. */
enum { MOST_PILOT_ARMS = 100 };

static const ew_components *main_list(const settings *chosen, const ew_schema *schema) {
    return chosen->members.count                           ? &chosen->members
           : schema->treatment_kind == EW_TREATMENT_BUNDLE ? &chosen->bundle_defaults
                                                           : &chosen->arm_defaults;
}

/* Places run on from the main list through those that can join `arm_defaults`. */
static const ew_components *list_at(const settings *chosen, const ew_schema *schema,
                                    int64_t *place) {
    const ew_components *lists[] = {main_list(chosen, schema), &chosen->amount_defaults,
                                    &chosen->skewed_defaults, &chosen->reserve_defaults};
    for (int64_t i = 0; i < (lists[0] == &chosen->arm_defaults ? EW_COUNT(lists) : 1); i++) {
        if (*place >= 0 && *place < lists[i]->count)
            return lists[i];
        *place -= *place >= 0 ? lists[i]->count : 0;
    }
    return NULL;
}

const ew_component *member_at(const settings *chosen, const ew_schema *schema, int64_t place) {
    const ew_components *listed = list_at(chosen, schema, &place);
    return listed ? listed->items[place] : NULL;
}

const ew_component *find_pilot(const settings *chosen, const ew_schema *schema) {
    const int suits = schema->treatment_kind == EW_TREATMENT_ARMS &&
                      schema->treatment_count <= MOST_PILOT_ARMS && !schema->image_height &&
                      schema->outcome_kind == EW_OUTCOME_CONTINUOUS;
    return suits && chosen->pilot.count ? chosen->pilot.items[0] : NULL;
}

/* Members that the user lists may expect the file's own features. */
const ew_component *find_propensity(const settings *chosen) {
    return chosen->propensity.count && !chosen->members.count ? chosen->propensity.items[0] : NULL;
}

/* The list that suits an outcome whose causes may well multiply, or NULL. Such an outcome is
 * positive in the main, and skewed to the right. */
static const ew_components *joining_list(const settings *chosen, const ew_rows *rows) {
    const double mean = ew_mean_of(rows->outcomes, rows->count).mean;
    if (rows->schema->outcome_kind != EW_OUTCOME_CONTINUOUS || mean <= 0)
        return NULL;
    double squares = 0, cubes = 0, negative = 0, nonzero = 0;
    int whole = 1;
    for (int64_t row = 0; row < rows->count; row++) {
        const double outcome = rows->outcomes[row], distance = outcome / mean - 1;
        squares += distance * distance / rows->count;
        cubes += distance * distance * distance / rows->count;
        negative += fmax(-outcome / mean, 0) / rows->count;
        nonzero += outcome != 0;
        whole &= outcome == floor(outcome);
    }
    if (negative > most_negative || cubes <= least_skewness * pow(squares, 1.5))
        return NULL;
    const int is_count = whole && mean * rows->count < most_count * nonzero;
    return negative > 0 || is_count ? &chosen->skewed_defaults : &chosen->amount_defaults;
}

static const char *reason_to_skip(uint32_t abilities, const ew_schema *schema) {
    const int bundle = schema->treatment_kind == EW_TREATMENT_BUNDLE;
    const int binary = schema->outcome_kind == EW_OUTCOME_BINARY;
    const int64_t arms = bundle ? 0 : schema->treatment_count;
    const struct {
        int applies;
        uint32_t ability;
        const char *reason;
    } needs[] = {
        {bundle, EW_MODEL_BUNDLES, "does not take a bundle of treatments"},
        {arms == 1, EW_MODEL_NO_TREATMENT, "cannot be a plain regression, with no treatment"},
        {arms == 2, EW_MODEL_TWO_ARMS, "does not take two arms"},
        {arms > 2, EW_MODEL_MANY_ARMS, "does not take more than two arms"},
        {binary, EW_MODEL_BINARY_OUTCOME, "does not take a binary outcome"},
        {!binary, EW_MODEL_CONTINUOUS_OUTCOME, "does not take a continuous outcome"},
    };
    for (int64_t i = 0; i < EW_COUNT(needs); i++)
        if (needs[i].applies && !(abilities & needs[i].ability))
            return needs[i].reason;
    return arms > 2
               ? "refuses so many arms, or else these data; to see why, list it under 'members'"
               : "refuses these data; to see why, list it under 'members'";
}

/* A default member that does not suit is left out, with a note once there are rows. */
static ew_status judge_default(const ew_host *host, const ew_component *model,
                               const ew_schema *schema, const ew_rows *rows, int *suits) {
    const ew_host_models *models = ew_models(host);
    const ew_status verdict = models->validate(host, model, schema);
    if (verdict != EW_BAD_INPUT)
        EW_TRY(verdict);
    const int ignores_weights = rows && rows->weights &&
                                schema->treatment_kind == EW_TREATMENT_ARMS &&
                                !(models->abilities(model) & EW_MODEL_WEIGHTS);
    *suits = verdict == EW_OK && !ignores_weights;
    if (!*suits && rows)
        ew_log(host, EW_LOG_NOTE, "auto leaves out %s, which %s", models->name(model),
               verdict == EW_OK ? "cannot use weights"
                                : reason_to_skip(models->abilities(model), schema));
    return EW_OK;
}

ew_status list_members(const ew_host *host, const settings *chosen, const ew_schema *schema,
                       const ew_rows *rows, member_list *members) {
    const ew_host_models *models = ew_models(host);
    if (chosen->pilot.count > 1 || chosen->propensity.count > 1)
        return EW_REFUSE(host, "auto takes one %s; list no more",
                         chosen->pilot.count > 1 ? "pilot" : "propensity model");
    if (find_pilot(chosen, schema))
        EW_TRY(models->validate(host, find_pilot(chosen, schema), schema));
    const ew_components *leading = main_list(chosen, schema);
    const ew_components *joining = rows ? joining_list(chosen, rows) : NULL;
    members->multiply = joining || schema->outcome_kind == EW_OUTCOME_BINARY;
    int needs_reserves = 0;
    members->count = 0;
    for (int64_t place = 0; member_at(chosen, schema, place); place++) {
        int64_t item = place;
        const ew_components *listed = list_at(chosen, schema, &item);
        if (listed == &chosen->reserve_defaults && item == 0)
            needs_reserves = schema->image_height || !members->count;
        if (listed == &chosen->reserve_defaults ? !needs_reserves
                                                : listed != leading && listed != joining)
            continue;
        const ew_component *model = member_at(chosen, schema, place);
        int suits = 1;
        if (members->count == MEMBER_LIMIT)
            return EW_REFUSE(host, "auto takes at most %d members; list fewer", MEMBER_LIMIT);
        EW_TRY(chosen->members.count ? models->validate(host, model, schema)
                                     : judge_default(host, model, schema, rows, &suits));
        if (!suits)
            continue;
        if (models->abilities(model) & EW_MODEL_NEEDS_FACTUAL)
            return EW_REFUSE(host,
                             "%s cannot predict for a new person, so auto cannot weigh it; "
                             "run it as a model of its own",
                             models->name(model));
        /* Those that join have their own ways with such an outcome. */
        members->robust[members->count] =
            listed == leading && models->abilities(model) & EW_MODEL_WEIGHTS;
        members->favoured[members->count] =
            item == 0 && (listed == &chosen->arm_defaults || listed == joining);
        members->places[members->count] = place;
        members->models[members->count++] = model;
    }
    if (!members->count)
        return EW_REFUSE(host, "none of auto's default members suits this data; list some that "
                               "do under 'members'");
    return EW_OK;
}

/* A member's label is its plugin's name, and a number if an earlier member has that name too. */
void record_weights(const ew_host *host, const member_list *members) {
    for (int64_t member = 0; member < members->count; member++) {
        const char *name = ew_models(host)->name(members->models[member]);
        int number = 1;
        for (int64_t i = 0; i < member; i++)
            number += strcmp(name, ew_models(host)->name(members->models[i])) == 0;
        host->record(host, "member weights",
                     number > 1 ? ew_name("%.100s %d", name, number).text : name,
                     members->weights[member]);
    }
}

/* A model made of other models. Cross-validation on the observed outcomes gives each member a
 * weight, those with any are fitted to all the rows, and each supplies that share of the draws.
 * The estimate is their weighted average, and where they disagree the interval is wider. */
#include "pool.h"

#include <elsewise/sdk/random.h>
#include <math.h>
#include <string.h>

typedef struct {
    ew_components members, arm_defaults, bundle_defaults;
    int64_t folds, held_out;
} settings;

static const ew_option options[] = {
    {"members", EW_MODELS(settings, members),
     .help = "The models to combine, in place of the defaults; each must suit the data"},
    {"arm_defaults", EW_MODELS(settings, arm_defaults),
     .fallback = "[gp, tarnet, {use: bart, with: {chains: 4, burn_in: 300, kept: 100}}, linear]",
     .help = "Members when the treatment is an arm; any that do not suit the data are skipped"},
    {"bundle_defaults", EW_MODELS(settings, bundle_defaults), .fallback = "[fohl, linear]",
     .help = "The same when the treatment is a bundle"},
    {"folds", EW_INTEGER(settings, folds), .fallback = "4", .low = 2, .high = 100,
     .help = "Parts that the rows are cut into for cross-validation"},
    {"held_out", EW_INTEGER(settings, held_out), .fallback = "800", .low = 1, .high = 1e12,
     .help = "No more folds are run once this many rows have been held out"},
};

static ew_status find_list(const ew_host *host, const settings *chosen, const ew_schema *schema,
                           const ew_components **listed) {
    *listed = chosen->members.count                           ? &chosen->members
              : schema->treatment_kind == EW_TREATMENT_BUNDLE ? &chosen->bundle_defaults
                                                              : &chosen->arm_defaults;
    if ((*listed)->count > MEMBER_LIMIT)
        return EW_REFUSE(host, "auto takes at most %d members; list fewer", MEMBER_LIMIT);
    return EW_OK;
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
    return "refuses for a reason of its own; list it under 'members' to see that reason";
}

static ew_status list_members(const ew_host *host, const settings *chosen, const ew_schema *schema,
                              int note_skips, member_list *members) {
    const ew_host_models *models = ew_models(host);
    const ew_components *listed;
    EW_TRY(find_list(host, chosen, schema, &listed));
    members->count = 0;
    for (int64_t i = 0; i < listed->count; i++) {
        const ew_component *model = listed->items[i];
        const ew_status verdict = models->validate(host, model, schema);
        if (verdict == EW_BAD_INPUT && listed != &chosen->members) {
            if (note_skips)
                ew_log(host, EW_LOG_NOTE, "auto leaves out %s, which %s", models->name(model),
                       reason_to_skip(models->abilities(model), schema));
            continue;
        }
        EW_TRY(verdict);
        if (models->abilities(model) & EW_MODEL_NEEDS_FACTUAL)
            return EW_REFUSE(host,
                             "%s cannot predict for a new person, so auto cannot weigh it; "
                             "run it as a model of its own",
                             models->name(model));
        members->places[members->count] = i;
        members->models[members->count++] = model;
    }
    if (!members->count)
        return EW_REFUSE(host, "none of auto's default members suits this data; list some that "
                               "do under 'members'");
    return EW_OK;
}

static ew_status validate(const ew_host *host, const void *chosen, const ew_schema *schema) {
    member_list members;
    return list_members(host, chosen, schema, 0, &members);
}

typedef struct {
    char text[128];
} label;

/* The plugin's name, and a number if an earlier member has that name too. */
static label label_of(const ew_host *host, const member_list *members, int64_t member) {
    const char *name = ew_models(host)->name(members->models[member]);
    int number = 1;
    for (int64_t i = 0; i < member; i++)
        number += strcmp(name, ew_models(host)->name(members->models[i])) == 0;
    label made;
    if (number > 1)
        snprintf(made.text, sizeof made.text, "%.100s %d", name, number);
    else
        snprintf(made.text, sizeof made.text, "%.100s", name);
    return made;
}

static label archive_name(int64_t member) {
    label name;
    snprintf(name.text, sizeof name.text, "member%d", (int)member);
    return name;
}

typedef struct {
    ensemble *pool;
    const ew_rows *rows;
    uint64_t seed;
} refit;

static ew_status fit_member(const ew_host *host, void *context, int64_t member) {
    const refit *job = context;
    if (job->pool->members.weights[member] == 0)
        return EW_OK;
    return ew_models(host)->fit(host, job->pool->members.models[member], job->rows,
                                ew_seed_part(job->seed, member), &job->pool->fits[member]);
}

static ew_status fit(const ew_host *host, const void *given, const ew_rows *rows, uint64_t seed,
                     void **state) {
    const settings *chosen = given;
    ensemble *pool = EW_NEW(host, ensemble, 1);
    if (!pool)
        return EW_FAILED;
    pool->schema = rows->schema;
    member_list *members = &pool->members;
    EW_TRY(list_members(host, chosen, rows->schema, 1, members));
    EW_TRY(cross_validate(host, rows, chosen->folds, chosen->held_out, ew_seed_part(seed, 0),
                          members));
    EW_TRY(host->parallel(host, members->count, fit_member,
                          &(refit){pool, rows, ew_seed_part(seed, 1)}));
    for (int64_t member = 0; member < members->count; member++)
        host->record(host, "member weights", label_of(host, members, member).text,
                     members->weights[member]);
    EW_TRY(calibrate(host, rows, seed, pool));
    if (has_effects(rows->schema))
        host->record(host, "variation in effects", "share kept", members->variation);
    *state = pool;
    return EW_OK;
}

static ew_status save(const ew_host *host, const void *state, const ew_archive *archive) {
    const ensemble *pool = state;
    EW_TRY(archive->write(archive, "places", EW_I64, pool->members.count, pool->members.places));
    EW_TRY(archive->write(archive, "weights", EW_F64, pool->members.count, pool->members.weights));
    EW_TRY(archive->write(archive, "own_spread", EW_F64, 1, &pool->own_spread));
    EW_TRY(archive->write(archive, "variation", EW_F64, 1, &pool->members.variation));
    if (pool->average_effects)
        EW_TRY(archive->write(archive, "average_effects", EW_F64, pool->schema->treatment_count,
                              pool->average_effects));
    for (int64_t member = 0; member < pool->members.count; member++)
        if (pool->fits[member])
            EW_TRY(ew_models(host)->save(host, pool->fits[member], archive,
                                         archive_name(member).text));
    return EW_OK;
}

static ew_status load_calibration(const ew_host *host, const ew_archive *archive, ensemble *pool) {
    EW_TRY(archive->read(archive, "own_spread", EW_F64, 1, &pool->own_spread));
    EW_TRY(archive->read(archive, "variation", EW_F64, 1, &pool->members.variation));
    if (pool->members.variation == 1 || !has_effects(pool->schema))
        return EW_OK;
    const int64_t arms = pool->schema->treatment_count;
    pool->average_effects = EW_NEW(host, double, arms);
    if (!pool->average_effects)
        return EW_FAILED;
    return archive->read(archive, "average_effects", EW_F64, arms, pool->average_effects);
}

/* By their saved places, since a later version of a skipped model may suit the data. */
static ew_status load_members(const ew_host *host, const settings *chosen, const ew_schema *schema,
                              const ew_archive *archive, member_list *members) {
    const ew_components *listed;
    EW_TRY(find_list(host, chosen, schema, &listed));
    members->count = archive->count(archive, "places");
    int sound = members->count >= 1 && members->count <= listed->count;
    if (sound)
        EW_TRY(archive->read(archive, "places", EW_I64, members->count, members->places));
    for (int64_t member = 0; sound && member < members->count; member++) {
        const int64_t place = members->places[member];
        sound = place >= 0 && place < listed->count;
        members->models[member] = sound ? listed->items[place] : NULL;
    }
    return sound ? EW_OK
                 : EW_REFUSE(host, "the saved auto model has damaged members; fit it again");
}

static ew_status load(const ew_host *host, const void *chosen, const ew_schema *schema,
                      const ew_archive *archive, void **state) {
    ensemble *pool = EW_NEW(host, ensemble, 1);
    if (!pool)
        return EW_FAILED;
    pool->schema = schema;
    member_list *members = &pool->members;
    EW_TRY(load_members(host, chosen, schema, archive, members));
    EW_TRY(archive->read(archive, "weights", EW_F64, members->count, members->weights));
    EW_TRY(load_calibration(host, archive, pool));
    double total = 0;
    for (int64_t member = 0; member < members->count; member++) {
        total += members->weights[member] >= 0 ? members->weights[member] : NAN;
        if (members->weights[member] > 0)
            EW_TRY(ew_models(host)->load(host, members->models[member], schema, archive,
                                         archive_name(member).text, &pool->fits[member]));
    }
    if (!(fabs(total - 1) < 1e-9))
        return EW_REFUSE(host, "the saved auto model has damaged weights; fit it again");
    *state = pool;
    return EW_OK;
}

static const ew_model model = {
    .size = sizeof(ew_model),
    .abilities = EW_MODEL_TWO_ARMS | EW_MODEL_MANY_ARMS | EW_MODEL_BUNDLES | EW_MODEL_NO_TREATMENT |
                 EW_MODEL_CONTINUOUS_OUTCOME | EW_MODEL_BINARY_OUTCOME | EW_MODEL_DRAWS |
                 EW_MODEL_FACTUAL,
    .fit = fit,
    .predict = predict_pooled,
    .save = save,
    .load = load,
    .validate = validate,
};

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "auto",
          .summary = "Several models, weighted by cross-validation, with their draws pooled",
          .vtable = &model, EW_OPTIONS(settings, options))

#include "archive.h"

#include "members.h"
#include "pool.h"

#include <elsewise/sdk/memory.h>
#include <math.h>

static ew_status save_by_arm(const ensemble *pool, const ew_archive *archive, const char *name,
                             const double *values) {
    return values ? archive->write(archive, name, EW_F64, pool->schema->treatment_count, values)
                  : EW_OK;
}

ew_status save_ensemble(const ew_host *host, const void *state, const ew_archive *archive) {
    const ensemble *pool = state;
    const noise_model *noise = &pool->noise;
    EW_TRY(archive->write(archive, "places", EW_I64, pool->members.count, pool->members.places));
    EW_TRY(archive->write(archive, "weights", EW_F64, pool->members.count, pool->members.weights));
    EW_TRY(archive->write(archive, "shares", EW_F64, pool->members.count, pool->members.shares));
    EW_TRY(archive->write(archive, "own_spread", EW_F64, 1, &pool->own_spread));
    EW_TRY(archive->write(archive, "variation", EW_F64, 1, &pool->members.variation));
    EW_TRY(save_by_arm(pool, archive, "average_effects", pool->average_effects));
    EW_TRY(save_by_arm(pool, archive, "shifts", pool->shifts));
    EW_TRY(save_by_arm(pool, archive, "shift_errors", pool->shift_errors));
    EW_TRY(archive->write(archive, "never_negative", EW_I64, 1, &pool->never_negative));
    EW_TRY(save_features(host, &pool->added, archive));
    if (noise->fit) {
        const double line[] = {noise->intercept, noise->slope, noise->least};
        EW_TRY(archive->write(archive, "noise_line", EW_F64, EW_COUNT(line), line));
        EW_TRY(ew_models(host)->save(host, noise->fit, archive, "noise"));
    }
    for (int64_t member = 0; member < pool->members.count; member++)
        if (pool->fits[member])
            EW_TRY(ew_models(host)->save(host, pool->fits[member], archive,
                                         ew_name("member%ld", member).text));
    return EW_OK;
}

static ew_status load_by_arm(const ew_host *host, const ensemble *pool, const ew_archive *archive,
                             const char *name, double **values) {
    if (archive->count(archive, name) < 0 || !has_effects(pool->schema))
        return EW_OK;
    *values = EW_NEW(host, double, pool->schema->treatment_count);
    return *values ? archive->read(archive, name, EW_F64, pool->schema->treatment_count, *values)
                   : EW_FAILED;
}

static ew_status load_calibration(const ew_host *host, const ew_archive *archive, ensemble *pool) {
    EW_TRY(archive->read(archive, "own_spread", EW_F64, 1, &pool->own_spread));
    EW_TRY(archive->read(archive, "variation", EW_F64, 1, &pool->members.variation));
    if (archive->count(archive, "never_negative") >= 0)
        EW_TRY(archive->read(archive, "never_negative", EW_I64, 1, &pool->never_negative));
    EW_TRY(load_by_arm(host, pool, archive, "average_effects", &pool->average_effects));
    EW_TRY(load_by_arm(host, pool, archive, "shifts", &pool->shifts));
    return load_by_arm(host, pool, archive, "shift_errors", &pool->shift_errors);
}

static ew_status load_noise(const ew_host *host, const settings *chosen, const ew_archive *archive,
                            ensemble *pool) {
    if (archive->count(archive, "noise_line") < 0)
        return EW_OK;
    const ew_component *pilot = find_pilot(chosen, pool->schema);
    if (!pilot)
        return ew_refuse_damaged(host, "auto model");
    double line[3];
    EW_TRY(archive->read(archive, "noise_line", EW_F64, EW_COUNT(line), line));
    pool->noise = (noise_model){.intercept = line[0], .slope = line[1], .least = line[2]};
    return ew_models(host)->load(host, pilot, pool->schema, archive, "noise", &pool->noise.fit);
}

/* By their saved places, since a later version of a skipped model may suit the data. */
static ew_status load_members(const ew_host *host, const settings *chosen, const ew_schema *schema,
                              const ew_archive *archive, member_list *members) {
    members->count = archive->count(archive, "places");
    if (members->count < 1 || members->count > MEMBER_LIMIT)
        return ew_refuse_damaged(host, "auto model");
    EW_TRY(archive->read(archive, "places", EW_I64, members->count, members->places));
    for (int64_t member = 0; member < members->count; member++)
        if (!(members->models[member] = member_at(chosen, schema, members->places[member])))
            return ew_refuse_damaged(host, "auto model");
    const char *shares = archive->count(archive, "shares") < 0 ? "weights" : "shares";
    EW_TRY(archive->read(archive, shares, EW_F64, members->count, members->shares));
    return archive->read(archive, "weights", EW_F64, members->count, members->weights);
}

ew_status load_ensemble(const ew_host *host, const void *chosen, const ew_schema *schema,
                        const ew_archive *archive, void **state) {
    ensemble *pool = EW_NEW(host, ensemble, 1);
    if (!pool)
        return EW_FAILED;
    EW_TRY(load_features(host, find_propensity(chosen), schema, archive, &pool->added));
    schema = pool->schema = pool->added.schema;
    member_list *members = &pool->members;
    EW_TRY(load_members(host, chosen, schema, archive, members));
    EW_TRY(load_calibration(host, archive, pool));
    EW_TRY(load_noise(host, chosen, archive, pool));
    double total = 0;
    for (int64_t member = 0; member < members->count; member++) {
        const double weight = members->weights[member], share = members->shares[member];
        total +=
            weight >= 0 && share >= 0 && (weight > 0) == (share > 0) ? (weight + share) / 2 : NAN;
        if (members->weights[member] > 0)
            EW_TRY(ew_models(host)->load(host, members->models[member], schema, archive,
                                         ew_name("member%ld", member).text, &pool->fits[member]));
    }
    if (!(fabs(total - 1) < 1e-9))
        return ew_refuse_damaged(host, "auto model");
    *state = pool;
    return EW_OK;
}

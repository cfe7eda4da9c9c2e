/* Each arm's probability, from any model of a binary outcome.
 *
 * A few arms are each set against the rest. Many are divided in two again and again, like with
 * like, and an arm's probability is the product along its path: the nested dichotomies of Frank and
 * Kramer (2004). A row is then fitted about log2(arms) times, and like arms share their rows. */
#include "basics/dichotomies.h"

#include <elsewise/sdk/fits.h>
#include <elsewise/sdk/memory.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>

enum { FEW_ARMS = 5 };

/* There is a fit for each arm, or for each dichotomy in the place of its `middle`. */
struct ew_propensity {
    const ew_schema *schema; /* of the regressions */
    int64_t arms;
    ew_dichotomies nested; /* all NULL if each arm is set against the rest */
    ew_fit **fits;
};

static int has_fit(const ew_propensity *fitted, int64_t place) {
    if (fitted->nested.order)
        return place > 0 && fitted->nested.shares[place] == 0;
    return place > 0 || fitted->arms != 2;
}

static ew_propensity *new_propensity(const ew_host *host, const ew_schema *schema) {
    ew_propensity *fitted = EW_NEW(host, ew_propensity, 1);
    if (!fitted)
        return NULL;
    *fitted = (ew_propensity){.schema = ew_regression_schema(host, schema, EW_OUTCOME_BINARY),
                              .arms = schema->treatment_count,
                              .fits = EW_NEW(host, ew_fit *, schema->treatment_count)};
    return fitted->schema && fitted->fits ? fitted : NULL;
}

typedef struct {
    ew_propensity *fitted;
    const ew_component *model;
    ew_rows rows;
    const int64_t *starts; /* of each place's rows, if the arms are nested */
    uint64_t seed;
} fitting;

static ew_status fit_place(const ew_host *host, void *context, int64_t task) {
    const fitting *job = context;
    const ew_dichotomies *nested = &job->fitted->nested;
    const int64_t place = task + !has_fit(job->fitted, 0);
    if (!has_fit(job->fitted, place))
        return EW_OK;
    const int64_t first = job->starts ? job->starts[nested->firsts[place]] : 0;
    const int64_t end = job->starts ? job->starts[nested->ends[place]] : job->rows.count;
    ew_rows rows = ew_rows_slice(&job->rows, first, end - first);
    double *chosen = EW_NEW(host, double, rows.count);
    const int32_t *no_treatment = EW_NEW(host, int32_t, rows.count);
    if (!chosen || !no_treatment)
        return EW_FAILED;
    for (int64_t i = 0; i < rows.count; i++)
        chosen[i] = job->starts ? first + i >= job->starts[place] : rows.treatments[i] == place;
    rows.schema = job->fitted->schema;
    rows.treatments = no_treatment;
    rows.outcomes = chosen;
    EW_TRY(ew_models(host)->fit(host, job->model, &rows, ew_seed_part(job->seed, place),
                                &job->fitted->fits[place]));
    host->release(host, no_treatment);
    host->release(host, chosen);
    return EW_OK;
}

ew_status ew_propensity_fit(const ew_host *host, const ew_component *model, const ew_rows *rows,
                            uint64_t seed, const ew_propensity **fitted) {
    fitting job = {new_propensity(host, rows->schema), model, ew_rows_slice(rows, 0, rows->count),
                   .seed = seed};
    *fitted = job.fitted;
    if (!job.fitted)
        return EW_FAILED;
    if (job.fitted->arms > FEW_ARMS)
        EW_TRY(ew_dichotomies_choose(host, rows, &job.fitted->nested, &job.rows, &job.starts));
    EW_TRY(host->parallel(host, job.fitted->arms - !has_fit(job.fitted, 0), fit_place, &job));
    if (job.starts)
        ew_rows_release(host, &job.rows);
    return EW_OK;
}

static void divide_chances(const ew_dichotomies *nested, int64_t middle, double upper,
                           double *chances) {
    for (int64_t place = nested->firsts[middle]; place < nested->ends[middle]; place++)
        chances[nested->order[place]] *= place < middle ? 1 - upper : upper;
}

ew_status ew_propensity_predict(const ew_host *host, const ew_propensity *fitted,
                                const ew_rows *rows, double *probabilities) {
    const int64_t arms = fitted->arms;
    const ew_dichotomies *nested = &fitted->nested;
    ew_rows plain = ew_rows_covariates(rows);
    plain.schema = fitted->schema;
    double *chosen = EW_NEW(host, double, rows->count);
    if (!chosen)
        return EW_FAILED;
    for (int64_t cell = 0; cell < rows->count * arms; cell++)
        probabilities[cell] = 1;
    for (int64_t place = !has_fit(fitted, 0); place < arms; place++) {
        const int is_fitted = has_fit(fitted, place);
        if (is_fitted)
            EW_TRY(ew_predict_means(host, fitted->fits[place], &plain, 0, chosen));
        for (int64_t i = 0; i < rows->count; i++)
            if (nested->order)
                divide_chances(nested, place, is_fitted ? chosen[i] : nested->shares[place],
                               probabilities + i * arms);
            else
                probabilities[i * arms + place] = chosen[i];
    }
    host->release(host, chosen);
    for (double *row = probabilities; row < probabilities + rows->count * arms; row += arms) {
        if (arms == 2)
            row[0] = 1 - row[1];
        double total = 0;
        for (int64_t arm = 0; arm < arms; arm++)
            total += row[arm];
        for (int64_t arm = 0; arm < arms; arm++)
            row[arm] = total > 0 ? row[arm] / total : 1.0 / arms;
    }
    return EW_OK;
}

void ew_propensity_discard(const ew_host *host, const ew_propensity *fitted) {
    for (int64_t place = 0; place < fitted->arms; place++)
        if (has_fit(fitted, place))
            ew_models(host)->discard(host, fitted->fits[place]);
}

ew_status ew_propensity_save(const ew_host *host, const ew_propensity *fitted,
                             const ew_archive *archive) {
    EW_TRY(ew_dichotomies_save(&fitted->nested, fitted->arms, archive));
    for (int64_t place = 0; place < fitted->arms; place++)
        if (has_fit(fitted, place))
            EW_TRY(ew_models(host)->save(host, fitted->fits[place], archive,
                                         ew_name("propensity%ld", place).text));
    return EW_OK;
}

ew_status ew_propensity_load(const ew_host *host, const ew_component *model,
                             const ew_schema *schema, const ew_archive *archive,
                             const ew_propensity **fitted) {
    ew_propensity *loaded = new_propensity(host, schema);
    if (!loaded)
        return EW_FAILED;
    *fitted = loaded;
    EW_TRY(ew_dichotomies_load(host, loaded->arms, archive, &loaded->nested));
    for (int64_t place = 0; place < loaded->arms; place++)
        if (has_fit(loaded, place))
            EW_TRY(ew_models(host)->load(host, model, loaded->schema, archive,
                                         ew_name("propensity%ld", place).text,
                                         &loaded->fits[place]));
    return EW_OK;
}

/* The search asks for the model's best single estimates, which are cheap. Only a row's shortlist
 * gets draws, and the policy, the budget and the final choice take its bundles as they would arms.
 */
#include "run/best.h"

#include "advice/search.h"
#include "advice/stand_ins.h"
#include "base/journal.h"
#include "host/fits.h"
#include "run/costs.h"

#include <elsewise/sdk/decision.h>
#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>
#include <string.h>

static bool has_policy_that(const predictor *fitted, uint32_t needs) {
    FOR_EACH (const fitted_policy, policy, fitted->policies)
        if (policy->component->plugin->policy.needs & needs)
            return true;
    return false;
}

ew_status best_prepare(const ew_host *host, predictor *fitted, const ew_rows *rows) {
    EW_TRY(ew_unseen_find(host, rows, &fitted->unseen));
    return has_policy_that(fitted, EW_POLICY_NEEDS_DRAWS)
               ? ew_stand_ins_make(host, rows, fitted->seed, &fitted->stand_ins)
               : EW_OK;
}

ew_status read_given_bundles(const ew_host *host, const ew_request *asked, const ew_schema *schema,
                             ew_rows *given) {
    ew_encoded read = {0};
    if (asked->bundles)
        runtime_of(host)->frame = asked->bundles;
    if (asked->treatments || asked->bundles)
        TRY_AT(host,
               ew_encode_file(host, asked->treatments, asked->encoding, schema, EW_READ_TREATMENTS,
                              &read),
               "%s", ew_request_name(asked, "treatments").text);
    *given = read.rows;
    return EW_OK;
}

static ew_status value_bundles(const ew_host *parent, const void *context, const ew_rows *rows,
                               int64_t asked, const int32_t *bundles, double *values) {
    const predictor *plain = context;
    const ew_host *host = NEED(scope_open(parent));
    ew_query query = {sizeof query, .rows = rows, asked, bundles, .draws = plain->draws};
    const ew_draws *draws = NEED(draws_new(host, &query));
    EW_TRY(predictor_ask(host, plain, &query, draws));
    const double sign = plain->schema->lower_is_better ? -1 : 1;
    for (int64_t cell = 0; cell < rows->count * asked; cell++)
        values[cell] = sign * ew_average(draws->mean + cell * query.draws, query.draws);
    return scope_end(host, EW_OK);
}

static ew_status plan_search(const ew_host *host, const predictor *fitted, const ew_request *asked,
                             ew_bundle_search *search) {
    const int64_t flags = fitted->schema->treatment_count;
    predictor *plain = NEED(NEW(host, predictor, 1));
    *plain = predictor_for_estimates(fitted);
    ew_rows given;
    EW_TRY(read_given_bundles(host, asked, fitted->schema, &given));
    *search = (ew_bundle_search){flags,
                                 asked->most && asked->most < flags ? asked->most : flags,
                                 given.count,
                                 given.treatments,
                                 .thrifty = !isnan(asked->spend),
                                 .values = value_bundles,
                                 .context = plain};
    bool any_allowed = false;
    for (int64_t c = 0; c < given.count; c++) {
        int64_t size = 0;
        for (int64_t k = 0; k < flags; k++)
            size += given.treatments[c * flags + k];
        any_allowed |= size > 0 && size <= search->most;
    }
    if (given.schema && !any_allowed)
        return EW_REFUSE(host, "%s has no bundle of 1 to %ld flags to choose; add one%s",
                         ew_request_name(asked, "treatments").text, (long)search->most,
                         asked->most ? ", or allow more flags" : "");
    return given.schema ? EW_OK : ew_list_few_bundles(host, search);
}

typedef struct {
    const predictor *fitted;
    const ew_bundle_search *search;
    ew_rows rows;
    row_costs flag_costs;
    ew_shortlists lists;
    ew_summary *result;
} choosing;

static ew_status choose_for_block(const ew_host *parent, void *context, int64_t index) {
    const choosing *job = context;
    const ew_host *host = NEED(scope_open(parent));
    const int64_t most = ew_search_block_rows(job->search), first = index * most;
    const int64_t length = job->result->asked, left = job->rows.count - first;
    const ew_rows rows = ew_rows_slice(&job->rows, first, left < most ? left : most);
    const ew_shortlists lists = {job->lists.bundles + first * length * job->search->flags,
                                 job->lists.costs + first * length};
    EW_TRY(ew_search_bundles(host, job->search, &rows,
                             job->flag_costs.costs + first * job->flag_costs.stride,
                             job->flag_costs.stride, lists));
    ew_query query = {sizeof query, .rows = &rows, length, lists.bundles,
                      .draws = job->fitted->draws};
    const ew_draw_block block = {first, &query, NEED(draws_new(host, &query)),
                                 NEED(NEW(host, double, (length * query.draws)))};
    EW_TRY(predictor_ask(host, job->fitted, &query, block.draws));
    EW_TRY(ew_summarise(host, &block, NULL, job->fitted->level, job->result));
    EW_TRY(scope_end(host, predictor_score(host, job->fitted, &block, job->result)));
    return parent->progress(parent, (double)(first + rows.count) / job->rows.count);
}

/* Summarises each row's shortlist. The job's own lists are the summary's bundles and costs. */
static ew_status shortlist(const ew_host *host, choosing *job) {
    const int64_t count = job->rows.count, length = ew_shortlist_length(job->search);
    const int64_t most = ew_search_block_rows(job->search);
    const bool ranged = job->fitted->draws > 1;
    job->lists = (ew_shortlists){NEED(NEW(host, int32_t, (count * length * job->search->flags))),
                                 NEED(NEW(host, double, (count * length)))};
    job->result = NEED(NEW(host, ew_summary, 1));
    *job->result = (ew_summary){count,
                                length,
                                .factual = job->rows.outcomes,
                                .bundles = job->lists.bundles,
                                .mean = NEED(NEW(host, double, (count * length))),
                                .low = ranged ? NEED(NEW(host, double, (count * length))) : NULL,
                                .high = ranged ? NEED(NEW(host, double, (count * length))) : NULL,
                                .scores = NEED(NEW(host, double, count)),
                                .costs = job->lists.costs,
                                .cost_stride = length};
    return host->parallel(host, (count + most - 1) / most, choose_for_block, job);
}

/* A score that reads the draws depends on the costs and the limits, so the training rows' scores
 * for their own bundles say nothing of it. The stand-ins go through the same search instead. */
static ew_status find_threshold(const ew_host *host, const ew_request *asked, choosing job,
                                double *threshold) {
    predictor judge = *job.fitted;
    const bool factual = job.rows.outcomes;
    if (!judge.unseen.pairs)
        return EW_REFUSE(host,
                         "this model was saved by an earlier release, whose policies cannot judge "
                         "the choice of a bundle; %s, or leave out %s",
                         ew_refit(host), ew_request_name(asked, "policy").text);
    if (has_policy_that(&judge, EW_POLICY_NEEDS_DRAWS)) {
        if (judge.stand_ins.count == 0)
            return EW_REFUSE(host, "the study had too few rows to set a threshold; leave out %s",
                             ew_request_name(asked, "policy").text);
        if (asked->cost_column.count > 0)
            ew_log(host, EW_LOG_NOTE,
                   "the policy's threshold takes no account of %s, so the share that it withholds "
                   "may be far from %g",
                   ew_request_name(asked, "cost_column").text, asked->reject_rate);
        job.rows = factual ? judge.stand_ins : ew_rows_covariates(&judge.stand_ins);
        EW_TRY(shortlist(host, &job));
        judge.policies.items = NEED(scope_copy(host, judge.policies.items, sizeof(fitted_policy)));
        judge.training_count = job.rows.count;
        EW_TRY(predictor_learn_thresholds(host, &judge, job.result));
    }
    *threshold = policy_threshold(&judge, 0, factual, asked->reject_rate);
    return EW_OK;
}

static int64_t best_listed(const ew_schema *schema, const ew_summary *lists, int64_t row) {
    return ew_best_arm(schema, lists->mean + row * lists->asked, lists->costs + row * lists->asked,
                       lists->asked);
}

static ew_status unseen_kind(const ew_host *host, const choosing *job, int64_t row, int64_t place,
                             const char **kind) {
    const int64_t cell = row * job->result->asked + place;
    return ew_unseen_kind(host, job->fitted->schema, &job->fitted->unseen,
                          job->lists.bundles + cell * job->search->flags, kind);
}

/* Withholds a row whose best bundle is of an unseen kind. No budget can buy it another such. */
static ew_status withhold_unseen(const ew_host *host, const choosing *job, ew_advice *row) {
    const int64_t best = best_listed(job->fitted->schema, job->result, row->row);
    for (int64_t place = 1; place < job->result->asked && !row->reason; place++) {
        const char *kind;
        EW_TRY(unseen_kind(host, job, row->row, place, &kind));
        if (kind && place == best)
            row->reason = NEED(ew_format(host, "few training rows had %s", kind));
        else if (kind)
            job->lists.costs[row->row * job->result->asked + place] = INFINITY;
        host->release(host, kind);
    }
    return EW_OK;
}

static ew_status warn_of_unseen(const ew_host *host, const ew_request *asked, const choosing *job,
                                ew_advice_list advice) {
    const char *example = NULL, *kind;
    int64_t count = 0;
    for (const ew_advice *row = advice.items; row < advice.items + advice.count; row++) {
        EW_TRY(unseen_kind(host, job, row->row, row->allotted, &kind));
        count += kind != NULL;
        host->release(host, example ? kind : NULL);
        example = example ? example : kind;
    }
    if (example)
        ew_log(host, EW_LOG_WARNING,
               "%ld of %ld rows get a bundle unlike any in the study, whose effect is a guess: "
               "fewer than five training rows had %s. Limit the choice with %s or %s, or withhold "
               "them with the policy novelty",
               (long)count, (long)advice.count, example, ew_request_name(asked, "most").text,
               ew_request_name(asked, "treatments").text);
    return EW_OK;
}

/* Cuts the summary down to the empty bundle and each row's own: the one that it gets or, if it is
 * withheld, its best. Each row moves towards the start, so none is overwritten early. */
static void keep_chosen(const choosing *job, ew_advice_list advice) {
    ew_summary *lists = job->result;
    const int64_t flags = job->search->flags, length = lists->asked;
    for (int64_t i = 0; i < advice.count; i++) {
        ew_advice *row = &advice.items[i];
        const int64_t place =
            row->reason ? best_listed(job->fitted->schema, lists, i) : row->allotted;
        memmove(job->lists.bundles + i * flags, lists->bundles + (i * length + place) * flags,
                flags * sizeof *lists->bundles);
        const double control = lists->mean[i * length], own = lists->mean[i * length + place];
        lists->mean[2 * i] = control;
        lists->mean[2 * i + 1] = own;
        if (lists->low) {
            lists->low[i] = place ? lists->low[i * (length - 1) + place - 1] : 0;
            lists->high[i] = place ? lists->high[i * (length - 1) + place - 1] : 0;
        }
        row->allotted = place > 0;
    }
    lists->asked = 2;
    lists->costs = NULL;
}

ew_status best_advise(const ew_host *host, const predictor *fitted, const char *path,
                      const ew_request *asked, const ew_encoded *read, ew_advice_list *advice) {
    ew_bundle_search search;
    choosing job = {fitted, &search, .rows = read->rows};
    row_costs own_costs;
    double threshold = INFINITY;
    EW_TRY(costs_of_flags(host, path, asked, &read->rows, &job.flag_costs, &own_costs));
    EW_TRY(plan_search(host, fitted, asked, &search));
    EW_TRY(journal_stage(host, "predict"));
    if (asked->policy)
        EW_TRY(find_threshold(host, asked, job, &threshold));
    job.flag_costs = own_costs;
    EW_TRY(shortlist(host, &job));

    const bool guarded =
        has_policy_that(fitted, EW_POLICY_NEEDS_SEEN_BUNDLES) && asked->reject_rate;
    EW_TRY(predictor_withhold(host, fitted, job.result, read->doubts, threshold, advice));
    for (int64_t i = 0; guarded && i < advice->count; i++)
        EW_TRY(withhold_unseen(host, &job, &advice->items[i]));
    EW_TRY(ew_advise(host, asked, &read->rows, NULL, job.result, *advice));
    if (fitted->unseen.pairs)
        EW_TRY(warn_of_unseen(host, asked, &job, *advice));
    else
        ew_log(host, EW_LOG_NOTE,
               "this model was saved by an earlier release, and cannot tell whether a bundle is "
               "unlike any in the study; %s for that",
               ew_refit(host));
    keep_chosen(&job, *advice);
    return EW_OK;
}

#include "run/questions.h"

#include "base/digest.h"
#include "base/journal.h"
#include "base/json.h"
#include "host/data.h"
#include "run/estimators.h"
#include "run/model_rows.h"

#include <elsewise/sdk/inference.h>
#include <math.h>
#include <string.h>

/* Each reading costs a run of the estimator, so further ones are tried only together. */
enum { MOST_TRIED_ALONE = 12 };

/* Two answers differ to a reader if one interval is this many times as wide as the other. */
static const double WIDTH_RATIO = 2;

typedef struct {
    const run_job *job;
    setting_list settings;
} rereading;

static ew_status take_answer(const ew_host *host, const answer *given, const char *quantity,
                             reading *read) {
    const ew_finding *blocking = blocking_finding((answer_list){1, (answer *)given});
    read->obstacle = blocking ? blocking->headline : "";
    FOR_EACH (const ew_estimate, one, given->estimates)
        if (strcmp(one->quantity, quantity) == 0 && strcmp(one->group, "all") == 0)
            NEED(ADD(host, read->estimates, *one));
    return EW_OK;
}

static ew_status answer_otherwise(const ew_host *host, const rereading *plan, answer *given) {
    memory_cache cache = {.host = host};
    run_job other = *plan->job;
    other.fetch = fetch_from_memory;
    other.owner = &cache;
    other.keep_table = NULL;
    EW_TRY(with_own_settings(host, other.pipeline, other.dataset, plan->settings, &other.dataset));
    EW_TRY(screen_dataset(host, other.pipeline, other.dataset, &other.screened));
    EW_TRY(data_load(host, other.screened.dataset, other.pipeline->seed, other.replicate,
                     &other.data));
    EW_TRY(choose_design(host, &other));
    labelled_component design;
    if (other.design) {
        design = *other.design;
        EW_TRY(with_own_settings(host, other.pipeline, other.dataset, plan->settings,
                                 &design.component));
        other.design = &design;
    }
    return main_estimator_run(host, &other, given);
}

/* What it says of the other reading would only confuse. One that is refused has no estimates. */
static ew_status make_reading(const ew_host *host, const void *plan, tensor_file *file) {
    const ew_host *apart = NEED(scope_open_apart(host));
    answer given = {0};
    const ew_status status = answer_otherwise(apart, plan, &given);
    EW_TRY(status == EW_BAD_INPUT ? EW_OK : status);
    given.plots.count = 0;
    return scope_end(apart, fields_put(host, answer_fields, &given, tensors_description(file)));
}

static ew_status reread(const ew_host *host, const run_job *job, setting_list settings,
                        reading *read) {
    const char *quantity;
    const labelled_component *estimator = main_estimator_of(job, &quantity);
    shared_work work = work_of_estimator(job, estimator);
    work.name = "reading";
    work.digest = digest_text(work.digest, read->setting);
    work.make = make_reading;
    work.context = &(rereading){job, settings};
    const tensor_file *file;
    answer given;
    EW_TRY(once_a_replicate(host, job, &work, &file));
    EW_TRY(fields_from_json(host, answer_fields, tensors_description(file), &given));
    return take_answer(host, &given, quantity, read);
}

/* By more than a standard error, in place or in width. An estimate from fewer of the same rows also
 * differs by chance, with the difference of their variances (Hausman 1978). */
static bool estimates_differ(const ew_estimate *given, const ew_estimate *other, int64_t traits) {
    const double widths[] = {given->high - given->low, other->high - other->low};
    const double excess = pow(other->standard_error, 2) - pow(given->standard_error, 2);
    const double by_chance = traits & EW_SUSPECTS_ROWS ? 2 * sqrt(fmax(excess, 0)) : 0;
    const double error = fmin(given->standard_error, other->standard_error);
    return fabs(given->value - other->value) > fmax(error, by_chance) ||
           widths[0] > WIDTH_RATIO * widths[1] ||
           (by_chance == 0 && widths[1] > WIDTH_RATIO * widths[0]);
}

static bool readings_differ(const reading *given, const reading *other, int64_t traits) {
    if (*given->obstacle || *other->obstacle)
        return !*given->obstacle || !*other->obstacle || traits & EW_SUSPECTS_LEAK;
    FOR_EACH (const ew_estimate, one, given->estimates)
        FOR_EACH (const ew_estimate, twin, other->estimates)
            if (strcmp(one->treatment, twin->treatment) == 0 && estimates_differ(one, twin, traits))
                return true;
    return false;
}

/* A question is decisive if no estimate could show it to be harmless. A reading that the dataset
 * refuses is no rival. */
static ew_status settle(const ew_host *host, const run_job *job, const suspicion *raised,
                        reading given, bool tried, question_list *questions) {
    reading other = {raised->otherwise.premise, .obstacle = ""};
    const bool has_answer = given.estimates.count > 0 || *given.obstacle;
    given.premise = raised->as_given.premise;
    EW_TRY(setting_text(host, job->pipeline, job->dataset, &raised->as_given, &given.setting));
    EW_TRY(setting_text(host, job->pipeline, job->dataset, &raised->otherwise, &other.setting));
    data_question asked = {raised->check, raised->column, .text = raised->question};
    if (raised->traits & EW_SUSPECTS_ADVICE) {
        other.estimates = given.estimates;
        other.obstacle = given.obstacle;
    } else if (raised->otherwise.flags || !has_answer) {
        asked.decisive = true;
    } else if (tried) {
        EW_TRY(reread(host, job, raised->otherwise.settings, &other));
        asked.decisive = readings_differ(&given, &other, raised->traits);
    }
    asked.withholds_advice = asked.decisive || raised->traits & EW_SUSPECTS_ADVICE;
    NEED(ADD(host, asked.readings, given));
    NEED(ADD(host, asked.readings, other));
    return ADD(host, *questions, asked) ? EW_OK : EW_FAILED;
}

static bool can_be_tried(const suspicion *raised) {
    return !raised->otherwise.flags && !(raised->traits & EW_SUSPECTS_ADVICE);
}

static ew_status join(const ew_host *host, const suspicion *raised, suspicion *all) {
    all->column =
        NEED(ew_format(host, "%s%s%s", all->column, *all->column ? ", " : "", raised->column));
    all->traits &= raised->traits;
    FOR_EACH (const ew_setting, setting, raised->as_given.settings)
        NEED(ADD(host, all->as_given.settings, *setting));
    FOR_EACH (const ew_setting, setting, raised->otherwise.settings)
        NEED(ADD(host, all->otherwise.settings, *setting));
    return EW_OK;
}

/* Suspects can hide each other, as two copies of one leak do. So those of `check` are tried
 * together or, for NULL, those of all checks. That is decisive only if it gives an answer that no
 * decisive question before it does. */
static ew_status settle_together(const ew_host *host, const run_job *job, const char *check,
                                 reading given, question_list *questions) {
    suspicion all = {
        JOINT_CHECK,           "", NULL, EW_SUSPECTS_ROWS, {.premise = "none is at fault"},
        {.premise = "all are"}};
    const char *last = "";
    int64_t count = 0;
    FOR_EACH (const suspicion, raised, job->screened.suspicions) {
        if (!can_be_tried(raised) || (check && strcmp(raised->check, check) != 0))
            continue;
        EW_TRY(join(host, raised, &all));
        count += check || strcmp(raised->check, last) != 0;
        last = raised->check;
    }
    if (count < 2 || given.estimates.count == 0)
        return EW_OK;
    all.question = NEED(
        ew_format(host, "These are all in doubt, and one can hide another: %s. Are they at fault?",
                  all.column));
    EW_TRY(settle(host, job, &all, given, true, questions));
    data_question *joint = &questions->items[questions->count - 1];
    for (const data_question *one = questions->items; one < joint; one++)
        if (one->decisive && one->readings.items[1].estimates.count > 0)
            joint->decisive &=
                readings_differ(&one->readings.items[1], &joint->readings.items[1], all.traits);
    joint->withholds_advice = joint->decisive;
    return EW_OK;
}

/* For a caller that sees only messages. */
static ew_status warn_of(const ew_host *host, const data_question *asked) {
    const char *text = asked->text;
    FOR_EACH (const reading, read, asked->readings) {
        const ew_estimate *one = read->estimates.items;
        const char *figure = asked->decisive && read->estimates.count > 0
                                 ? ew_format(host, "the effect is %.4g (%.4g to %.4g); ",
                                             one->value, one->low, one->high)
                                 : "";
        text = NEED(ew_format(host, "%s If %s: %s`%s`.", text, read->premise, NEED(figure),
                              ew_as_typed(host, read->setting)));
    }
    ew_log(host, EW_LOG_WARNING, OPEN_QUESTION "%s", text);
    return EW_OK;
}

ew_status questions_settle(const ew_host *host, const run_job *job, run_record *record) {
    if (job->screened.suspicions.count == 0)
        return EW_OK;
    EW_TRY(journal_stage(host, "questions"));
    const char *quantity;
    const labelled_component *estimator = main_estimator_of(job, &quantity);
    reading given = {.obstacle = ""};
    if (estimator)
        EW_TRY(take_answer(host, FIND(record->answers, estimator->label), quantity, &given));
    int64_t tried = 0;
    FOR_EACH (const suspicion, raised, job->screened.suspicions) {
        tried += can_be_tried(raised);
        EW_TRY(settle(host, job, raised, given, tried <= MOST_TRIED_ALONE, &record->questions));
    }
    FOR_EACH (const labelled_component, check, job->pipeline->checks)
        EW_TRY(settle_together(host, job, check->label, given, &record->questions));
    EW_TRY(settle_together(host, job, NULL, given, &record->questions));
    FOR_EACH (data_question, asked, record->questions) {
        FOR_EACH (reading, read, asked->readings)
            read->estimates.count *= !*read->obstacle;
        if (asked->withholds_advice)
            EW_TRY(warn_of(host, asked));
    }
    return EW_OK;
}

static ew_status withhold_answer(const ew_host *host, ew_texts quantities, answer *given) {
    const answer before = *given;
    given->estimates.count = 0;
    given->estimates.items = NULL;
    FOR_EACH (ew_estimate, one, before.estimates) {
        if (FIND(quantities, one->quantity)) {
            ew_estimate *blank = NEED(ADD(host, given->estimates, *one));
            blank->value = blank->standard_error = blank->low = blank->high = NAN;
            blank->p_value = NAN;
            one->quantity = NEED(ew_format(host, WITHHELD "%s", one->quantity));
        }
        NEED(ADD(host, given->estimates, *one));
    }
    return EW_OK;
}

const char *flaw_of_model(const run_job *job, const ew_schema *its_schema) {
    if (!job->pipeline->models_apply)
        return "the model takes no account of the study's design";
    return has_instruments(job) && its_schema->instrument_count == 0
               ? "the model takes no account of the instrument"
               : NULL;
}

/* Any estimator's blocking finding undermines the main answer, and its own. */
ew_status withhold_estimates(const ew_host *host, const run_job *job, bool model_is_flawed,
                             run_record *record) {
    const bool open = decisive_question(record->questions);
    FOR_EACH (average_effect, effect, record->effects)
        if (model_is_flawed && strcmp(effect->estimator, "model") == 0)
            effect->value = NO_INTERVAL;
    if (!open && !blocking_finding(record->answers))
        return EW_OK;
    const labelled_component *main = main_estimator_of(job, &(const char *){0});
    FOR_EACH (answer, given, record->answers)
        if (given->of_model ? lead_finding(given) != NULL
                            : open || blocking_finding((answer_list){1, given}) ||
                                  (main && given == FIND(record->answers, main->label)))
            EW_TRY(withhold_answer(host, job->pipeline->withheld, given));

    /* Against ground truth, a model's own average is a score and no claim. */
    FOR_EACH (average_effect, effect, record->effects)
        if (!record->data.truth || strcmp(effect->estimator, "model") != 0)
            effect->value = NO_INTERVAL;
    return EW_OK;
}

/* No person's effect can be known from an instrument that gives no average. */
static const char *flaw_of_instrument(answer *design) {
    FOR_EACH (const ew_estimate, one, design->estimates)
        if (strcmp(one->quantity, "first_stage_f") == 0 && strcmp(one->group, "all") == 0 &&
            !(one->value >= EW_STRONG_F))
            return "the instrument is too weak";
    return blocking_finding((answer_list){1, design})
               ? "the instrument gives no average effect; the report says why"
               : NULL;
}

ew_status reason_to_withhold(const ew_host *host, const run_job *job, const run_record *record,
                             const char **reason) {
    *reason = job->design && has_instruments(job)
                  ? flaw_of_instrument(FIND(record->answers, job->design->label))
                  : NULL;
    FOR_EACH (const data_question, asked, record->questions)
        if (asked->withholds_advice && !*reason)
            *reason = NEED(ew_format(host, OPEN_QUESTION "%s", asked->text));
    return EW_OK;
}

/* The effect on those whom instruments move (Imbens and Angrist 1994): their effect on the outcome,
 * over that on the treatment or dose. instrumented.h has those two, and inversion.h the interval.
 */
#include "../adjustment.h"
#include "../claims.h"
#include "../groups.h"
#include "../overlap.h"
#include "../ratio.h"
#include "../restated.h"
#include "account.h"
#include "inversion.h"
#include "validation.h"

#include <float.h>

#define SECTION "The instrument"

/* Below these p-values, instruments that disagree draw a warning, and then leave no answer. */
static const double DOUBTFUL_P = 0.01, BLOCKING_P = 0.001;

enum { MOST_NAMED_TERMS = 5 };

typedef struct {
    ew_texts instruments, by;
} settings;

static const ew_option options[] = {
    {"instrument", EW_COLUMNS(settings, instruments), .required = 1, .holds = EW_HOLDS_INSTRUMENTS,
     .help = "One or more columns that move the outcome only through the treatment"},
    {"by", EW_TEXTS(settings, by), .help = "Covariates whose groups each get their own effect"},
};

typedef struct {
    writer out;
    double level;
    ew_texts names;
    instrumented study;
    reduced_forms forms; /* of all rows, until the groups' take their place */
} analysis;

static ew_status validate(const ew_host *host, const void *given, const ew_data *data) {
    const ew_texts by = ((const settings *)given)->by,
                   names = ((const settings *)given)->instruments;
    EW_TRY(validate_instruments(host, data, names));
    for (int64_t c = 0; c < by.count; c++)
        for (int64_t k = 0; k < names.count; k++)
            if (strcmp(by.items[c], names.items[k]) == 0)
                return EW_REFUSE(host, "'by' names the instrument itself; remove it");
    return validate_columns(host, data->train->rows->schema, "by", by);
}

/* As in "'a', 'b' and 'c'". */
static const char *names_words(analysis *work, const char *quote) {
    const char *text = "";
    for (int64_t k = 0, count = work->names.count; k < count; k++)
        text = words(&work->out, "%s%s%s%.200s%s", text,
                     k == 0          ? ""
                     : k + 1 < count ? ", "
                                     : " and ",
                     quote, work->names.items[k], quote);
    return text;
}

/* One of two wordings, by the number of instruments. */
static const char *by_number(const analysis *work, const char *one, const char *several) {
    return work->names.count > 1 ? several : one;
}

static ew_estimate bare(double value) {
    return (ew_estimate){.value = value, .standard_error = NAN, .low = NAN, .high = NAN};
}

static ew_status give_line(writer *out, const char *quantity, const char *group, const char *method,
                           ew_estimate line) {
    line.treatment = effect_name(out->schema, 1);
    line.group = group;
    line.method = method;
    return give_quantity(out, quantity, line);
}

static ew_status give_effect(writer *out, inversion found, const char *group) {
    EW_TRY(give_line(out, "effect", group, "On those whom the instrument moves", found.effect));
    return give_line(out, "first_stage_f", group, "The instrument's strength; below 10 it is weak",
                     bare(found.f));
}

static ew_estimate coefficient_of(const analysis *work, int64_t place) {
    const reduced_forms *forms = &work->forms;
    const double variance = forms->covariance[place * (2 * forms->count + 1)];
    return ew_interval_of(
        (ew_estimated_mean){forms->coefficients[place], sqrt(variance), .degrees = forms->degrees},
        work->level);
}

/* Of several terms, each has its own lines, with the others adjusted for. */
static ew_status give_terms(analysis *work) {
    writer *out = &work->out;
    const int count = work->forms.count;
    for (int k = 0; k < count; k++) {
        const instrument_term *term = &work->study.terms.items[k];
        const char *group = count > 1 ? words(out, "instrument=%s", term->name) : NULL;
        if (group)
            EW_TRY(give_effect(out, invert_for_term(&work->forms, k, work->level), group));
        if (term->is_curve)
            continue;
        EW_TRY(give_line(out, "first_stage", group, "The instrument's effect on the treatment",
                         coefficient_of(work, count + k)));
        EW_TRY(give_line(out, "reduced_form", group, "The instrument's effect on the outcome",
                         coefficient_of(work, k)));
    }
    return EW_OK;
}

static ew_status study_column(analysis *work, const char *column) {
    writer *out = &work->out;
    division by;
    EW_TRY(divide_rows(out, work->study.of_outcome->rows, column, MOST_NAMED_LEVELS, &by));
    bool *inside = EW_NEW(out->host, bool, work->study.sample.count);
    double *marks = EW_NEW(out->host, double, 3 * by.count);
    const char **details = EW_NEW(out->host, const char *, by.count);
    if (!inside || !marks || !details)
        return EW_FAILED;
    const double unit = effect_unit(out->schema);
    for (int64_t g = 0; g < by.count; g++) {
        for (int64_t i = 0; i < work->study.sample.count; i++)
            inside[i] = by.of_row[i] == g;
        EW_TRY(fit_reduced_forms(out->host, &work->study, inside, &work->forms));
        const inversion found = invert_test(&work->forms, work->level);
        const bool bounded = isfinite(found.effect.low);
        EW_TRY(give_effect(out, found, group_words(out, &by, g)));
        marks[g] = bounded ? unit * found.effect.value : NAN;
        marks[by.count + g] = bounded ? unit * found.effect.low : NAN;
        marks[2 * by.count + g] = bounded ? unit * found.effect.high : NAN;
        details[g] = bounded ? "" : "the instrument is too weak here";
    }
    out->host->release(out->host, inside);
    const ew_series groups[] = {{sizeof(ew_series), .count = by.count, .y = marks,
                                 .low = marks + by.count, .high = marks + 2 * by.count,
                                 .names = by.labels, .details = details}};
    return give_plot(
        out, (ew_plot){.kind = EW_PLOT_LIST,
                       .section = SECTION,
                       .title = words(out, "The effect on those it moves, by %s", column),
                       .y_label = unit > 1 ? "percentage points" : "effect",
                       .caption = "Each interval is for its own group, with no allowance for "
                                  "looking at several.",
                       EW_SERIES(groups)});
}

static const char *whom_words(analysis *work) {
    writer *out = &work->out;
    const instrumented *study = &work->study;
    const char *treatment = out->schema->treatment_column, *text = "";
    const double moved = work->forms.coefficients[1];
    if (!study->residuals)
        return out->schema->treatment_kind == EW_TREATMENT_DOSE
                   ? words(out,
                           "It %s %s by %s on average, and each row counts by how far it is moved.",
                           moved > 0 ? "raises" : "lowers", treatment,
                           number_words(out, fabs(moved)))
                   : words(out, "They are about %s of the rows, and the data cannot say which.",
                           share_words(out, fmin(fabs(moved), 0.995)));
    for (int64_t k = 0; k < study->terms.count; k++)
        if (study->terms.items[k].is_curve)
            text = words(out, "%s '%s' follows '%s' through a curve, which is used in its place.",
                         text, treatment, study->terms.items[k].name);
    return words(out, "Each row counts by how far it is moved.%s", text);
}

static ew_status tell_answer(analysis *work, inversion found) {
    writer *out = &work->out;
    const char *treatment = out->schema->treatment_column;
    return give_finding(
        out, (ew_finding){.topic = EW_TOPIC_LEAD,
                          .section = SECTION,
                          .headline = words(out, "For those whose %s is moved by %s, %s %s.",
                                            treatment, names_words(work, ""), cause_words(out, 1),
                                            change_words(out, found.effect)),
                          .text = interval_words(out, found.effect, work->level)});
}

static ew_status tell_strength(analysis *work, inversion found) {
    writer *out = &work->out;
    const char *f = number_words(out, found.f), *is = by_number(work, " is", "s are");
    if (!isfinite(found.effect.low))
        return give_caution(
            out, EW_FINDING_GRAVE, "Weak instrument.",
            words(out,
                  "The instrument%s %s %s too weak: %s no clear effect on '%.200s' (first-stage "
                  "F = %s), so the data rule out no range of effects, and the interval is "
                  "unbounded. Find a stronger instrument, or more %s",
                  by_number(work, "", "s"), names_words(work, "'"), by_number(work, "is", "are"),
                  by_number(work, "it has", "they have"), out->schema->treatment_column, f,
                  work->study.sample.clusters ? "clusters" : "rows"));
    const bool weak = found.f < EW_STRONG_F;
    const char *text = words(
        out,
        "This is the effect on those whom the instrument%s (the compliers), and may not hold "
        "for others. %s The instrument%s %s (first-stage F = %s)%s.%s%s",
        by_number(work, " moves", "s move"), whom_words(work), is, weak ? "weak" : "strong enough",
        f, weak ? ", so trust the interval, which allows for that, and not the estimate" : "",
        work->study.sample.weights ? " Each row also counts by its weight." : "",
        unobserved_words(out, work->study.outcomes.missing));
    return give_finding(out, (ew_finding){.topic = EW_TOPIC_ANSWER, .text = text});
}

static ew_status tell_agreement(analysis *work, double p_value) {
    writer *out = &work->out;
    if (isnan(p_value))
        return EW_OK;
    ew_estimate line = bare(p_value);
    line.p_value = fmax(p_value, DBL_MIN);
    EW_TRY(give_line(out, "overidentification_p", NULL, "Whether the instruments agree", line));
    if (p_value >= DOUBTFUL_P)
        return give_finding(
            out, (ew_finding){.section = SECTION,
                              .text = words(out,
                                            "The instruments do not clearly disagree about the "
                                            "effect (%s). A fault that they share would not show.",
                                            p_words(out, p_value))});
    const char *each = "";
    for (int k = 0; k < work->forms.count && k < MOST_NAMED_TERMS; k++) {
        const ew_estimate own = invert_for_term(&work->forms, k, work->level).effect;
        const char *name = work->study.terms.items[k].name;
        each = isfinite(own.low) ? words(out, "%s '%.200s' gives %s.", each, name,
                                         effect_with_interval(out, own, work->level))
                                 : words(out, "%s '%.200s' is too weak alone.", each, name);
    }
    return give_caution(
        out, p_value < BLOCKING_P ? EW_FINDING_GRAVE : EW_FINDING_PLAIN,
        "The instruments disagree.",
        words(out,
              "The instruments give effects that differ beyond chance (%s).%s Either one of them "
              "changes '%.200s' by another path, or they move people whose effects differ. Keep "
              "the one that you trust, and make the others covariates",
              p_words(out, p_value), each, out->schema->outcome_column));
}

static ew_status state_adjustment(writer *out, const instrumented *study, ew_estimate effect) {
    adjustment ratio = {.adjusted = effect};
    EW_TRY(decompose_ratio(out->host, study, &ratio));
    if (!isfinite(ratio.unadjusted.value))
        return EW_OK;
    EW_TRY(
        give_line(out, "unadjusted_effect", NULL, "Wald's ratio (not adjusted)", ratio.unadjusted));
    return tell_adjustments(out, study->of_outcome->rows->schema, &ratio);
}

static ew_status check_overlap(analysis *work) {
    static const char headline[] = "Poor overlap in the instrument.";
    writer *out = &work->out;
    const instrumented *study = &work->study;
    const ew_rows *rows = study->outcomes.question->rows;
    for (int64_t k = 0; study->residuals && k < study->terms.count; k++) {
        const instrument_term *term = &study->terms.items[k];
        leeway left;
        EW_TRY(survey_leeway(out->host, rows, term->values, study->residuals + k * rows->count,
                             &left));
        if (left.poor)
            return tell_no_leeway(out, headline, words(out, "the instrument '%.200s'", term->name),
                                  left);
    }
    overlap found = {0};
    if (!study->residuals)
        EW_TRY(survey_overlap(out, &study->on_outcome.rows, study->on_outcome.propensity, NULL,
                              &found));
    if (!found.poor)
        return EW_OK;
    leeway left = {.column = found.traits->name};
    if (!left.column) /* rows at both ends of a column do not stand out in its mean */
        EW_TRY(survey_leeway(out->host, rows, study->terms.items->values, NULL, &left));
    return give_caution(
        out, EW_FINDING_GRAVE, headline,
        words(out,
              "For %s of the rows the covariates all but decide the instrument '%.200s', so its "
              "effects there are the models' guesses.%s Keep only the kinds of row that have both "
              "of its values",
              share_words(out, found.share), study->terms.items->name,
              decider_words(out, left.column)));
}

static ew_status tell_assumptions(analysis *work) {
    writer *out = &work->out;
    const char *treatment = out->schema->treatment_column, *outcome = out->schema->outcome_column;
    const char *names = names_words(work, "'");
    const char *const assumed[][2] = {
        {"No hidden confounders.",
         words(
             out,
             "The answer needs this only of %s: whatever drives both %s and '%s' is among the "
             "covariates. An estimate that makes no use of the instrument needs it of '%s' itself.",
             names, by_number(work, "it", "them"), outcome, treatment)},
        {"Overlap.", words(out, "%s var%s among rows of every kind. The treatment need not.", names,
                           by_number(work, "ies", "y"))},
        {"The instrument works only through the treatment.",
         words(out, "%s change%s '%s' by no other path than '%s' (exclusion). The data cannot %s.",
               names, by_number(work, "s", ""), outcome, treatment,
               by_number(work, "test this", "test this, beyond whether they agree"))},
        {"Nobody defies the instrument.",
         words(out, "%s moves '%s' the same way for all whom it moves (monotonicity).",
               by_number(work, "It", "Each"), treatment)}};
    for (int64_t k = 0; k < EW_COUNT(assumed); k++)
        EW_TRY(give_finding(out, (ew_finding){.topic = EW_TOPIC_ASSUMPTION,
                                              .headline = assumed[k][0],
                                              .text = assumed[k][1]}));
    return assume_missing_at_random(
        out, work->study.outcomes.missing,
        "Among rows with the same covariates, instrument and treatment");
}

static ew_status estimate(const ew_host *host, const void *given, const ew_question *question,
                          const ew_output *output) {
    const settings *chosen = given;
    const ew_split *split = question->data->train;
    analysis *work = EW_NEW(host, analysis, 1);
    if (!work)
        return EW_FAILED;
    work->out = (writer){host, question->rows->schema, .output = output};
    work->level = question->level;
    work->names = chosen->instruments;
    for (int64_t k = 0; k < work->names.count; k++) {
        const ew_role_column *column = ew_column_named(split, work->names.items[k]);
        if (column->levels && column->level_count == 2)
            ew_log(host, EW_LOG_NOTE, "the instrument '%s' compares %s with %s", column->name,
                   label_words(host, split, column, 1), label_words(host, split, column, 0));
    }
    EW_TRY(score_instruments(host, question, &work->study));
    if (!work->study.outcome_scores)
        return EW_OK;
    EW_TRY(fit_reduced_forms(host, &work->study, NULL, &work->forms));
    const inversion found = invert_test(&work->forms, work->level);
    EW_TRY(give_effect(&work->out, found, NULL));
    EW_TRY(give_terms(work));
    EW_TRY(tell_answer(work, found));
    EW_TRY(check_overlap(work));
    if (!work->out.blocking)
        EW_TRY(tell_agreement(work, found.agreement_p));
    if (!work->out.blocking)
        EW_TRY(tell_strength(work, found));
    EW_TRY(tell_of_clusters(&work->out, &work->study.sample));
    if (isfinite(found.effect.low))
        EW_TRY(state_adjustment(&work->out, &work->study, found.effect));
    EW_TRY(tell_assumptions(work));
    EW_TRY(account_for_instruments(&work->out, &work->study, work->names, chosen->by, work->level));
    for (int64_t c = 0; c < chosen->by.count; c++)
        EW_TRY(study_column(work, chosen->by.items[c]));
    return EW_OK;
}

static const ew_estimator vtable = {
    .size = sizeof vtable,
    .traits =
        EW_ESTIMATOR_NEEDS_HELPERS | EW_ESTIMATOR_DESIGN | EW_ESTIMATOR_DOSES | EW_SAMPLING_TRAITS,
    .estimate = estimate,
    .validate = validate,
    .keeps = "checks|aipw|overlap|dose_response|sensitivity|accuracy|models"};

EW_PLUGIN(.kind = EW_KIND_ESTIMATOR, .name = "instrumental",
          .summary = "The effect on those whom instruments move, honest even if they are weak",
          .vtable = &vtable, EW_OPTIONS(settings, options))

#include "run/predictions.h"

#include "base/journal.h"
#include "basics/text.h"
#include "host/data.h"
#include "table/encoding.h"

#include <math.h>
#include <string.h>

static const char empty_bundle[] = "none";

/* Leaves the predictor with the one policy asked for, or none. */
static ew_status choose_policy(const ew_host *host, const char *label, predictor *fitted) {
    const char *labels = "";
    FOR_EACH (const fitted_policy, policy, fitted->policies)
        labels =
            NEED(ew_format(host, "%s%s%s", labels, *labels ? ", " : "it has: ", policy->label));
    fitted->policies.items = label ? FIND(fitted->policies, label) : NULL;
    fitted->policies.count = fitted->policies.items != NULL;
    if (label && !fitted->policies.items)
        return EW_REFUSE(host, "the model has no policy '%s'; %s", label,
                         *labels ? labels : "list it under `policies` and run the pipeline again");
    return EW_OK;
}

static ew_status read_bundles(const ew_host *host, const char *path, const char *treatments,
                              const ew_rows *rows, const int32_t **bundles) {
    const ew_schema *schema = rows->schema;
    ew_encoded read;
    *bundles = NULL;
    if (!is_bundle(schema))
        return treatments ? EW_REFUSE(host, "--treatments is for bundles, and this model predicts "
                                            "every arm; leave it out")
                          : EW_OK;
    if (treatments)
        EW_TRY(ew_encode_file(host, treatments, schema, EW_READ_TREATMENTS, &read));
    else
        TRY_AT(host, ew_encode_file(host, path, schema, EW_READ_TREATMENTS, &read),
               "without --treatments FILE, each row's own bundle is used");
    if (read.rows.count != rows->count && read.rows.count != 1)
        return EW_REFUSE(
            host, "%s has %ld bundles and %s has %ld rows; give one bundle a row, or one for all",
            treatments, (long)read.rows.count, path ? path : "the frame", (long)rows->count);
    const int64_t width = schema->treatment_count;
    int32_t *flags = NEED(NEW(host, int32_t, (rows->count * width)));
    for (int64_t i = 0; i < rows->count; i++)
        memcpy(flags + i * width, read.rows.treatments + i % read.rows.count * width,
               width * sizeof *flags);
    *bundles = flags;
    return EW_OK;
}

ew_status predict_rows(const ew_host *host, predictor fitted, const char *path,
                       const prediction_request *asked, prediction_list *predictions) {
    EW_TRY(choose_policy(host, asked->policy, &fitted));
    const bool factual = asked->factual && predictor_can(&fitted, EW_MODEL_FACTUAL);
    if (asked->factual && !factual)
        ew_log(host, EW_LOG_NOTE,
               "%s has no use for factual observations, so --factual changes nothing",
               component_name(fitted.model));

    ew_encoded read;
    const int32_t *bundles;
    estimates *answers = NEED(NEW(host, estimates, 1));
    const unsigned parts =
        EW_READ_COVARIATES | (factual ? EW_READ_TREATMENTS | EW_READ_OUTCOMES : 0);
    EW_TRY(ew_encode_file(host, path, fitted.schema, parts, &read));
    EW_TRY(read_bundles(host, path, asked->treatments, &read.rows, &bundles));
    EW_TRY(journal_stage(host, "predict"));
    EW_TRY(predictor_estimate(host, &fitted, &read.rows, bundles, factual, answers));

    const loaded_plugin *policy = asked->policy ? fitted.policies.items->component->plugin : NULL;
    const double threshold = policy ? policy_threshold(&fitted, 0, factual, asked->reject_rate) : 0;
    *predictions = (prediction_list){answers->count, NEED(NEW(host, prediction, answers->count))};
    for (int64_t row = 0; row < answers->count; row++) {
        const char *reason = read.doubts[row];
        if (!reason && policy && answers->scores[row] > threshold)
            reason = policy->policy.reason ? policy->policy.reason : policy->about.name;
        predictions->items[row] = (prediction){answers, row, row + 1, reason};
    }
    return EW_OK;
}

/* A cell's text, or its number if that is NULL. */
typedef struct {
    const char *text;
    double number;
} cell;

/* `heads` are the columns' names, each with 1 if it holds numbers. */
static ew_status begin_frame(const ew_host *host, const cell *heads, int64_t width, int64_t room,
                             ew_frame *frame) {
    ew_frame_column *columns = NEED(NEW(host, ew_frame_column, width));
    for (int64_t j = 0; j < width; j++)
        columns[j] =
            (ew_frame_column){heads[j].text, heads[j].number ? NEED(NEW(host, double, room)) : NULL,
                              heads[j].number ? NULL : NEED(NEW(host, const char *, room))};
    *frame = (ew_frame){sizeof *frame, sizeof *columns, 0, width, columns};
    return EW_OK;
}

static void add_line(ew_frame *frame, const cell *cells) {
    for (int64_t j = 0; j < frame->column_count; j++) {
        if (frame->columns[j].numbers)
            ((double *)frame->columns[j].numbers)[frame->row_count] = cells[j].number;
        else
            ((const char **)frame->columns[j].texts)[frame->row_count] = cells[j].text;
    }
    frame->row_count++;
}

/* An arm's name, or a bundle's as "t1+t4+t5". */
static const char *name_of(const ew_host *host, const ew_schema *schema, const prediction *row,
                           int64_t asked) {
    if (!is_bundle(schema))
        return schema->treatment_names[asked];
    const int32_t *flags = row->from->bundles + row->row * schema->treatment_count;
    size_t length = sizeof empty_bundle;
    for (int64_t k = 0; k < schema->treatment_count; k++)
        length += flags[k] ? strlen(schema->treatment_names[k]) + 1 : 0;
    char *name = NEW(host, char, (int64_t)length), *end = name;
    for (int64_t k = 0; name && asked > 0 && k < schema->treatment_count; k++)
        if (flags[k])
            end = stpcpy(stpcpy(end, end == name ? "" : "+"), schema->treatment_names[k]);
    return name && end == name ? empty_bundle : name;
}

ew_status predictions_frame(const ew_host *host, const ew_schema *schema,
                            prediction_list predictions, ew_frame *frame) {
    static const cell heads[] = {{"row", 1},         {"treatment", 0},      {"mu_control", 1},
                                 {"mu", 1},          {"effect", 1},         {"effect_low", 1},
                                 {"effect_high", 1}, {"recommendation", 0}, {"reason", 0}};
    const int64_t asked = asked_count(schema);
    EW_TRY(begin_frame(host, heads, EW_COUNT(heads), predictions.count * (asked - 1), frame));
    FOR_EACH (const prediction, row, predictions) {
        const estimates *from = row->from;
        const double *mean = from->mean + row->row * asked;
        const char *best = NEED(name_of(host, schema, row, best_treatment(schema, mean, asked)));
        for (int64_t a = 1, at = row->row * (asked - 1); a < asked; a++, at++) {
            const cell line[] = {{.number = (double)row->number},
                                 {.text = NEED(name_of(host, schema, row, a))},
                                 {.number = mean[0]},
                                 {.number = mean[a]},
                                 {.number = mean[a] - mean[0]},
                                 {.number = from->low ? from->low[at] : NAN},
                                 {.number = from->low ? from->high[at] : NAN},
                                 {.text = row->reason ? "withheld" : best},
                                 {.text = row->reason}};
            add_line(frame, line);
        }
    }
    return EW_OK;
}

ew_status estimates_frame(const ew_host *host, answer_list answers, const char *variant,
                          int64_t replicate, ew_frame *frame) {
    static const cell heads[] = {
        {"estimator", 0}, {"variant", 0},  {"replicate", 1},      {"treatment", 0}, {"group", 0},
        {"quantity", 0},  {"estimate", 1}, {"standard_error", 1}, {"low", 1},       {"high", 1}};
    int64_t count = 0;
    FOR_EACH (const answer, given, answers)
        count += given->estimates.count;
    EW_TRY(begin_frame(host, heads, EW_COUNT(heads), count, frame));
    FOR_EACH (const answer, given, answers) {
        const char *both = NEED(ew_format(host, "%s%s%s", variant,
                                          *variant && *given->variant ? ";" : "", given->variant));
        for (int64_t i = 0; !given->of_model && i < given->estimates.count; i++) {
            const ew_estimate *one = &given->estimates.items[i];
            const cell line[] = {{.text = given->label},        {.text = both},
                                 {.number = (double)replicate}, {.text = one->treatment},
                                 {.text = one->group},          {.text = one->quantity},
                                 {.number = one->value},        {.number = one->standard_error},
                                 {.number = one->low},          {.number = one->high}};
            add_line(frame, line);
        }
    }
    return EW_OK;
}

#include "analysis/aipw.h"

#include "analysis/figures.h"
#include "analysis/overlap.h"
#include "base/json.h"
#include "base/scope.h"
#include "run/data.h"
#include "run/metrics.h"
#include <elsewise/sdk/statistics.h>

#include <math.h>

enum { SMALL_ARM = 20, MOST_DEGREES = 20000 };

typedef struct {
    int64_t rows, clipped;
    double effective_rows;   /* as many equally weighted rows would tell as much */
    ew_sample_mean observed; /* the arm's own outcomes, unadjusted */
} arm_summary;

typedef struct {
    cross_fit fit;
    int64_t arm_count;
    arm_summary *arms;
    double *scores; /* rows x arms, training rows first */
    double *column; /* room for one value a row */
} scoring;

/* Weights are scaled to average 1, which steadies them where propensities are small. */
static void score_arm(const scoring *work, int64_t arm, double clip) {
    const ew_rows *rows = &work->fit.rows;
    const int64_t arms = work->arm_count;
    arm_summary *summary = &work->arms[arm];
    const double lowest = fmin(clip, 0.5 * summary->rows / rows->count);
    double *weights = work->column, total = 0, squares = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        const double propensity = work->fit.propensity[i * arms + arm];
        summary->clipped += propensity < lowest;
        weights[i] = (rows->treatments[i] == arm) / fmax(propensity, lowest);
        total += weights[i];
        squares += weights[i] * weights[i];
    }
    summary->effective_rows = total * total / squares;
    for (int64_t i = 0; i < rows->count; i++) {
        const double expected = work->fit.outcome[i * arms + arm];
        work->scores[work->fit.source[i] * arms + arm] =
            expected + weights[i] * rows->count / total * (rows->outcomes[i] - expected);
    }
    for (int64_t i = 0; i < rows->count; i++)
        work->column[i] = rows->treatments[i] == arm ? rows->outcomes[i] : NAN;
    summary->observed = ew_mean_of(work->column, rows->count);
}

/* Student's interval, as wide as the smaller arm calls for. `bound` limits a binary outcome's. */
static json_t *interval(double estimate, double standard_error, double rows, double level,
                        double bound) {
    const int64_t degrees = (int64_t)fmax(fmin(rows - 1, MOST_DEGREES), 1);
    const double half_width = ew_student_half_width(level, degrees) * standard_error;
    json_t *json = json_object();
    set_metric(json, "estimate", fmax(fmin(estimate, bound), -bound));
    set_metric(json, "low", fmax(fmin(estimate - half_width, bound), -bound));
    set_metric(json, "high", fmax(fmin(estimate + half_width, bound), -bound));
    set_metric(json, "standard_error", standard_error);
    return json;
}

static json_t *average_effect(const scoring *work, int64_t arm, double level) {
    const ew_rows *rows = &work->fit.rows;
    const arm_summary *treated = &work->arms[arm], *control = &work->arms[0];
    const double bound = rows->schema->outcome_kind == EW_OUTCOME_BINARY ? 1 : INFINITY;
    for (int64_t i = 0; i < rows->count; i++)
        work->column[i] =
            work->scores[i * work->arm_count + arm] - work->scores[i * work->arm_count];
    const ew_sample_mean adjusted = ew_mean_of(work->column, rows->count);

    json_t *effect = json_pack("{so ss}", "treatment",
                               json_text(rows->schema->treatment_names[arm]), "estimator", "aipw");
    json_object_update_new(effect, interval(adjusted.mean, adjusted.standard_error,
                                            fmin(treated->effective_rows, control->effective_rows),
                                            level, bound));
    json_object_set_new(
        effect, "difference_in_means",
        interval(treated->observed.mean - control->observed.mean,
                 hypot(treated->observed.standard_error, control->observed.standard_error),
                 fmin(treated->rows, control->rows), level, bound));
    return effect;
}

static void describe(const ew_host *host, const scoring *work, double level, json_t *summary,
                     json_t *effects) {
    json_t *arms = json_array();
    json_int_t clipped = 0;
    for (int64_t arm = 0; arm < work->arm_count; arm++) {
        const arm_summary *own = &work->arms[arm];
        clipped += own->clipped;
        json_array_append_new(
            arms, json_pack("{so sI so sI so}", "treatment",
                            json_text(work->fit.rows.schema->treatment_names[arm]), "rows",
                            (json_int_t)own->rows, "effective_rows", figure(own->effective_rows),
                            "clipped", (json_int_t)own->clipped, "observed_mean",
                            figure(own->observed.mean)));
        if (arm > 0)
            json_array_append_new(effects, average_effect(work, arm, level));
    }
    if (clipped > 0)
        ew_log(host, EW_LOG_NOTE, "AIPW clipped %ld very small propensit%s among %ld rows",
               (long)clipped, clipped == 1 ? "y" : "ies", (long)work->fit.rows.count);
    json_object_update_new(summary, json_pack("{sI so}", "clipped", clipped, "arms", arms));
}

static ew_status save_scores(const ew_host *host, const scoring *work, int64_t training_rows,
                             const ew_archive *archive) {
    const int64_t arms = work->arm_count, training = training_rows * arms;
    double *means = NEW(host, double, arms);
    for (int64_t i = 0; i < training; i++)
        means[i % arms] += work->scores[i] / training_rows;
    EW_TRY(archive->write(archive, "training_means", EW_F64, arms, means));
    return archive->write(archive, "test_scores", EW_F64, work->fit.rows.count * arms - training,
                          work->scores + training);
}

/* As many as were asked for and the smallest arm can fill. Fewer than two rule AIPW out. */
static int64_t choose_folds(const ew_host *host, const ew_schema *schema, const int64_t *counts,
                            int64_t wanted) {
    int64_t arm = 0;
    for (int64_t other = 1; other < schema->treatment_count; other++)
        arm = counts[other] < counts[arm] ? other : arm;
    const long rows = (long)counts[arm];
    const char *size = scope_format(host, "the arm '%s' has only %ld row%s",
                                    schema->treatment_names[arm], rows, rows == 1 ? "" : "s");
    if (rows < 2)
        ew_log(host, EW_LOG_WARNING,
               "%s, too few to cross-fit, so there are no doubly robust (AIPW) results; add rows "
               "or leave the arm out",
               size);
    else if (rows < SMALL_ARM)
        ew_log(host, EW_LOG_WARNING, "%s, so its average effect and interval are rough", size);
    if (rows >= 2 && rows < wanted)
        ew_log(host, EW_LOG_NOTE, "%s, so AIPW uses %ld folds, not %ld", size, rows, (long)wanted);
    return rows < wanted ? rows : wanted;
}

static ew_status make_scores(const ew_host *host, const run_job *job, const tensor_file *file) {
    const pipeline *study = job->pipeline;
    const ew_rows *training = job->data->train->rows;
    const int64_t *counts = count_arms(host, job->data), arms = training->schema->treatment_count;
    aipw_settings settings = study->aipw;
    settings.folds = choose_folds(host, training->schema, counts, settings.folds);
    if (settings.folds < 2)
        return EW_OK;

    scoring work = {.arm_count = arms, .arms = NEW(host, arm_summary, arms)};
    TRY_AT(host,
           cross_fit_rows(host, &settings, job->data,
                          seed_for(study->seed, job->replicate, SEED_AIPW), &work.fit),
           "aipw");
    work.scores = NEW(host, double, (work.fit.rows.count * arms));
    work.column = NEW(host, double, work.fit.rows.count);
    for (int64_t arm = 0; arm < arms; arm++) {
        work.arms[arm].rows = counts[arm];
        score_arm(&work, arm, settings.clip);
    }

    json_t *summary = json_pack("{sI}", "folds", (json_int_t)settings.folds);
    json_t *effects = json_array();
    describe(host, &work, study->level, summary, effects);
    json_object_set_new(summary, "overlap", assess_overlap(host, &work.fit, counts));
    json_object_update_new(tensors_description(file),
                           json_pack("{so so}", "summary", summary, "effects", effects));
    return save_scores(host, &work, training->count, tensors_archive(file));
}

static ew_status digest_settings(const ew_host *host, const pipeline *study, uint64_t *digest) {
    const aipw_settings *settings = &study->aipw;
    const double numbers[] = {(double)settings->folds, settings->clip, study->level};
    *digest = digest_bytes(0, numbers, sizeof numbers);
    EW_TRY(component_digest(host, settings->outcome, BY_CONTENT, digest));
    return component_digest(host, settings->propensity, BY_CONTENT, digest);
}

static ew_status read_array(const ew_host *host, const tensor_file *file, const char *name,
                            int64_t count, const double **result) {
    const ew_archive *archive = tensors_archive(file);
    double *values = NEW(host, double, count);
    *result = values;
    return archive->read(archive, name, EW_F64, count, values);
}

ew_status aipw_estimate(const ew_host *host, const run_job *job, aipw_result *result) {
    const ew_schema *schema = job->data->train->rows->schema;
    *result = (aipw_result){0};
    if (!wants_aipw(job->pipeline, schema))
        return EW_OK;
    uint64_t digest;
    const tensor_file *file;
    EW_TRY(digest_settings(host, job->pipeline, &digest));
    EW_TRY(once_a_replicate(host, job, "aipw", digest, make_scores, &file));
    result->summary = json_object_get(tensors_description(file), "summary");
    result->effects = json_object_get(tensors_description(file), "effects");
    if (!result->summary || !job->data->test)
        return EW_OK;
    const int64_t arms = schema->treatment_count;
    EW_TRY(read_array(host, file, "training_means", arms, &result->training_means));
    return read_array(host, file, "test_scores", job->data->test->rows->count * arms,
                      &result->test_scores);
}

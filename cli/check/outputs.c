/* Cases about what a plugin gives, on each kind of data that it serves. */
#include "base/journal.h"
#include "cli/check/cases.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static ew_status inspect(const trial *test, ew_status (*expect)(const ew_host *, const answer *)) {
    const recipe made = recipe_for(test, 1);
    instance started;
    answer result;
    EW_TRY(start_and_ask(test->host, &made, &started, &result));
    return expect(test->host, &result);
}

ew_status check_overruns(const trial *test) {
    return inspect(test, expect_in_bounds);
}

ew_status check_unwritten(const trial *test) {
    return inspect(test, expect_written);
}

ew_status check_finite(const trial *test) {
    return inspect(test, expect_finite);
}

/* The last two treatments of each row are the same one. */
static ew_status expect_real_draws(const ew_host *host, const output *means) {
    bool differ = false;
    for (int64_t i = 0; i < means->rows * means->width; i++) {
        const double value = output_at(means, i);
        differ |= value != output_at(means, i - i % means->draws);
        if (i % means->width >= means->width - means->draws &&
            !nearly_equal(value, output_at(means, i - means->draws)))
            return FAULT(host,
                         "one treatment, asked twice, got two values of %s in the same draw; use "
                         "a draw's random numbers for every treatment of a row",
                         means->name);
    }
    return differ ? EW_OK
                  : FAULT(host, "it declares draws, but they are all the same in %s", means->name);
}

ew_status check_draws(const trial *test) {
    const recipe made = recipe_for(test, 1);
    instance started;
    answer result;
    EW_TRY(instance_start(test->host, &made, &started));
    EW_TRY(instance_ask(test->host, &started, (question){.count = QUERIED_ROWS, .repeats = true},
                        &result));
    for (int64_t i = 0; i < result.count; i++)
        if (result.outputs[i].draws > 1)
            EW_TRY(expect_real_draws(test->host, &result.outputs[i]));
    return EW_OK;
}

static ew_status try_recipe(const ew_host *host, const recipe *made) {
    instance started;
    answer result;
    EW_TRY(start_and_ask(host, made, &started, &result));
    EW_TRY(expect_sound(host, &result));
    const uint32_t kind = made->component->plugin->about.kind;
    if (kind != EW_KIND_ESTIMATOR && kind != EW_KIND_CHECK)
        EW_TRY(expect_rows_apart(host, &started, &result));
    return has_state(made->component->plugin) ? expect_reloadable(host, &started, &result) : EW_OK;
}

ew_status check_silence(const trial *test) {
    const int captured = memfd_create("printed", 0);
    if (captured < 0 || dup2(captured, STDOUT_FILENO) < 0 || dup2(captured, STDERR_FILENO) < 0)
        return SKIP(test->host, "cannot capture its output: %s", strerror(errno));
    const recipe made = recipe_for(test, 1);
    instance started;
    answer result;
    EW_TRY(start_and_ask(test->host, &made, &started, &result));
    fflush(NULL);
    char printed[60] = "";
    return pread(captured, printed, sizeof printed - 1, 0) > 0
               ? FAULT(test->host, "it printed '%s'; tell the user through ew_log", printed)
               : EW_OK;
}

/* A plugin may refuse any data in `validate`, and awkward data in `fit` too. */
static ew_status try_shape(const trial *test) {
    const char *name = shape_name(test->host, test->shape);
    announce(test, "with %s", name);
    recipe made = recipe_for(test, 1);
    ew_status status = recipe_validate(test->host, &made);
    if (status != EW_OK)
        return status == EW_BAD_INPUT ? CHECK_SKIPPED : status;
    status = try_recipe(test->host, &made);
    if (status == EW_OK && test->plugin->about.kind == EW_KIND_SAMPLER) {
        announce(test, "with %s, and a model without draws", name);
        made.single_answers = true;
        status = try_recipe(test->host, &made);
    }
    return status == EW_BAD_INPUT && test->shape.quirk != USUAL ? CHECK_SKIPPED : status;
}

ew_status check_data(const trial *test) {
    static const uint32_t outcomes[] = {EW_MODEL_CONTINUOUS_OUTCOME, EW_MODEL_BINARY_OUTCOME};
    const char *refusal = NULL;
    for (int64_t i = 0; i < EW_COUNT(outcomes); i++) {
        trial one = *test;
        one.shape.outcome = outcomes[i];
        const ew_status verdict =
            abilities_of(test->plugin) & outcomes[i] ? try_shape(&one) : EW_OK;
        if (verdict == CHECK_SKIPPED)
            refusal = ew_format(test->host, "%s", journal_of(test->host)->error);
        else
            EW_TRY(verdict);
    }
    return refusal ? SKIP(test->host, "%s", refusal) : EW_OK;
}

static ew_status check_split(const ew_host *host, const ew_split *split) {
    const ew_rows *rows = split->rows;
    const ew_schema *schema = rows->schema;
    for (int64_t i = 0; i < rows->count * schema->feature_count; i++) {
        const ew_feature *feature = ew_feature_at(schema, i % schema->feature_count);
        const float value = rows->covariates[i];
        if (feature->kind != EW_FEATURE_NUMBER && value != 0 && value != 1 &&
            value != (float)feature->fill)
            return FAULT(host, "the feature '%s' is declared as 0 or 1, and holds %g",
                         feature->column, value);
    }
    for (int64_t k = 0; k < split->hidden_count; k++)
        for (int64_t i = 0; i < rows->count * split->hidden[k]->width; i++)
            if (!isfinite(split->hidden[k]->values[i]))
                return FAULT(host, "the hidden '%s' is not finite", split->hidden[k]->name);
    return EW_OK;
}

/* Beyond what every load checks: a complete schema, finite values and known treatments. */
ew_status check_rows(const trial *test) {
    const recipe made = recipe_for(test, 1);
    instance started;
    EW_TRY(instance_start(test->host, &made, &started));
    const ew_data *data = started.state;
    const ew_schema *schema = data->train->rows->schema;
    if (schema->image_height &&
        schema->image_height * schema->image_width * schema->image_channels !=
            schema->feature_count)
        return FAULT(test->host, "the image's height, width and channels do not multiply to "
                                 "`feature_count`");
    EW_TRY(check_split(test->host, data->train));
    return data->test ? check_split(test->host, data->test) : EW_OK;
}

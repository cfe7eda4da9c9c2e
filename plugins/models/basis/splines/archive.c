/* Saving and loading. Inputs and terms are stored as the words of their structs. */
#include "model.h"

#include <elsewise/sdk/memory.h>
#include <string.h>

enum {
    INPUT_WORDS = sizeof(input) / sizeof(int64_t),
    TERM_WORDS = sizeof(term) / sizeof(int32_t),
};

ew_status splines_save(const ew_host *host, const void *state, const ew_archive *archive) {
    const spline_model *model = state;
    const int64_t form[] = {model->link, model->propensity != NULL};
    const double scalars[] = {model->centre, model->scale, model->baseline, model->noise};
    EW_TRY(archive->write(archive, "form", EW_I64, EW_COUNT(form), form));
    EW_TRY(archive->write(archive, "scalars", EW_F64, EW_COUNT(scalars), scalars));
    EW_TRY(archive->write(archive, "log_link", EW_F64, LOG_LINK_WORDS, &model->log));
    EW_TRY(
        archive->write(archive, "inputs", EW_I64, model->input_count * INPUT_WORDS, model->inputs));
    EW_TRY(archive->write(archive, "term_counts", EW_I32, model->draw_count, model->term_counts));
    EW_TRY(archive->write(archive, "terms", EW_I32, model->term_count * TERM_WORDS, model->terms));
    return model->propensity ? ew_propensity_save(host, model->propensity, archive) : EW_OK;
}

static int term_is_sound(const spline_model *model, const term *of) {
    int sound = of->degree >= 0 && of->degree <= MOST_FACTORS && of->contrast >= EVERY_ARM &&
                of->contrast < model->schema->treatment_count;
    for (int32_t i = 0; sound && i < of->degree; i++)
        sound = of->factors[i].input >= 0 && of->factors[i].input < model->input_count;
    sound &= of->partner_count >= 0 && of->partner_count <= MOST_PARTNERS;
    for (int32_t i = 0; sound && i < of->partner_count; i++)
        sound = of->partners[i].input >= 0 && of->partners[i].input < model->input_count;
    return sound;
}

static int is_sound(const spline_model *model) {
    const ew_schema *schema = model->schema;
    const int64_t sources =
        schema->feature_count + (model->propensity ? schema->treatment_count : 0);
    int sound = model->draw_count > 0 && schema->treatment_count <= ARM_LIMIT;
    for (int64_t i = 0; i < model->input_count; i++)
        sound &= model->inputs[i].source >= 0 && model->inputs[i].source < sources;
    for (int64_t i = 0; i < model->term_count; i++)
        sound &= term_is_sound(model, &model->terms[i]);
    return sound;
}

/* Terms that were saved when they had fewer words lack the last, which are then 0. */
static ew_status read_terms(const ew_host *host, const ew_archive *archive, spline_model *model) {
    for (int64_t draw = 0; draw < model->draw_count; draw++) {
        if (model->term_counts[draw] < 1)
            return ew_refuse_damaged(host, "splines model");
        model->term_count += model->term_counts[draw];
    }
    const int64_t words = archive->count(archive, "terms") / model->term_count;
    if (words != TERM_WORDS && words != offsetof(term, negated) / sizeof(int32_t))
        return ew_refuse_damaged(host, "splines model");
    model->terms = EW_NEW(host, term, model->term_count);
    int32_t *saved = model->terms ? EW_NEW(host, int32_t, words * model->term_count) : NULL;
    if (!saved)
        return EW_FAILED;
    EW_TRY(archive->read(archive, "terms", EW_I32, words * model->term_count, saved));
    for (int64_t i = 0; i < model->term_count; i++)
        memcpy(&model->terms[i], saved + i * words, words * sizeof *saved);
    host->release(host, saved);
    return EW_OK;
}

ew_status splines_load(const ew_host *host, const ew_component *propensity, const ew_schema *schema,
                       const ew_archive *archive, void **state) {
    int64_t form[2];
    double scalars[4];
    EW_TRY(archive->read(archive, "form", EW_I64, EW_COUNT(form), form));
    EW_TRY(archive->read(archive, "scalars", EW_F64, EW_COUNT(scalars), scalars));
    spline_model *model = EW_NEW(host, spline_model, 1);
    if (!model)
        return EW_FAILED;
    *model = (spline_model){schema,
                            form[0],
                            scalars[0],
                            scalars[1],
                            scalars[2],
                            .noise = scalars[3],
                            .input_count = archive->count(archive, "inputs") / INPUT_WORDS,
                            .draw_count = archive->count(archive, "term_counts")};
    if (model->draw_count < 1 || (form[1] && !propensity))
        return ew_refuse_damaged(host, "splines model");
    model->inputs = EW_NEW(host, input, model->input_count);
    model->term_counts = model->inputs ? EW_NEW(host, int32_t, model->draw_count) : NULL;
    if (!model->term_counts)
        return EW_FAILED;
    EW_TRY(archive->read(archive, "log_link", EW_F64, LOG_LINK_WORDS, &model->log));
    EW_TRY(
        archive->read(archive, "inputs", EW_I64, model->input_count * INPUT_WORDS, model->inputs));
    EW_TRY(archive->read(archive, "term_counts", EW_I32, model->draw_count, model->term_counts));
    EW_TRY(read_terms(host, archive, model));
    if (form[1])
        EW_TRY(ew_propensity_load(host, propensity, schema, archive, &model->propensity));
    *state = model;
    return is_sound(model) ? EW_OK : ew_refuse_damaged(host, "splines model");
}

/* The weights: their shapes, their priors and their place in a model file. */
#include "mixture.h"

/* Outcomes and covariates are standardised, and confounders have a spread near 1. */
void mixture_lay_out(mixture *model) {
    const int64_t x = model->features, t = model->flags, z = model->latent;
    const int64_t segments = model->segments > 1 ? model->segments : 0, mixed = segments > 0;
    const mixture_term terms[MIX_TERMS] = {
        [MIX_TILT] = {x, z, 0.5, .prior = MIX_LEARNED_BY_ROW},
        [MIX_SHARES] = {1, segments, 3, .prior = MIX_FIXED},
        [MIX_GATING] = {1, mixed, 0.3, .prior = MIX_FIXED},
        [MIX_CENTRES] = {segments, z, 2, .prior = MIX_FIXED},
        [MIX_SHIFTS] = {mixed, z, 0.2, .prior = MIX_FIXED},
        [MIX_LOG_SDS] = {segments, z, 0.4, .prior = MIX_FIXED},
        [MIX_THRESHOLDS] = {1, t, 3, .prior = MIX_FIXED},
        [MIX_LOADINGS] = {z, t, 1.2, .prior = MIX_FIXED},
        [MIX_INTERCEPT] = {1, 1, 3, .prior = MIX_FIXED},
        [MIX_DIRECT] = {1, x, 0.05, .prior = MIX_LEARNED},
        [MIX_BASE] = {1, z, 0.4, .prior = MIX_FIXED},
        [MIX_COMMON_EFFECT] = {1, 1, 0.5, .prior = MIX_FIXED},
        [MIX_EFFECTS] = {1, t, 0.2, .prior = MIX_LEARNED},
        [MIX_COMMON_SLOPES] = {1, z, 0.05, .prior = MIX_LEARNED},
        [MIX_SLOPES] = {t, z, 0.1, .prior = MIX_LEARNED},
        [MIX_INTERACTIONS] = {t, x, 0.02, .prior = MIX_LEARNED},
        [MIX_DILUTION] = {1, MIX_DILUTIONS, 0.2, .prior = MIX_LEARNED},
        [MIX_CAP] = {1, MIX_CAPS, 1.5, .prior = MIX_FIXED},
        [MIX_LOG_NOISE] = {1, !model->binary, 0.4, .prior = MIX_FIXED},
    };
    model->size = 0;
    for (int term = 0; term < MIX_TERMS; term++) {
        model->terms[term] = terms[term];
        model->terms[term].first = model->size;
        model->size += terms[term].rows * terms[term].columns;
    }
}

ew_status mixture_allocate(const ew_host *host, mixture *model) {
    mixture_lay_out(model);
    model->weights = EW_NEW(host, double, model->size);
    model->root = EW_NEW(host, double, (model->size * model->size));
    return model->weights && model->root ? EW_OK : EW_FAILED;
}

ew_status mixture_save(const mixture *model, const ew_archive *archive) {
    const int64_t shape[] = {model->latent, model->segments};
    EW_TRY(ew_scaling_save(model->scaling, archive));
    EW_TRY(archive->write(archive, "mixture.shape", EW_I64, EW_COUNT(shape), shape));
    EW_TRY(archive->write(archive, "mixture.centres", EW_F64, model->features + 1, model->centres));
    EW_TRY(archive->write(archive, "mixture.weights", EW_F64, model->size, model->weights));
    return archive->write(archive, "mixture.root", EW_F64, model->size * model->size, model->root);
}

ew_status mixture_load(const ew_host *host, const ew_schema *schema, const ew_archive *archive,
                       mixture *model) {
    int64_t shape[2];
    EW_TRY(archive->read(archive, "mixture.shape", EW_I64, EW_COUNT(shape), shape));
    *model = (mixture){.features = schema->feature_count,
                       .flags = ew_treatment_width(schema),
                       .latent = shape[0],
                       .segments = shape[1],
                       .binary = schema->outcome_kind == EW_OUTCOME_BINARY};
    if (model->latent < 1 || model->latent > MIX_MOST_LATENT || model->segments < 1 ||
        model->segments > MIX_MOST_SEGMENTS || !mixture_can_serve(schema))
        return EW_REFUSE(host, "fohl: the saved mixture's size is out of range; fit it again");
    ew_scaling *scaling;
    EW_TRY(ew_scaling_load(host, schema, archive, &scaling));
    model->scaling = scaling;
    model->centres = EW_NEW(host, double, model->features + 1);
    EW_TRY(model->centres ? mixture_allocate(host, model) : EW_FAILED);
    EW_TRY(archive->read(archive, "mixture.centres", EW_F64, model->features + 1, model->centres));
    EW_TRY(archive->read(archive, "mixture.weights", EW_F64, model->size, model->weights));
    return archive->read(archive, "mixture.root", EW_F64, model->size * model->size, model->root);
}

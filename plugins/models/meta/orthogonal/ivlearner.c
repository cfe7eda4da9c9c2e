/* Each person's effect from an instrument: the DRIV learner of Syrgkanis, Lei, Oprescu, Hei,
 * Battocchi and Lewis (2019), "Machine learning estimation of heterogeneous treatment effects with
 * instruments".
 *
 * With y, t and s the residuals of the outcome, the treatment and the instrument given x, and any
 * pilot estimate p(x),
 *
 *     score = p(x) + (y - p(x) t) s / E[t s | x]
 *
 * has the mean E[y s | x] / E[t s | x], which is the effect on those of kind x whom the instrument
 * moves. It is regressed on x, with each row weighted by its precision, E[t s | x]^2 / E[s^2 | x].
 * For a dose, the effect is that of one unit. */
#include "../regressor.h"
#include "anchor.h"
#include "first_stage.h"
#include "regress.h"
#include "variation.h"

#include <elsewise/sdk/fits.h>
#include <elsewise/sdk/folds.h>
#include <elsewise/sdk/inference.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>

typedef struct {
    ew_components final, nuisance;
} settings;

static const ew_option options[] = {
    {"final", EW_MODELS(settings, final),
     .fallback = "[{use: auto, with: {pilot: [], held_out: 8000, " NO_LEARNERS "}}]",
     .help = "The regression of the scores, which gives each effect and its draws"},
    {"nuisance", EW_MODELS(settings, nuisance), .fallback = "[boosting, linear]",
     .help = "Models that are blended for the other regressions; the first is also kept"},
};

enum { NUISANCE_SEED, EFFECT_SEED, ANCHOR_SEED, LEVEL_SEED, STRENGTH_SEED };

static const double LEAST_STRENGTH = 0.25; /* of the average, for a row to get advice */

/* Differences between people of a few standard errors of the average escape any regression, whose
 * draws then show none. So each row's effect is in doubt by this many more. */
static const double UNSEEN_ERRORS = 1.5;

typedef struct {
    double f;
    double usual_treatment; /* the outcome is predicted there, and the effect leads away from it */
    double noise;
    variation effects;
} figures;

typedef struct {
    const ew_schema *plain;
    ew_fit *effect, *level, *strength;
    anchor average;
    figures kept;
} learner;

static ew_status new_learner(const ew_host *host, const ew_schema *schema, learner **made) {
    learner *self = *made = EW_NEW(host, learner, 1);
    if (self)
        self->plain = ew_regression_schema(host, schema, EW_OUTCOME_CONTINUOUS);
    return self && self->plain ? EW_OK : EW_FAILED;
}

static ew_status validate(const ew_host *host, const void *given, const ew_schema *schema) {
    const settings *chosen = given;
    EW_TRY(validate_regressors(host, "final", chosen->final, 1, schema, EW_OUTCOME_CONTINUOUS));
    for (uint32_t kind = EW_OUTCOME_CONTINUOUS; kind <= EW_OUTCOME_BINARY; kind++)
        EW_TRY(
            validate_regressors(host, "nuisance", chosen->nuisance, EW_MOST_BLENDED, schema, kind));
    return EW_OK;
}

static void make_scores(const first_stage *stage, const double *outcome, const double *pilot,
                        int64_t count, double *scores) {
    for (int64_t i = 0; i < count; i++)
        scores[i] = pilot[i] + (outcome[i] - pilot[i] * stage->treatment[i]) *
                                   stage->instrument[i] /
                                   (stage->compliance[i] * stage->variance[i]);
}

/* The one effect that solves the moment equation, or 0 if nothing does. */
static double constant_effect(const ew_rows *rows, const first_stage *stage,
                              const double *outcome) {
    double above = 0, below = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        const double pull = ew_weight_of(rows, i) * stage->compliance[i] * stage->instrument[i];
        above += pull * outcome[i];
        below += pull * stage->treatment[i];
    }
    return isfinite(above / below) ? above / below : 0;
}

/* Scores from a constant pilot give a better one, which then gives the scores. */
static ew_status score_rows(const nuisance *fits, const ew_rows *rows, const first_stage *stage,
                            ew_rows *scored) {
    const ew_host *host = fits->host;
    double *outcome, *pilot = EW_NEW(host, double, rows->count);
    double *scores = EW_NEW(host, double, rows->count);
    EW_TRY(pilot && scores ? residuals_of(fits, rows, rows->outcomes, &outcome) : EW_FAILED);
    const double constant = constant_effect(rows, stage, outcome);
    for (int64_t i = 0; i < rows->count; i++) {
        pilot[i] = constant;
        scores[i] = pow(stage->compliance[i], 2) * stage->variance[i];
    }
    EW_TRY(plain_rows(host, rows, EW_OUTCOME_CONTINUOUS, scores, scored));
    EW_TRY(weigh_rows(host, scores, scored));
    make_scores(stage, outcome, pilot, rows->count, scores);
    EW_TRY(expect_out_of_fold(host, fits->models, scored, fits->seed, &pilot));
    make_scores(stage, outcome, pilot, rows->count, scores);
    return EW_OK;
}

/* A ratio's interval outgrows its standard error as the denominator weakens (Fieller 1954), and
 * is in truth unbounded below F = 3.84. */
static double widening_for(double f) {
    return 1 / sqrt(fmax(1 - 3.84 / f, 0.01));
}

static ew_status fit_level(const ew_host *host, const ew_component *model, const ew_rows *rows,
                           uint64_t seed, learner *self) {
    double *levels = treatments_of(host, rows), *effects, *expected;
    EW_TRY(levels ? expect_from(host, self->effect, self->plain, rows, &effects) : EW_FAILED);
    self->kept.usual_treatment = weighted_average(rows, levels);
    for (int64_t i = 0; i < rows->count; i++) {
        variation_shrink(&self->kept.effects, &effects[i], 1);
        levels[i] = rows->outcomes[i] -
                    (effects[i] + self->average.shift) * (levels[i] - self->kept.usual_treatment);
    }
    ew_rows plain;
    EW_TRY(plain_rows(host, rows, EW_OUTCOME_CONTINUOUS, levels, &plain));
    EW_TRY(ew_fit_weighted(host, model, &plain, seed, &self->level));
    EW_TRY(expect_from(host, self->level, self->plain, rows, &expected));
    for (int64_t i = 0; i < rows->count; i++)
        levels[i] = pow(levels[i] - expected[i], 2);
    self->kept.noise = sqrt(weighted_average(rows, levels));
    return EW_OK;
}

static ew_status fit(const ew_host *host, const void *given, const ew_rows *all, uint64_t seed,
                     void **state) {
    const settings *chosen = given;
    const nuisance fits = {host, chosen->nuisance, ew_seed_part(seed, NUISANCE_SEED)};
    learner *self;
    ew_rows rows, plain;
    first_stage stage;
    EW_TRY(validate(host, chosen, all->schema));
    EW_TRY(new_learner(host, all->schema, &self));
    EW_TRY(keep_observed(&fits, all, &rows));
    EW_TRY(first_stage_fit(&fits, &rows, &stage));
    self->kept.f = stage.f;
    if (!(stage.f >= EW_STRONG_F))
        ew_log(host, EW_LOG_WARNING,
               "the instrument is too weak for each person's effect (first-stage F = %.1f in the "
               "training rows, where %d is needed), so all advice is withheld",
               stage.f, EW_STRONG_F);
    if (rows.doses)
        ew_log(host, EW_LOG_WARNING,
               "under an instrument, each person's outcome is taken to be a straight line in the "
               "dose; if it may bend, ask `predict` only about doses near the usual ones");

    EW_TRY(score_rows(&fits, &rows, &stage, &plain));
    EW_TRY(ew_fit_weighted(host, chosen->final.items[0], &plain, ew_seed_part(seed, EFFECT_SEED),
                           &self->effect));
    EW_TRY(anchor_fit(host, self->effect, &plain, NULL, widening_for(stage.f),
                      ew_seed_part(seed, ANCHOR_SEED), &self->average));
    EW_TRY(variation_weigh(host, self->effect, &plain, ew_seed_part(seed, ANCHOR_SEED),
                           &self->kept.effects));
    host->record(host, "variation in effects", "share kept", self->kept.effects.share);

    const ew_component *quick = chosen->nuisance.items[0];
    EW_TRY(fit_level(host, quick, &rows, ew_seed_part(seed, LEVEL_SEED), self));
    EW_TRY(plain_rows(host, &rows, EW_OUTCOME_CONTINUOUS, stage.strength, &plain));
    EW_TRY(
        ew_fit_weighted(host, quick, &plain, ew_seed_part(seed, STRENGTH_SEED), &self->strength));
    first_stage_release(host, &stage);
    if (rows.count < all->count)
        ew_rows_release(host, &rows);
    *state = self;
    return EW_OK;
}

static double clamp(double value, double low, double high) {
    return fmin(fmax(value, low), high);
}

/* Two arms' chances keep their difference whole, if any two can. */
static double chance_at(const learner *self, const ew_query *query, double level, double effect,
                        double treatment) {
    const double usual = self->kept.usual_treatment;
    if (!query->doses) {
        effect = clamp(effect, -1, 1);
        level =
            clamp(level - effect * usual, fmax(-effect, 0), fmin(1 - effect, 1)) + effect * usual;
    }
    return clamp(level + effect * (treatment - usual), 0, 1);
}

static void allow_for_unseen(const learner *self, const ew_query *query, int64_t row,
                             double *effect) {
    ew_random random = ew_random_from(ew_seed_row(~query->seed, query->rows, row));
    for (int64_t j = 0; j + 1 < query->draws; j += 2) {
        const double unseen = UNSEEN_ERRORS * self->average.error * ew_random_normal(&random);
        effect[j] += unseen;
        effect[j + 1] -= unseen;
    }
}

static ew_status predict(const ew_host *host, const void *state, const ew_query *query,
                         const ew_draws *draws) {
    const learner *self = state;
    const int binary = query->rows->schema->outcome_kind == EW_OUTCOME_BINARY;
    ew_rows plain = ew_rows_covariates(query->rows);
    plain.schema = self->plain;
    ew_draws effects;
    double *levels;
    const double *shifts = anchor_shifts(host, &self->average, query);
    EW_TRY(shifts ? expect_from(host, self->level, self->plain, &plain, &levels) : EW_FAILED);
    EW_TRY(draw_from(host, self->effect, &plain, query->draws, query->seed, &effects));
    for (int64_t row = 0; row < plain.count; row++) {
        double *effect = effects.mean + row * query->draws;
        variation_shrink(&self->kept.effects, effect, query->draws);
        anchor_apply(&self->average, shifts, 1, 0, effect, query->draws);
        allow_for_unseen(self, query, row, effect);
        for (int64_t cell = row * query->asked; cell < (row + 1) * query->asked; cell++) {
            const double treatment = query->doses ? query->doses[cell] : query->treatments[cell];
            for (int64_t j = 0, at = cell * query->draws; j < query->draws; j++, at++) {
                draws->mean[at] =
                    binary ? chance_at(self, query, levels[row], effect[j], treatment)
                           : levels[row] + effect[j] * (treatment - self->kept.usual_treatment);
                draws->noise[at] = self->kept.noise;
            }
        }
    }
    return EW_OK;
}

/* A pattern of chance may be strong enough to be kept, and carry an effect just across 0. So advice
 * goes against a clear average only for an effect that is clear too. */
static int is_chance_reversal(const learner *self, double fitted) {
    variation_shrink(&self->kept.effects, &fitted, 1);
    const double effect = fitted + self->average.shift, margin = 1.96 * self->average.error;
    const double average = self->kept.effects.centre + self->average.shift;
    return effect * average < 0 && fabs(average) > margin && fabs(effect) < UNSEEN_ERRORS * margin;
}

static ew_status doubt(const ew_host *host, const void *state, const ew_rows *rows,
                       const char **reasons) {
    const learner *self = state;
    double *strengths, *effects;
    EW_TRY(expect_from(host, self->effect, self->plain, rows, &effects));
    EW_TRY(expect_from(host, self->strength, self->plain, rows, &strengths));
    for (int64_t row = 0; row < rows->count; row++) {
        if (!(self->kept.f >= EW_STRONG_F))
            reasons[row] = "the instrument is too weak";
        else if (strengths[row] < LEAST_STRENGTH)
            reasons[row] = "the instrument hardly moves people like this one";
        else if (is_chance_reversal(self, effects[row]))
            reasons[row] = "its effect is against the average, but not clearly";
    }
    return EW_OK;
}

static ew_status save(const ew_host *host, const void *state, const ew_archive *archive) {
    const learner *self = state;
    EW_TRY(ew_models(host)->save(host, self->effect, archive, "effect"));
    EW_TRY(ew_models(host)->save(host, self->level, archive, "level"));
    EW_TRY(ew_models(host)->save(host, self->strength, archive, "strength"));
    EW_TRY(anchor_save(&self->average, archive));
    return archive->write(archive, "figures", EW_F64, sizeof(figures) / sizeof(double),
                          &self->kept);
}

static ew_status load(const ew_host *host, const void *given, const ew_schema *schema,
                      const ew_archive *archive, void **state) {
    const settings *chosen = given;
    const ew_host_models *models = ew_models(host);
    learner *self;
    EW_TRY(validate(host, chosen, schema));
    EW_TRY(new_learner(host, schema, &self));
    const ew_component *final = chosen->final.items[0], *quick = chosen->nuisance.items[0];
    EW_TRY(models->load(host, final, self->plain, archive, "effect", &self->effect));
    EW_TRY(models->load(host, quick, self->plain, archive, "level", &self->level));
    EW_TRY(models->load(host, quick, self->plain, archive, "strength", &self->strength));
    EW_TRY(anchor_load(archive, &self->average));
    *state = self;
    return archive->read(archive, "figures", EW_F64, sizeof(figures) / sizeof(double), &self->kept);
}

static const ew_model model = {
    .size = sizeof model,
    .abilities = EW_MODEL_TWO_ARMS | EW_MODEL_DOSES | EW_MODEL_INSTRUMENTS |
                 EW_MODEL_NEEDS_INSTRUMENTS | EW_MODEL_CONTINUOUS_OUTCOME |
                 EW_MODEL_BINARY_OUTCOME | EW_MODEL_DRAWS | EW_MODEL_WEIGHTS | EW_MODEL_CLUSTERS,
    .fit = fit,
    .predict = predict,
    .save = save,
    .load = load,
    .validate = validate,
    .doubt = doubt,
};

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "ivlearner",
          .summary = "Each person's effect from an instrument, whatever confounds the treatment",
          .vtable = &model, EW_OPTIONS(settings, options))

/* The density, and then its gradient in the weights. */
#include "density.h"

#include <elsewise/sdk/nn.h>
#include <math.h>
#include <string.h>

/* In standard deviations of the outcome. The least keeps a noiseless outcome's likelihood finite.
 */
static const double usual_noise = 0.4, least_noise = 0.01;

void mixture_set_noise(const mixture *model, double noise) {
    *mixture_part(model, model->weights, MIX_LOG_NOISE) =
        log(fmax(noise - least_noise, least_noise) / usual_noise);
}

void mixture_person_begin(const mixture *model, mixture_person *person) {
    const int64_t latent = model->latent;
    person->model = model;
    person->noise =
        model->binary ? 0 : least_noise + usual_noise * exp(*mixture_weights(model, MIX_LOG_NOISE));
    for (int64_t k = 0; k < model->flags; k++) {
        person->thresholds[k] = (float)mixture_weights(model, MIX_THRESHOLDS)[k];
        for (int64_t j = 0; j < latent; j++)
            person->loadings[j][k] =
                (float)mixture_weights(model, MIX_LOADINGS)[j * model->flags + k];
    }
    for (int64_t s = 0; s < model->segments; s++) {
        person->log_sd_sums[s] = 0;
        for (int64_t j = 0; j < latent; j++) {
            const double log_sd =
                model->segments > 1 ? mixture_weights(model, MIX_LOG_SDS)[s * latent + j] : 0;
            person->segments[s].sd[j] = exp(log_sd);
            person->log_sd_sums[s] += log_sd;
        }
    }
}

/* How well a segment suits the covariates, before GATING scales it. */
static double affinity(const mixture_person *person, int64_t s) {
    const mixture *model = person->model;
    const double *centres = mixture_weights(model, MIX_CENTRES) + s * model->latent;
    double sum = 0;
    for (int64_t j = 0; j < model->latent; j++) {
        const double h = person->tilt[j], sd = person->segments[s].sd[j];
        sum += centres[j] * h + sd * sd * h * h / 2;
    }
    return sum;
}

void mixture_set_prior(mixture_person *person) {
    const mixture *model = person->model;
    const int64_t latent = model->latent;
    for (int64_t j = 0; j < latent; j++) {
        person->tilt[j] = 0;
        for (int64_t i = 0; i < model->features; i++)
            person->tilt[j] += person->x[i] * mixture_weights(model, MIX_TILT)[i * latent + j];
    }
    if (model->segments == 1) {
        memcpy(person->segments->centre, person->tilt, sizeof person->tilt);
        person->segments->log_share = 0;
        return;
    }
    double most = -INFINITY, total = 0;
    for (int64_t s = 0; s < model->segments; s++) {
        mixture_segment *segment = &person->segments[s];
        for (int64_t j = 0; j < latent; j++)
            segment->centre[j] =
                mixture_weights(model, MIX_CENTRES)[s * latent + j] +
                (pow(segment->sd[j], 2) + mixture_weights(model, MIX_SHIFTS)[j]) * person->tilt[j];
        segment->log_share = mixture_weights(model, MIX_SHARES)[s] +
                             (1 + *mixture_weights(model, MIX_GATING)) * affinity(person, s);
        most = fmax(most, segment->log_share);
    }
    for (int64_t s = 0; s < model->segments; s++)
        total += exp(person->segments[s].log_share - most);
    most += log(total);
    for (int64_t s = 0; s < model->segments; s++)
        person->segments[s].log_share -= most;
}

void mixture_decode(const mixture_person *person, mixture_point *point) {
    const int64_t flags = person->model->flags;
    float logits[MIX_MOST_FLAGS];
    memcpy(logits, person->thresholds, sizeof logits);
    for (int64_t j = 0; j < person->model->latent; j++)
        for (int64_t k = 0; k < flags; k++)
            logits[k] += (float)point->z[j] * person->loadings[j][k];
    ew_logistic(logits, flags, point->flag_errors);
    for (int64_t k = 0; k < flags; k++)
        point->flag_errors[k] = (float)person->response.flags[k] - point->flag_errors[k];
    mixture_outcome_at(&person->response, point->z, &point->factual);
}

double mixture_log_joint(const mixture_person *person, const mixture_point *point) {
    const mixture *model = person->model;
    const mixture_segment *segment = &person->segments[point->segment];
    double sum = segment->log_share - person->log_sd_sums[point->segment], chance = 1;
    for (int64_t j = 0; j < model->latent; j++)
        sum -= pow((point->z[j] - segment->centre[j]) / segment->sd[j], 2) / 2;
    if (!person->factual)
        return sum;
    for (int64_t k = 0; k < model->flags; k++)
        chance *= 1 + 1e-7 - fabsf(point->flag_errors[k]);
    if (person->blind)
        return sum + log(chance);
    const double f = point->factual.value, against = person->y > 0 ? -f : f;
    if (model->binary)
        return sum + log(chance) - fmax(against, 0) - log1p(exp(-fabs(against)));
    return sum + log(chance / (person->noise * sqrt(2 * M_PI))) -
           pow((person->y - f) / person->noise, 2) / 2;
}

/* Sums over one segment's points of the gradient in its own log share, centre and log sd. */
typedef struct {
    double share, centre[MIX_MOST_LATENT], log_sd[MIX_MOST_LATENT];
} segment_score;

static void add_prior_score(const mixture_person *person, const segment_score *scores, double total,
                            double *gradient) {
    const mixture *model = person->model;
    const int64_t latent = model->latent;
    double of_tilt[MIX_MOST_LATENT] = {0};
    if (model->segments == 1)
        memcpy(of_tilt, scores->centre, sizeof of_tilt);
    for (int64_t s = 0; model->segments > 1 && s < model->segments; s++) {
        const double of_share = scores[s].share - total * exp(person->segments[s].log_share);
        const double of_affinity = of_share * (1 + *mixture_weights(model, MIX_GATING));
        mixture_part(model, gradient, MIX_SHARES)[s] += of_share;
        *mixture_part(model, gradient, MIX_GATING) += of_share * affinity(person, s);
        for (int64_t j = 0, at = s * latent; j < latent; j++, at++) {
            const double h = person->tilt[j], variance = pow(person->segments[s].sd[j], 2);
            const double of_centre = scores[s].centre[j];
            mixture_part(model, gradient, MIX_CENTRES)[at] += of_centre + of_affinity * h;
            mixture_part(model, gradient, MIX_SHIFTS)[j] += of_centre * h;
            mixture_part(model, gradient, MIX_LOG_SDS)[at] +=
                scores[s].log_sd[j] + variance * h * (2 * of_centre + of_affinity * h);
            of_tilt[j] += of_centre * (variance + mixture_weights(model, MIX_SHIFTS)[j]) +
                          of_affinity * (mixture_weights(model, MIX_CENTRES)[at] + variance * h);
        }
    }
    for (int64_t i = 0; i < model->features; i++)
        for (int64_t j = 0; j < latent; j++)
            mixture_part(model, gradient, MIX_TILT)[i * latent + j] += person->x[i] * of_tilt[j];
}

static void add_factual_score(const mixture_person *person, const double *factors,
                              double *gradient) {
    const mixture *model = person->model;
    const int64_t flags = model->flags;
    mixture_outcome_gradient of_outcome = {0};
    double *of_flags = mixture_part(model, gradient, MIX_THRESHOLDS); /* the loadings follow */
    for (int64_t p = 0; p < person->point_count; p++) {
        const mixture_point *point = &person->points[p];
        for (int64_t j = 0; j <= model->latent; j++) {
            const double factor = factors[p] * (j ? point->z[j - 1] : 1);
            for (int64_t k = 0; k < flags; k++)
                of_flags[j * flags + k] += factor * point->flag_errors[k];
        }
        if (person->blind)
            continue;
        double curvature;
        const double pull = mixture_outcome_pull(person, point, &curvature);
        mixture_gather_gradient(&person->response, point->z, &point->factual, factors[p] * pull,
                                &of_outcome);
        if (!model->binary)
            *mixture_part(model, gradient, MIX_LOG_NOISE) +=
                factors[p] * (pull * pull / curvature - 1) * (1 - least_noise / person->noise);
    }
    mixture_spread_gradient(&person->response, &of_outcome, gradient);
}

void mixture_add_score(const mixture_person *person, const double *factors, double *gradient) {
    segment_score scores[MIX_MOST_SEGMENTS] = {0};
    double total = 0;
    for (int64_t p = 0; p < person->point_count; p++) {
        const mixture_point *point = &person->points[p];
        const mixture_segment *segment = &person->segments[point->segment];
        segment_score *score = &scores[point->segment];
        total += factors[p];
        score->share += factors[p];
        for (int64_t j = 0; j < person->model->latent; j++) {
            const double standard = (point->z[j] - segment->centre[j]) / segment->sd[j];
            score->centre[j] += factors[p] * standard / segment->sd[j];
            score->log_sd[j] += factors[p] * (standard * standard - 1);
        }
    }
    add_prior_score(person, scores, total, gradient);
    if (person->factual)
        add_factual_score(person, factors, gradient);
}

double mixture_expectation(const mixture_person *person, const mixture_response *response,
                           double *gradient) {
    const mixture *model = person->model;
    mixture_outcome_gradient through_f = {0};
    double mean = 0, values[MIX_MOST_POINTS];
    for (int64_t p = 0; p < person->point_count; p++) {
        const mixture_point *point = &person->points[p];
        mixture_outcome f;
        mixture_outcome_at(response, point->z, &f);
        values[p] = mixture_mean(model, f.value);
        mean += point->weight * values[p];
        const double slope = model->binary ? values[p] * (1 - values[p]) : 1;
        mixture_gather_gradient(response, point->z, &f, point->weight * slope, &through_f);
    }
    if (!gradient)
        return mean;
    for (int64_t p = 0; p < person->point_count; p++)
        values[p] = person->points[p].weight * (values[p] - mean);
    memset(gradient, 0, model->size * sizeof *gradient);
    mixture_add_score(person, values, gradient);
    mixture_spread_gradient(response, &through_f, gradient);
    return mean;
}

#include "outcome.h"

#include <math.h>

static const double usual_cap_rate = 0.05;

/* cap(u) = u / (1 + q), where q is a sum of rounded forms of max(u, 0) and |u|, with positive
 * rates. It can only level off: a steeper curve would let the lift's weights shrink, and so escape
 * their prior. */
static void cap(const double *rates, double u, mixture_outcome *f) {
    const double sharp = sqrt(u * u + 0.09), blunt = sqrt(u * u + 2.25);
    const double parts[MIX_CAPS] = {rates[0] * (sharp + u) / 2, rates[1] * 2 * (blunt - 1.5)};
    const double q_slope = rates[0] * (u / sharp + 1) / 2 + rates[1] * 2 * u / blunt;
    const double factor = 1 / (1 + parts[0] + parts[1]), by_q = -u * factor * factor;
    f->capped = u * factor;
    f->cap_slope = factor + by_q * q_slope;
    for (int m = 0; m < MIX_CAPS; m++)
        f->by_cap[m] = by_q * parts[m];
}

static double dot(const double *a, const double *b, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add_scaled(double *to, double factor, const double *from, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

mixture_response mixture_response_to(const mixture *model, const double *x, const int32_t *flags) {
    const int64_t features = model->features, latent = model->latent;
    mixture_response response = {model, x, .flags = flags};
    response.base = *mixture_weights(model, MIX_INTERCEPT) +
                    dot(x, mixture_weights(model, MIX_DIRECT), features);
    for (int64_t k = 0; k < model->flags; k++) {
        if (!flags[k])
            continue;
        response.count++;
        response.lift += mixture_weights(model, MIX_EFFECTS)[k] +
                         dot(x, mixture_weights(model, MIX_INTERACTIONS) + k * features, features);
        add_scaled(response.lift_slopes, 1, mixture_weights(model, MIX_SLOPES) + k * latent,
                   latent);
    }
    response.lift += response.count * *mixture_weights(model, MIX_COMMON_EFFECT);
    add_scaled(response.lift_slopes, response.count, mixture_weights(model, MIX_COMMON_SLOPES),
               latent);
    const double *dilution = mixture_weights(model, MIX_DILUTION);
    const double size = response.log_size = log(fmax(response.count, 1)) - model->centres[features];
    response.dilution = exp(dilution[0] * size + dilution[1] * size * size / 4);
    for (int m = 0; m < MIX_CAPS; m++)
        response.cap_rates[m] = usual_cap_rate * exp(mixture_weights(model, MIX_CAP)[m]);
    return response;
}

void mixture_outcome_at(const mixture_response *response, const double *z, mixture_outcome *f) {
    const mixture *model = response->model;
    cap(response->cap_rates, response->lift + dot(z, response->lift_slopes, model->latent), f);
    f->value = response->base + dot(z, mixture_weights(model, MIX_BASE), model->latent) +
               response->dilution * f->capped;
}

double mixture_outcome_slope(const mixture_response *response, const mixture_outcome *f,
                             int64_t j) {
    return mixture_weights(response->model, MIX_BASE)[j] +
           response->dilution * f->cap_slope * response->lift_slopes[j];
}

void mixture_gather_gradient(const mixture_response *response, const double *z,
                             const mixture_outcome *f, double factor,
                             mixture_outcome_gradient *sum) {
    const double of_capped = factor * response->dilution, of_lift = of_capped * f->cap_slope;
    sum->base += factor;
    sum->lift += of_lift;
    sum->dilution += of_capped * f->capped;
    add_scaled(sum->base_slopes, factor, z, response->model->latent);
    add_scaled(sum->lift_slopes, of_lift, z, response->model->latent);
    add_scaled(sum->cap, of_capped, f->by_cap, MIX_CAPS);
}

void mixture_spread_gradient(const mixture_response *response, const mixture_outcome_gradient *sum,
                             double *gradient) {
    const mixture *model = response->model;
    const int64_t features = model->features, latent = model->latent;
    const double size = response->log_size;
#define PART(term) mixture_part(model, gradient, term)
    *PART(MIX_INTERCEPT) += sum->base;
    add_scaled(PART(MIX_DIRECT), sum->base, response->x, features);
    add_scaled(PART(MIX_BASE), 1, sum->base_slopes, latent);
    *PART(MIX_COMMON_EFFECT) += response->count * sum->lift;
    add_scaled(PART(MIX_COMMON_SLOPES), response->count, sum->lift_slopes, latent);
    for (int64_t k = 0; k < model->flags; k++) {
        if (!response->flags[k])
            continue;
        PART(MIX_EFFECTS)[k] += sum->lift;
        add_scaled(PART(MIX_SLOPES) + k * latent, 1, sum->lift_slopes, latent);
        add_scaled(PART(MIX_INTERACTIONS) + k * features, sum->lift, response->x, features);
    }
    add_scaled(PART(MIX_DILUTION), sum->dilution, (double[]){size, size * size / 4}, MIX_DILUTIONS);
    add_scaled(PART(MIX_CAP), 1, sum->cap, MIX_CAPS);
#undef PART
}

/* Gaussian beliefs about each row's latent vector, and how evidence revises them. */
#ifndef LATENT_BELIEF_H
#define LATENT_BELIEF_H

#include <elsewise/sdk/nn.h>

enum { EW_MOST_LATENT = 64 };

/* z = mean + v F, where the whitened vector v is standard normal. F is `factor` if that is set, and
 * otherwise the diagonal exp(log_sd). Either way the row sums of `log_sd` are log |F|. */
typedef struct {
    const ew_tensor *mean, *log_sd; /* rows x latent */
    const ew_tensor *factor;        /* rows x latent^2 */
    const ew_tensor *anchor;        /* the v at which to linearise a decoder; NULL means 0 */
} ew_belief;

/* From a network's outputs: the means, then the log standard deviations. */
ew_belief ew_diagonal_belief(const ew_tensor *outputs);

/* From v to z. Here and below, a row's points are consecutive, as after ew_repeat. */
const ew_tensor *ew_unwhiten(const ew_belief *belief, const ew_tensor *whitened);

/* `count` points a row, in opposite pairs. */
const ew_tensor *ew_belief_sample(const ew_belief *belief, int64_t count);

/* Each row's point, then the same point nudged along each axis in turn. A decoder's values there
 * give its slopes, whatever its form. */
const ew_tensor *ew_nudged(const ew_tensor *points);

/* One Newton step towards the Laplace approximation of prior(z) Bernoulli(flags | logits(z)), for a
 * diagonal prior. `logits` are those at ew_nudged(point), and the anchor of the result is `point`.
 * It has no gradient: an importance-weighted bound holds for any proposal. */
ew_belief ew_newton_step(const ew_belief *prior, const ew_tensor *point, const ew_tensor *logits,
                         const ew_tensor *flags);

/* An outcome as evidence about v: innovation = slope.v + N(0, noise^2). */
typedef struct {
    const ew_tensor *slope;      /* rows x latent */
    const ew_tensor *innovation; /* rows x 1 */
    const ew_tensor *noise;      /* 1 x 1 */
    const ew_tensor *variance;   /* of the innovation, rows x 1 */
} ew_observation;

/* Where to evaluate an outcome's decoder, and the observation that its `values` there make. */
const ew_tensor *ew_linearisation_points(const ew_belief *belief);
ew_observation ew_linearise(const ew_belief *belief, const ew_tensor *values,
                            const ew_tensor *outcomes, const ew_tensor *log_noise);

/* One Kalman step. The first gives the mean of v after the observation. The second maps standard
 * normal points to draws of v after it, and the third is the logarithm of that map's Jacobian. */
const ew_tensor *ew_conditional_mean(const ew_observation *seen);
const ew_tensor *ew_condition(const ew_observation *seen, const ew_tensor *normals);
const ew_tensor *ew_condition_log_jacobian(const ew_observation *seen);

#endif

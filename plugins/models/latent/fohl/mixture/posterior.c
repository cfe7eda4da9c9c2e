/* In each segment, Gauss-Newton steps find a normal approximation of the posterior. A cubature rule
 * is laid over it, and importance weights correct its points. Random points would not do: along the
 * likelihood's flat directions, their noise is larger than the gradient. */
#include "density.h"

#include <elsewise/sdk/random.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <string.h>

enum { WHOLE_STEPS = 4, MOST_STEPS = 8 }; /* of the search for a mode; the later ones are halved */

/* A segment whose log weight is this far below the best gets no points. */
static const double negligible = 6;

static const double settling_step = 0.1; /* squared, in standard deviations */

void mixture_unwhiten(const mixture_segment *segment, int64_t latent, const double *normals,
                      double *z) {
    double offsets[MIX_MOST_LATENT];
    for (int64_t i = latent - 1; i >= 0; i--) {
        double rest = normals[i];
        for (int64_t j = i + 1; j < latent; j++)
            rest -= segment->root[j][i] * offsets[j];
        offsets[i] = rest / segment->root[i][i];
        z[i] = segment->mode[i] + offsets[i];
    }
}

/* Sets the root at a decoded point, and the whitened step to the mode. Gives its squared length. */
static double newton_step(const mixture_person *person, const mixture_point *point,
                          mixture_segment *segment, double *step) {
    const int64_t latent = person->model->latent, flags = person->model->flags;
    double curvature, slopes[MIX_MOST_LATENT], squares = 0;
    const double pull = mixture_outcome_pull(person, point, &curvature);
    for (int64_t i = 0; i < latent; i++) {
        const double precision = 1 / (segment->sd[i] * segment->sd[i]);
        float weighted[MIX_MOST_FLAGS];
        for (int64_t k = 0; k < flags; k++) {
            const float error = fabsf(point->flag_errors[k]);
            weighted[k] = person->loadings[i][k] * error * (1 - error);
        }
        slopes[i] = mixture_outcome_slope(&person->response, &point->factual, i);
        step[i] = mixture_slope_of_log_joint(person, point, pull, i);
        for (int64_t j = 0; j <= i; j++) {
            float shared = 0;
            for (int64_t k = 0; k < flags; k++)
                shared += weighted[k] * person->loadings[j][k];
            double rest = shared + curvature * slopes[i] * slopes[j];
            for (int64_t k = 0; k < j; k++)
                rest -= segment->root[i][k] * segment->root[j][k];
            segment->root[i][j] =
                j < i ? rest / segment->root[j][j] : sqrt((rest > 0 ? rest : 0) + precision);
            step[i] =
                j < i ? step[i] - segment->root[i][j] * step[j] : step[i] / segment->root[i][i];
        }
        squares += step[i] * step[i];
    }
    return squares;
}

/* Leaves the mode in `point`, and gives Laplace's approximation of the segment's log weight. */
static double find_mode(mixture_person *person, int64_t s, mixture_point *point,
                        double *log_volume) {
    const int64_t latent = person->model->latent;
    mixture_segment *segment = &person->segments[s];
    point->segment = s;
    memcpy(segment->mode, segment->centre, sizeof segment->mode);
    memcpy(point->z, segment->mode, sizeof point->z);
    for (int64_t i = 0; !person->factual && i < latent; i++)
        for (int64_t j = 0; j <= i; j++)
            segment->root[i][j] = i == j ? 1 / segment->sd[i] : 0;
    for (int count = 1, settled = 0; person->factual; count++) {
        mixture_decode(person, point);
        if (settled)
            break;
        double step[MIX_MOST_LATENT];
        settled = newton_step(person, point, segment, step) < settling_step || count == MOST_STEPS;
        for (int64_t j = 0; count > WHOLE_STEPS && j < latent; j++)
            step[j] /= 2;
        mixture_unwhiten(segment, latent, step, segment->mode);
        memcpy(point->z, segment->mode, sizeof point->z);
    }
    double determinant = 1;
    for (int64_t j = 0; j < latent; j++)
        determinant *= segment->root[j][j];
    *log_volume = -log(determinant);
    return mixture_log_joint(person, point) + *log_volume;
}

/* The outcome's tangent at a mode, and how far a surprise in the outcome moves z. */
typedef struct {
    const mixture_point *mode;
    double slopes[MIX_MOST_LATENT], gain[MIX_MOST_LATENT];
} tangent;

static tangent tangent_at(const mixture_person *person, const mixture_point *mode) {
    const mixture_segment *segment = &person->segments[mode->segment];
    const int64_t latent = person->model->latent;
    tangent line = {.mode = mode};
    double curvature, whitened[MIX_MOST_LATENT];
    mixture_outcome_pull(person, mode, &curvature);
    for (int64_t i = 0; i < latent; i++) {
        line.slopes[i] = mixture_outcome_slope(&person->response, &mode->factual, i);
        whitened[i] = curvature * line.slopes[i];
        for (int64_t j = 0; j < i; j++)
            whitened[i] -= segment->root[i][j] * whitened[j];
        whitened[i] /= segment->root[i][i];
    }
    mixture_unwhiten(segment, latent, whitened, line.gain);
    for (int64_t j = 0; j < latent; j++)
        line.gain[j] -= mode->z[j];
    return line;
}

/* The derivative, along the gain, of z + gain (f(z) - tangent(z)). */
static double stretch_at(const mixture_person *person, const tangent *line,
                         const mixture_point *point) {
    double stretch = 1;
    for (int64_t j = 0; j < person->model->latent; j++)
        stretch += line->gain[j] *
                   (mixture_outcome_slope(&person->response, &point->factual, j) - line->slopes[j]);
    return stretch > 0.3 ? stretch : 0.3;
}

/* An outcome confines z to a thin slab, which bends where f does. This moves a point from the flat
 * slab to the bent one, decodes it, and gives the move's Jacobian. */
static double follow_bend(const mixture_person *person, const tangent *line, mixture_point *point) {
    const int64_t latent = person->model->latent;
    mixture_outcome_at(&person->response, point->z, &point->factual);
    double bend = point->factual.value - line->mode->factual.value;
    for (int64_t j = 0; j < latent; j++)
        bend -= line->slopes[j] * (point->z[j] - line->mode->z[j]);
    bend /= stretch_at(person, line, point);
    for (int64_t j = 0; j < latent; j++)
        point->z[j] -= line->gain[j] * bend;
    mixture_decode(person, point);
    return 1 / stretch_at(person, line, point);
}

/* The mode, and a pair of points on each axis at the radius sqrt(latent + 2), which give a normal
 * vector's length its second and fourth moments. Each point's `weight` is left as a logarithm. */
static void add_points(mixture_person *person, const mixture_point *mode, double laplace,
                       double log_volume) {
    const int64_t latent = person->model->latent;
    const double radius = sqrt(latent + 2.0);
    const double log_rule = radius * radius / 2 - log(2 * (latent + 2.0));
    const tangent line = person->factual ? tangent_at(person, mode) : (tangent){0};
    person->points[person->point_count] = *mode;
    person->points[person->point_count++].weight = laplace + log(2 / (latent + 2.0));
    for (int64_t axis = 0; axis < latent; axis++) {
        double reach[MIX_MOST_LATENT];
        mixture_unwhiten(&person->segments[mode->segment], latent, person->axes[axis], reach);
        for (int sign = -1; sign <= 1; sign += 2) {
            mixture_point *point = &person->points[person->point_count++];
            point->segment = mode->segment;
            for (int64_t j = 0; j < latent; j++)
                point->z[j] = mode->z[j] + sign * radius * (reach[j] - mode->z[j]);
            const double jacobian = person->factual ? follow_bend(person, &line, point) : 1;
            point->weight =
                mixture_log_joint(person, point) + log_volume + log_rule + log(jacobian);
        }
    }
}

/* Each row has axes of its own, so that the rule's errors cancel over the rows. */
static void turn_axes(mixture_person *person, uint64_t seed) {
    const int64_t latent = person->model->latent;
    ew_random random = ew_random_from(seed);
    for (int64_t i = 0; i < latent; i++) {
        double *axis = person->axes[i], squares = 0;
        for (int64_t j = 0; j < latent; j++)
            axis[j] = ew_random_normal(&random);
        for (int64_t earlier = 0; earlier < i; earlier++) {
            double along = 0;
            for (int64_t j = 0; j < latent; j++)
                along += axis[j] * person->axes[earlier][j];
            for (int64_t j = 0; j < latent; j++)
                axis[j] -= along * person->axes[earlier][j];
        }
        for (int64_t j = 0; j < latent; j++)
            squares += axis[j] * axis[j];
        for (int64_t j = 0; j < latent; j++)
            axis[j] /= sqrt(squares);
    }
}

/* The gradient of log p(z, t, y | x) at a point, and the point, both whitened. */
static void whiten(const mixture_person *person, const mixture_point *point, double *gradient,
                   double *place) {
    const mixture_segment *segment = &person->segments[point->segment];
    const int64_t latent = person->model->latent;
    double curvature;
    const double pull = mixture_outcome_pull(person, point, &curvature);
    for (int64_t i = 0; i < latent; i++) {
        gradient[i] = mixture_slope_of_log_joint(person, point, pull, i);
        for (int64_t j = 0; j < i; j++)
            gradient[i] -= segment->root[i][j] * gradient[j];
        gradient[i] /= segment->root[i][i];
        place[i] = 0;
        for (int64_t j = i; j < latent; j++)
            place[i] += segment->root[j][i] * (point->z[j] - segment->mode[j]);
    }
}

/* Under the true posterior that gradient has the mean 0, and the covariance -I with z (Stein's
 * identities). Shifting and stretching a segment's points to agree removes most of the rule's bias,
 * which over thousands of rows would outweigh the evidence on the noise. */
static void correct_points(const mixture_person *person, mixture_point *points) {
    const int64_t latent = person->model->latent, count = 2 * latent + 1;
    const mixture_segment *segment = &person->segments[points->segment];
    double places[2 * MIX_MOST_LATENT + 1][MIX_MOST_LATENT], shift[MIX_MOST_LATENT] = {0};
    double stretch[MIX_MOST_LATENT][MIX_MOST_LATENT] = {0}, size = 0;
    for (int64_t p = 0; p < count; p++) {
        const double weight = points[p].weight / segment->share;
        double gradient[MIX_MOST_LATENT];
        whiten(person, &points[p], gradient, places[p]);
        for (int64_t i = 0; i < latent; i++) {
            shift[i] += weight * gradient[i];
            for (int64_t j = 0; j < latent; j++)
                stretch[i][j] += weight * (gradient[i] * places[p][j] + (i == j));
        }
    }
    for (int64_t i = 0; i < latent; i++)
        for (int64_t j = 0; j < latent; j++)
            size += stretch[i][j] * stretch[i][j] + (i == j) * shift[i] * shift[i];
    const double trust = 1 / (1 + size); /* the correction is of first order */
    for (int64_t p = 0; p < count; p++) {
        double moved[MIX_MOST_LATENT];
        for (int64_t i = 0; i < latent; i++) {
            moved[i] = places[p][i] + trust * shift[i];
            for (int64_t j = 0; j < latent; j++)
                moved[i] += trust * (stretch[i][j] + stretch[j][i]) / 4 * places[p][j];
        }
        mixture_unwhiten(segment, latent, moved, points[p].z);
        mixture_decode(person, &points[p]);
    }
}

static void read_row(mixture_person *person, const ew_rows *rows, int64_t row) {
    const mixture *model = person->model;
    float scaled[MIX_MOST_FEATURES];
    ew_scale_covariates(model->scaling, rows->covariates + row * model->features, 1, scaled);
    for (int64_t i = 0; i < model->features; i++)
        person->x[i] = scaled[i] - model->centres[i];
    person->factual = rows->outcomes != NULL;
    uint64_t seed = ew_seed_row(0, rows, row);
    if (person->factual) {
        const int32_t *flags = rows->treatments + row * model->flags;
        person->y = ew_scale_outcome(model->scaling, rows->outcomes[row]);
        person->response = mixture_response_to(model, person->x, flags);
        for (int64_t k = 0; k < model->flags; k++)
            seed += (uint64_t)flags[k] << k;
    }
    turn_axes(person, seed);
}

void mixture_infer(mixture_person *person, const ew_rows *rows, int64_t row) {
    const int64_t segments = person->model->segments;
    read_row(person, rows, row);
    mixture_set_prior(person);
    mixture_point modes[MIX_MOST_SEGMENTS];
    double laplace[MIX_MOST_SEGMENTS], log_volumes[MIX_MOST_SEGMENTS], most = -INFINITY, total = 0;
    for (int64_t s = 0; s < segments; s++) {
        laplace[s] = find_mode(person, s, &modes[s], &log_volumes[s]);
        most = fmax(most, laplace[s]);
        person->segments[s].share = 0;
    }
    person->point_count = 0;
    for (int64_t s = 0; s < segments; s++)
        if (!(laplace[s] < most - negligible))
            add_points(person, &modes[s], laplace[s], log_volumes[s]);

    mixture_point *const end = person->points + person->point_count;
    most = -INFINITY;
    for (const mixture_point *point = person->points; point < end; point++)
        most = point->weight > most ? point->weight : most;
    for (mixture_point *point = person->points; point < end; point++)
        total += point->weight = exp(point->weight - most);
    for (mixture_point *point = person->points; point < end; point++)
        person->segments[point->segment].share += point->weight /= total;
    person->log_likelihood = most + log(total);
    const int64_t each = 2 * person->model->latent + 1;
    for (mixture_point *first = person->points; person->factual && first < end; first += each)
        if (person->segments[first->segment].share > 0.02)
            correct_points(person, first);
}

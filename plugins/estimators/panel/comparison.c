/* With m the controls' least squares of y on x, p the logit of being treated, and r = y - m:
 *
 *     contrast = mean of r among the treated - mean of r among controls, weighted by p / (1 - p)
 *
 * Each member's influence allows for the fitting of both m and p. With tilting, p instead makes the
 * weighted controls' mean of x that of the treated, and m uses those weights. Neither fit then has
 * any influence. */
#include "comparison.h"

#include <cblas.h>
#include <elsewise/sdk/statistics.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { MOST_STEPS = 50, SPARE_MEMBERS = 4 };
typedef enum { UNWEIGHTED, BY_LOGIT, BY_TILTING } weighting;
enum { COEFFICIENTS, STEP, TILT, VECTOR_COUNT };

static const double CERTAIN = 0.995; /* a chance of treatment that leaves no overlap */
static const double RIDGE = 1e-10;   /* lets covariates be collinear */

// NOLINTBEGIN(bugprone-macro-parentheses): it declares a variable
#define FOR_MEMBERS(m, work)                                                                       \
    for (member *m = (work)->members; m < (work)->members + (work)->count; m++)
// NOLINTEND(bugprone-macro-parentheses)

ew_status make_comparison(const ew_host *host, int64_t most_members, int covariates,
                          comparison *made) {
    const int64_t width = covariates + 1;
    *made = (comparison){.members = EW_NEW(host, member, most_members),
                         .width = (int)width,
                         .x = EW_NEW(host, double, (most_members * width)),
                         .scaled = EW_NEW(host, double, (most_members * width)),
                         .gram = EW_NEW(host, double, (width * width)),
                         .vectors = EW_NEW(host, double, (VECTOR_COUNT * width))};
    return made->members && made->x && made->scaled && made->gram && made->vectors ? EW_OK
                                                                                   : EW_FAILED;
}

static double *x_of(const comparison *work, const member *m) {
    return work->x + (m - work->members) * work->width;
}

static double *cleared(const comparison *work, int64_t vector) {
    return memset(work->vectors + vector * work->width, 0, work->width * sizeof(double));
}

static double dot(const comparison *work, const member *m, const double *vector) {
    const double *x = x_of(work, m);
    double sum = 0;
    for (int j = 0; j < work->width; j++)
        sum += x[j] * vector[j];
    return sum;
}

static void add_to(const comparison *work, const member *m, double times, double *vector) {
    const double *x = x_of(work, m);
    for (int j = 0; j < work->width; j++)
        vector[j] += times * x[j];
}

/* Scales the covariates by the controls', and gives how many terms are left. One that is constant
 * among the controls can explain nothing, and becomes 0. */
static int standardise(const comparison *work, double controls) {
    double *means = cleared(work, STEP), *scales = cleared(work, TILT);
    FOR_MEMBERS (m, work)
        add_to(work, m, m->treated ? 0 : 1 / controls, means);
    FOR_MEMBERS (m, work)
        for (int j = 1; j < work->width && !m->treated; j++)
            scales[j] += pow(x_of(work, m)[j] - means[j], 2) / controls;
    int terms = 1;
    for (int j = 1; j < work->width; j++) {
        scales[j] = sqrt(scales[j]) > 1e-9 * fabs(means[j]) ? 1 / sqrt(scales[j]) : 0;
        terms += scales[j] > 0;
    }
    FOR_MEMBERS (m, work)
        for (int j = 0; j < work->width; j++)
            x_of(work, m)[j] = j == 0 ? 1 : (x_of(work, m)[j] - means[j]) * scales[j];
    return terms;
}

/* Factors the sum of x x', weighted by each member's curvature. */
static void factor(const comparison *work) {
    const int width = work->width;
    double *scaled = work->scaled;
    FOR_MEMBERS (m, work) {
        const double root = sqrt(m->curvature);
        for (int j = 0; j < width; j++)
            *scaled++ = root * x_of(work, m)[j];
    }
    cblas_dsyrk(CblasColMajor, CblasUpper, CblasNoTrans, width, (int)work->count, 1, work->scaled,
                width, 0, work->gram, width);
    double trace = 1e-100;
    for (int64_t j = 0; j < width; j++)
        trace += work->gram[j * width + j];
    for (int64_t j = 0; j < width; j++)
        work->gram[j * width + j] += RIDGE * trace;
    LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', width, work->gram, width);
}

static void solve(const comparison *work, double *vector) {
    LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'U', work->width, 1, work->gram, work->width, vector,
                        work->width);
}

/* Sets each member's chance, and its loss's slope and curvature in the log odds. Gives the loss. */
static double predict_chances(const comparison *work, bool tilts, const double *coefficients) {
    double loss = 0;
    FOR_MEMBERS (m, work) {
        const double log_odds = dot(work, m, coefficients), p = m->chance = ew_expit(log_odds);
        if (tilts) {
            m->curvature = m->treated ? 0 : m->weight * exp(log_odds);
            m->slope = m->treated ? -m->weight : m->curvature;
            loss += m->treated ? -m->weight * log_odds : m->curvature;
        } else {
            m->curvature = m->weight * p * (1 - p);
            m->slope = m->weight * (p - m->treated);
            loss -= m->weight * log(m->treated ? p : 1 - p);
        }
    }
    return loss;
}

/* Newton's method, with each step halved until it helps. Gives whether it found the least loss. */
static bool fit_odds(const comparison *work, bool tilts, const double totals[2]) {
    double *coefficients = cleared(work, COEFFICIENTS);
    coefficients[0] = log(totals[1] / totals[0]);
    double loss = predict_chances(work, tilts, coefficients);
    for (int k = 0; k < MOST_STEPS; k++) {
        double *step = cleared(work, STEP), *descent = cleared(work, TILT);
        FOR_MEMBERS (m, work)
            add_to(work, m, -m->slope, descent);
        factor(work);
        solve(work, memcpy(step, descent, work->width * sizeof *step));
        if (cblas_ddot(work->width, step, 1, descent, 1) < 1e-10 * totals[1])
            return true;
        const double before = loss;
        cblas_daxpy(work->width, 1, step, 1, coefficients, 1);
        for (int halved = 1; !((loss = predict_chances(work, tilts, coefficients)) <= before);
             halved++) {
            if (halved == MOST_STEPS)
                return false;
            cblas_daxpy(work->width, -ldexp(1, -halved), step, 1, coefficients, 1);
        }
    }
    return false;
}

/* Gives each control its share by the odds of treatment, unless most of the treated have no
 * controls like them. The regression then works alone. */
static weighting weigh_by_odds(const comparison *work, const double totals[2], contrast *found) {
    const double certain = fmax(CERTAIN, 1 - 0.1 * totals[0] / (totals[0] + totals[1]));
    const bool tilted = work->tilts && fit_odds(work, true, totals);
    if (!tilted)
        fit_odds(work, false, totals);
    double total = 0;
    FOR_MEMBERS (m, work)
        if (m->chance >= certain)
            found->stranded += m->treated ? m->share : 0;
        else if (!m->treated)
            total += m->weight * m->chance / (1 - m->chance);
    if (found->stranded > 0.5 || !(total > 0))
        return UNWEIGHTED;
    FOR_MEMBERS (m, work)
        if (!m->treated)
            m->share = m->chance < certain ? m->weight * m->chance / (1 - m->chance) / total : 0;
    return tilted ? BY_TILTING : BY_LOGIT;
}

static void regress_controls(const comparison *work, weighting how) {
    double *coefficients = cleared(work, COEFFICIENTS);
    FOR_MEMBERS (m, work) {
        m->curvature = m->treated ? 0 : how == BY_TILTING ? m->share : m->weight;
        add_to(work, m, m->curvature * m->y, coefficients);
    }
    factor(work);
    solve(work, coefficients);
    FOR_MEMBERS (m, work)
        m->residual = m->y - dot(work, m, coefficients);
}

static void allow_for_regression(const comparison *work) {
    double *tilt = cleared(work, TILT);
    FOR_MEMBERS (m, work)
        add_to(work, m, m->treated ? m->share : -m->share, tilt);
    solve(work, tilt);
    FOR_MEMBERS (m, work) {
        m->pull = m->curvature * dot(work, m, tilt);
        m->influence -= m->pull * m->residual;
    }
}

static void allow_for_logit(const comparison *work, double control_mean) {
    double *tilt = cleared(work, TILT);
    FOR_MEMBERS (m, work) {
        m->curvature = m->weight * m->chance * (1 - m->chance);
        add_to(work, m, m->treated ? 0 : m->share * (m->residual - control_mean), tilt);
    }
    factor(work);
    solve(work, tilt);
    FOR_MEMBERS (m, work)
        m->influence += m->slope * dot(work, m, tilt);
}

contrast compare(comparison *work) {
    double sizes[2] = {0}, totals[2] = {0}, means[2] = {0};
    FOR_MEMBERS (m, work)
        sizes[m->treated]++, totals[m->treated] += m->weight;
    contrast found = {NAN, totals[1], .terms = 1};
    if (sizes[0] == 0 || sizes[1] == 0)
        return found;
    FOR_MEMBERS (m, work)
        m->share = m->weight / totals[m->treated], m->residual = m->y;

    const int terms = work->width > 1 ? standardise(work, sizes[0]) : 1;
    const bool regressed = terms > 1 && sizes[0] >= terms + SPARE_MEMBERS;
    const weighting how = regressed && sizes[1] >= terms + SPARE_MEMBERS
                              ? weigh_by_odds(work, totals, &found)
                              : UNWEIGHTED;
    if (regressed)
        regress_controls(work, how);
    found.terms = regressed ? terms : 1;
    found.unadjusted = found.terms < terms;

    FOR_MEMBERS (m, work)
        means[m->treated] += m->share * m->residual;
    FOR_MEMBERS (m, work)
        m->influence = (m->treated ? m->share : -m->share) * (m->residual - means[m->treated]);
    if (regressed)
        allow_for_regression(work);
    if (how == BY_LOGIT)
        allow_for_logit(work, means[0]);
    FOR_MEMBERS (m, work)
        m->share += m->pull;
    found.value = means[1] - means[0];
    return found;
}

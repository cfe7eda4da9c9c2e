#include "average.h"

#include "telling.h"

enum { FEWEST_TO_SHOW_SPREAD = 3 };

static const double MOST_LEVERAGE = 0.75; /* of a control, for which it is only approximate */

/* The controls, or the treated. */
typedef struct {
    int64_t clusters;
    double variance;
    double concentration; /* the sum of squared shares: 1 over the effective number of clusters */
} side;

ew_status start_average(const ew_host *host, int64_t clusters, double *shifts, average *made) {
    double *shares = EW_NEW(host, double, 2 * clusters);
    if (!shares)
        return EW_FAILED;
    *made = (average){clusters, .shares = {shares, shares + clusters}};
    made->shifts = shifts;
    return EW_OK;
}

void add_influence(average *mean, const comparison *made, const int32_t *cluster_of_unit,
                   double times) {
    for (const member *m = made->members; m < made->members + made->count; m++)
        mean->shifts[cluster_of_unit[m->unit]] += times * m->influence;
}

/* A treated member also moves the mean by adding weight to its own contrast. */
void add_contrast(average *mean, const comparison *made, const int32_t *cluster_of_unit,
                  contrast found, int32_t cohort) {
    for (const member *m = made->members; m < made->members + made->count; m++) {
        const int32_t c = cluster_of_unit[m->unit];
        mean->shifts[c] += found.weight * (m->influence + m->treated * m->share * found.value);
        mean->shares[m->treated][c] += found.weight * m->share;
    }
    mean->mixes_cohorts |= mean->weight > 0 && cohort != mean->cohort;
    mean->cohort = cohort;
    mean->total += found.weight * found.value;
    mean->terms += found.weight * found.terms;
    mean->weight += found.weight;
}

/* Bell and McCaffrey's (2002), as they would be if all clusters were equally noisy. */
static double degrees_of(const side sides[2], int64_t clusters) {
    double sum = 0, parts = 0;
    for (int s = 0; s < 2; s++) {
        sum += sides[s].concentration;
        parts += pow(sides[s].concentration, 2) / fmax(1 / sides[s].concentration - 1, 1);
    }
    return fmin(sum * sum / parts, (double)clusters - 1);
}

/* One or two clusters cannot show their own noise, so it is taken to be at least that of the other
 * side's (Conley and Taber 2011). Those of different cohorts share no contrast, and count as one.
 */
static void borrow_spread(const average *mean, side *few, const side *many, summary *found) {
    const double of_one = many->variance / many->concentration;
    const double lacking =
        fmax(of_one * (mean->mixes_cohorts ? 1 : few->concentration) - few->variance, 0);
    few->variance += lacking;
    found->standard_error = sqrt(few->variance + many->variance);
    found->degrees = 1 / many->concentration - 1;
    found->borrows = true;
}

summary finish_average(const ew_host *host, average *mean) {
    summary found = {mean->weight > 0 ? mean->total / mean->weight : NAN, .weight = mean->weight};
    side sides[2] = {{0}};
    double plain = 0;
    int64_t present = 0;
    for (int64_t c = 0; c < mean->clusters && mean->weight > 0; c++) {
        const double shares[] = {fabs(mean->shares[0][c]) / mean->weight,
                                 mean->shares[1][c] / mean->weight};
        const double shift = mean->shifts[c] / mean->weight - shares[1] * found.value;
        plain += shift * shift;
        present += shares[0] + shares[1] > 0;
        for (int s = 0; s < 2; s++) {
            sides[s].clusters += shares[s] > 0;
            sides[s].concentration += shares[s] * shares[s];
        }

        /* A cluster pulls the fit towards itself, and so hides this much of its own variance. */
        const double leverage =
            fmax(shares[1], fmin(shares[0] * mean->terms / mean->weight, MOST_LEVERAGE));
        mean->shifts[c] = leverage < 1 - 1e-9 ? shift / sqrt(1 - leverage) : shift;
        sides[shares[1] > shares[0]].variance += pow(mean->shifts[c], 2);
    }
    host->release(host, mean->shares[0]);
    if (isnan(found.value))
        return found;
    const double shown = sides[0].variance + sides[1].variance;
    const int fewer = sides[1].clusters <= sides[0].clusters;
    found.standard_error = sqrt(plain);
    found.degrees = degrees_of(sides, present);
    found.clusters[0] = sides[0].clusters, found.clusters[1] = sides[1].clusters;
    if (sides[!fewer].clusters == 1) {
        found.standard_error = NAN, found.spread = INFINITY;
        return found;
    }
    if (sides[fewer].clusters < FEWEST_TO_SHOW_SPREAD)
        borrow_spread(mean, &sides[fewer], &sides[!fewer], &found);
    found.spread = sqrt(sides[0].variance + sides[1].variance);
    for (int64_t c = 0; c < mean->clusters && shown > 0; c++)
        mean->shifts[c] *= found.spread / sqrt(shown);
    return found;
}

ew_estimate interval_of(summary mean, double level) {
    ew_estimate made = tested_interval(
        (ew_estimated_mean){mean.value, mean.spread, .degrees = mean.degrees}, level);
    made.standard_error = mean.standard_error;
    return made;
}

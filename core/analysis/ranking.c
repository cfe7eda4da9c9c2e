#include "analysis/ranking.h"

#include "base/scope.h"
#include <elsewise/sdk/statistics.h>

#include <math.h>
#include <stdlib.h>

double benefit_sign(const ew_schema *schema) {
    return schema->lower_is_better ? -1 : 1;
}

/* Models work in single precision on standardised outcomes, and answer in double. */
double effect_resolution(const scored_split *scored) {
    const ew_rows *rows = scored->split->rows;
    const ew_sample_mean outcome = ew_mean_of(rows->outcomes, rows->count);
    const double spread = rows->count > 1 ? outcome.standard_error * sqrt(rows->count) : 0;
    return 2e-6 * spread + 1e-13 * fabs(outcome.mean) + (spread > 0 ? 0 : 1e-12);
}

bool effects_vary(const scored_split *scored) {
    const estimates *from = &scored->estimated;
    const double resolution = effect_resolution(scored);
    for (int64_t arm = 1; arm < from->asked; arm++)
        for (int64_t i = 1; i < from->count; i++)
            if (fabs(effect_in(from->mean, from->asked, i, arm) -
                     effect_in(from->mean, from->asked, 0, arm)) > resolution)
                return true;
    return false;
}

static int by_key(const void *a, const void *b) {
    const ranked_row *left = a, *right = b;
    if (left->key != right->key)
        return left->key < right->key ? 1 : -1;
    return (left->row > right->row) - (left->row < right->row);
}

void sort_ranked(ranked_row *rows, int64_t count) {
    qsort(rows, count, sizeof *rows, by_key);
}

ranked_row *rank_by_effect(const ew_host *host, const estimates *from, int64_t arm, double sign) {
    ranked_row *order = NEW(host, ranked_row, from->count);
    for (int64_t i = 0; i < from->count; i++)
        order[i] = (ranked_row){sign * effect_in(from->mean, from->asked, i, arm), i};
    sort_ranked(order, from->count);
    return order;
}

void qini(const ew_host *host, const scored_split *scored, int64_t arm, double curve[QINI_POINTS],
          double *terms) {
    const int64_t count = scored->estimated.count, arms = scored->estimated.asked;
    const double sign = benefit_sign(scored->split->rows->schema);
    const double resolution = effect_resolution(scored);
    const ranked_row *order = rank_by_effect(host, &scored->estimated, arm, sign);
    for (int64_t i = 0; i < count; i++)
        terms[i] = sign * effect_in(scored->robust_scores, arms, i, arm);
    const double average = ew_mean_of(terms, count).mean;

    double gained = 0;
    int64_t point = 0;
    for (int64_t first = 0, end; first < count; first = end) {
        double tied = 0;
        for (end = first; end < count && order[first].key - order[end].key <= resolution; end++)
            tied += terms[order[end].row];
        for (; point < QINI_POINTS && point * count <= end * (QINI_POINTS - 1); point++) {
            const double reached = (double)(point * count) / (QINI_POINTS - 1);
            curve[point] = (gained + tied * (reached - first) / (end - first)) / count;
        }
        gained += tied;
        const double earliness = 0.5 - (first + end) / (2.0 * count);
        for (int64_t i = first; i < end; i++)
            terms[order[i].row] = earliness * (terms[order[i].row] - average);
    }
    host->release(host, order);
}

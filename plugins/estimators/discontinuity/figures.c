/* The usual plots of a discontinuity. No point stands for fewer than five rows. */
#include "../claims.h"
#include "analysis.h"

#include <elsewise/sdk/statistics.h>
#include <elsewise/speech.h>

enum { BINS_A_SIDE = 20, MOST_BINS = 2 * (BINS_A_SIDE + 1), BANDWIDTHS_SHOWN = 3 };
enum { MOST_COVARIATES_SHOWN = 15 };

typedef struct {
    int count;
    span rows[MOST_BINS];
    double x[MOST_BINS], density[MOST_BINS];
} bins;

/* Dates are shown as days from the cutoff. */
static double origin_of(const assignment *rule) {
    return rule->running->kind == EW_VALUES_DATES ? 0 : rule->cutoff;
}

static const char *score_label(writer *out, const assignment *rule) {
    return rule->running->kind == EW_VALUES_DATES
               ? words(out, "%s, in days from %s", rule->running->name, rule->asked->cutoff)
               : rule->running->name;
}

static double mean_within(const lineup *rows, span among, const double *values) {
    double total = 0;
    FOR_SPAN (i, among)
        total += rows->weights[i];
    return weighted_sum(among, rows->weights, values) / total;
}

/* Bins of one width, outwards from the cutoff, each of which grows until it has enough rows. Its
 * density is over the distance to the next bin's first score, and so suits whole numbers too. */
static void bin_side(const lineup *rows, int side, double reach, double origin, bins *made) {
    const int64_t count = size_of(within(rows, side, reach));
    const double width = fmin(reach, reach_of(rows, side, rows->count)) / BINS_A_SIDE;
    for (int64_t first = 0, end = 0; first + EW_LEAST_GROUP <= count && made->count < MOST_BINS;
         first = end) {
        const int64_t inner = nearest_row(rows, side, first);
        double extent = 0, total = 0;
        for (; end < count; end++) {
            const int64_t row = nearest_row(rows, side, end);
            extent = fabs(rows->x[row] - rows->x[inner]);
            if (end - first >= EW_LEAST_GROUP && extent >= width &&
                rows->x[row] != rows->x[nearest_row(rows, side, end - 1)])
                break;
            total += rows->weights[row];
        }
        const int64_t outer = nearest_row(rows, side, end - 1);
        const span held = side == ABOVE ? (span){inner, outer + 1} : (span){outer, inner + 1};
        made->rows[made->count] = held;
        made->x[made->count] = origin + mean_within(rows, held, rows->x);
        made->density[made->count++] = end < count ? total / extent : NAN;
    }
}

static bins bins_of(const analysis *work, const lineup *rows) {
    bins made = {0};
    for (int side = BELOW; side <= ABOVE; side++)
        bin_side(rows, side, BANDWIDTHS_SHOWN * work->across.widths.main, origin_of(&work->rule),
                 &made);
    return made;
}

/* The dots, the dashed cutoff, and the two ends of each side's line if there are any. */
static ew_status plot_by_score(writer *out, const assignment *rule, const bins *dots,
                               const double *y, const double (*lines)[2][2], ew_plot plot) {
    const double cutoff[] = {origin_of(rule), origin_of(rule)};
    double heights[] = {plot.style & EW_PLOT_SHOWS_ZERO ? 0 : NAN, NAN};
    for (int k = 0; k < dots->count; k++)
        heights[0] = fmin(heights[0], y[k]), heights[1] = fmax(heights[1], y[k]);
    ew_series series[] = {
        {sizeof *series, EW_MARK_DOTS, .count = dots->count, .x = dots->x, .y = y},
        {sizeof *series, EW_MARK_REFERENCE, "the cutoff", 2, .x = cutoff, .y = heights},
        {0},
        {0}};
    for (int side = BELOW; lines && side <= ABOVE; side++)
        series[2 + side] = (ew_series){sizeof *series,
                                       EW_MARK_LINE,
                                       words(out, "the line %s", side_words(out, rule, side)),
                                       2,
                                       .x = lines[side][0],
                                       .y = lines[side][1]};
    plot.x_label = score_label(out, rule);
    plot.series = series;
    plot.series_count = lines ? 4 : 2;
    plot.series_stride = sizeof *series;
    return give_plot(out, plot);
}

static ew_status plot_means(writer *out, const analysis *work, const double *values, double unit,
                            ew_plot plot) {
    const assignment *rule = &work->rule;
    const bins dots = bins_of(work, &rule->rows);
    double means[MOST_BINS], lines[2][2][2], far[] = {0, 0};
    for (int k = 0; k < dots.count; k++) {
        const int side = dots.rows[k].first >= rule->rows.cut;
        means[k] = unit * mean_within(&rule->rows, dots.rows[k], values);
        far[side] = fmin(fabs(dots.x[k] - origin_of(rule)), work->across.widths.main);
    }
    for (int side = BELOW; side <= ABOVE; side++) {
        const local_fit *fit = &work->across.lines[side];
        const polynomial line = fit_polynomial(fit, values);
        for (int end = 0; end < 2; end++) {
            const double x = end * (side == ABOVE ? far[side] : -far[side]);
            lines[side][0][end] = origin_of(rule) + x;
            lines[side][1][end] = unit * value_at(fit, &line, x);
        }
    }
    return plot_by_score(out, rule, &dots, means, (const double(*)[2][2])lines, plot);
}

static ew_status plot_outcome(writer *out, const analysis *work) {
    const double unit = effect_unit(out->schema);
    return plot_means(
        out, work, work->rule.given.outcome, unit,
        (ew_plot){.section = BANDWIDTH_SECTION,
                  .title =
                      words(out, "%s, on each side of the cutoff", out->schema->outcome_column),
                  .y_label = words(out, "%s%s", mean_words(out), unit > 1 ? ", in %" : ""),
                  .caption = words(out,
                                   "Each dot is the mean of a bin of rows. The gap between the "
                                   "lines%s is the effect, before its correction for curvature%s.",
                                   work->sharp ? "" : ", divided by that in take-up,",
                                   work->by_covariates.made ? " and the covariates" : "")});
}

static ew_status plot_take_up(writer *out, const analysis *work) {
    const bool dosed = work->rule.data->train->dose;
    const char *treatment = out->schema->treatment_column;
    return plot_means(out, work, work->rule.given.treatment, dosed ? 1 : 100,
                      (ew_plot){.section = TAKE_UP_SECTION,
                                .title = "The treatment, on each side of the cutoff",
                                .y_label = dosed ? words(out, "the mean %s", treatment)
                                                 : words(out, "%% with %s", arm_words(out, 1))});
}

static ew_status plot_density(writer *out, const analysis *work) {
    const bins dots = bins_of(work, &work->rule.all);
    return plot_by_score(out, &work->rule, &dots, dots.density, NULL,
                         (ew_plot){.section = CHECKS_SECTION,
                                   .title = "How crowded the scores are",
                                   .y_label = "rows for each unit of the score",
                                   .caption = "A step at the cutoff would suggest sorting.",
                                   .style = EW_PLOT_SHOWS_ZERO});
}

static ew_status plot_balance(writer *out, const balance *covariates) {
    double y[MOST_COVARIATES_SHOWN], low[MOST_COVARIATES_SHOWN], high[MOST_COVARIATES_SHOWN];
    const char *names[MOST_COVARIATES_SHOWN];
    int64_t count = 0;
    for (; count < covariates->count && count < MOST_COVARIATES_SHOWN; count++) {
        const covariate *one = &covariates->items[count];
        names[count] = feature_words(out, ew_feature_at(out->schema, one->feature));
        y[count] = one->jump.value / one->deviation;
        low[count] = one->jump.low / one->deviation;
        high[count] = one->jump.high / one->deviation;
    }
    const ew_series jumps[] = {
        {sizeof *jumps, .count = count, .y = y, .low = low, .high = high, .names = names}};
    const char *caption = words(
        out,
        "The least balanced come first, and %s has them all. By chance, a few intervals miss 0.",
        ew_as_found(out->host, "cutoff_balance.csv"));
    return give_plot(out, (ew_plot){.kind = EW_PLOT_LIST,
                                    .section = CHECKS_SECTION,
                                    .title = "The covariates' jumps at the cutoff",
                                    .y_label = "standard deviations",
                                    .caption = caption,
                                    EW_SERIES(jumps)});
}

static ew_status plot_bandwidths(writer *out, const analysis *work) {
    const double unit = effect_unit(out->schema);
    double x[MOST_BANDWIDTHS], y[MOST_BANDWIDTHS], low[MOST_BANDWIDTHS], high[MOST_BANDWIDTHS];
    for (int64_t k = 0; k < work->alternative_count; k++) {
        const alternative *one = &work->alternatives[k];
        x[k] = one->bandwidth;
        y[k] = unit * one->effect.value;
        low[k] = unit * one->effect.low;
        high[k] = unit * one->effect.high;
    }
    const ew_series tried[] = {{sizeof *tried, EW_MARK_LINKED_DOTS,
                                .count = work->alternative_count, .x = x, .y = y, .low = low,
                                .high = high}};
    return give_plot(out,
                     (ew_plot){.section = BANDWIDTH_SECTION,
                               .title = "The effect at other bandwidths",
                               .x_label = "bandwidth",
                               .y_label = unit > 1 ? "percentage points" : "effect",
                               .caption = "A narrower one has more noise, and a wider one more "
                                          "bias. To pick one by its result spoils the interval.",
                               .style = EW_PLOT_SHOWS_ZERO,
                               EW_SERIES(tried)});
}

ew_status give_figures(writer *out, const analysis *work) {
    EW_TRY(plot_outcome(out, work));
    if (!work->sharp)
        EW_TRY(plot_take_up(out, work));
    EW_TRY(plot_density(out, work));
    if (work->covariates.count > 0)
        EW_TRY(plot_balance(out, &work->covariates));
    return work->alternative_count > 1 ? plot_bandwidths(out, work) : EW_OK;
}

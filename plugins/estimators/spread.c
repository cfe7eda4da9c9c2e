#include "spread.h"

#include "ranked.h"

enum { MOST_POINTS = 40 };

static ew_status state_sureness(writer *out, const char *label, const ew_predictions *from) {
    const int64_t effects = asked_count(out->schema) - 1, count = from->split->rows->count;
    const char *text =
        words(out,
              from->low ? "By its own intervals, '%s' is sure which way the effect goes for"
                        : "'%s' gives no intervals, so it cannot say when it is unsure",
              label);
    for (int64_t k = 0; from->low && k < effects && k < MOST_PLOTTED_ARMS; k++) {
        double sure = 0, total = 0;
        for (int64_t i = 0, at = k; i < count; i++, at += effects) {
            sure += ew_weight_of(from->split->rows, i) * (from->low[at] > 0 || from->high[at] < 0);
            total += ew_weight_of(from->split->rows, i);
        }
        text =
            words(out, "%s%s %s of the rows%s", text, k ? "," : "", share_words(out, sure / total),
                  effects > 1 ? words(out, " under '%s'", arm_words(out, k + 1)) : "");
    }
    return give_finding(out,
                        (ew_finding){.topic = EW_TOPIC_LIMITS, .text = words(out, "%s.", text)});
}

static ew_status plot_effect(writer *out, const ew_question *question, const ew_predictions *from,
                             const robust_scores *scores, int64_t arm) {
    const int64_t asked = asked_count(out->schema), count = from->split->rows->count;
    const int64_t points = count < MOST_POINTS ? count : MOST_POINTS;
    const double unit = effect_unit(out->schema);
    ranked *order = EW_NEW(out->host, ranked, count);
    if (!order)
        return EW_FAILED;
    for (int64_t i = 0; i < count; i++)
        order[i] = (ranked){-effect_in(from->means, asked, i, arm), i};
    sort_ranked(order, count);
    double x[MOST_POINTS], y[MOST_POINTS], low[MOST_POINTS], high[MOST_POINTS], average = 0;
    for (int64_t p = 0; p < points; p++) {
        const ranked row = order[(2 * p + 1) * count / (2 * points)];
        x[p] = 100 * (p + 0.5) / points;
        y[p] = -unit * row.key;
        low[p] = from->low ? unit * from->low[row.index * (asked - 1) + arm - 1] : y[p];
        high[p] = from->low ? unit * from->high[row.index * (asked - 1) + arm - 1] : y[p];
    }
    out->host->release(out->host, order);
    double total = 0;
    for (int64_t i = 0; scores->fold_count > 0 && i < question->rows->count; i++) {
        const double weight = ew_weight_of(question->rows, i);
        total += weight;
        average += (unit * effect_in(scores->values, asked, i, arm) - average) * weight / total;
    }

    const char *label = from->low
                            ? words(out, "one row, with its %g%% interval", 100 * question->level)
                            : "one row";
    const double ends[] = {0, 100}, flat[] = {average, average};
    const ew_series series[] = {
        {sizeof(ew_series), EW_MARK_DOTS, label, points, x, y, from->low ? low : NULL,
         .high = from->low ? high : NULL},
        {sizeof(ew_series), EW_MARK_REFERENCE, "AIPW average", 2, ends, .y = flat}};
    return give_plot(
        out, (ew_plot){.section = INDIVIDUALS_SECTION,
                       .title = words(out, "%s against %s", arm_words(out, arm), arm_words(out, 0)),
                       .x_label = "rows, from the lowest estimate to the highest (%)",
                       .y_label = words(out, "effect on %s%s", out->schema->outcome_column,
                                        unit == 1 ? "" : ", in percentage points"),
                       .series_count = scores->fold_count > 0 ? 2 : 1,
                       .series = series,
                       .series_stride = sizeof *series,
                       .style = EW_PLOT_SHOWS_ZERO});
}

ew_status describe_spread(writer *out, const ew_question *question, int32_t split,
                          const robust_scores *scores) {
    const ew_predictions *from = question->model->splits[split];
    EW_TRY(state_sureness(out, question->model->label, from));
    if (!question->model->effects_vary)
        return EW_OK;
    const char *text = words(out,
                             "Its estimates for a spread of the %s rows. Where an interval crosses "
                             "zero, the model cannot tell help from harm.",
                             split == EW_OUT ? "held-out" : "training");
    EW_TRY(give_finding(out, (ew_finding){.section = INDIVIDUALS_SECTION, .text = text}));
    for (int64_t arm = 1; arm < asked_count(out->schema) && arm <= MOST_PLOTTED_ARMS; arm++)
        EW_TRY(plot_effect(out, question, from, scores, arm));
    return EW_OK;
}

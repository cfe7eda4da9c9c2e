#include "evidence.h"

#include "../ranked.h"

#include <elsewise/speech.h>
#include <math.h>

enum { MOST_BALANCE_LINES = 10, PAGE_LINES = 1 << 17 };

static ew_status annotate(writer *out, const weighting *by, const arm_mean *adjusted,
                          const arm_mean *plain, int64_t clipped) {
    const char *arms = "";
    for (int64_t arm = 0; arm < out->schema->treatment_count; arm++)
        arms = words(out,
                     "%s%s{\"treatment\": %s, \"rows\": %ld, \"effective_rows\": %s, "
                     "\"clipped\": %ld, \"observed_mean\": %s}",
                     arms, arm ? ", " : "", json_string_of(out, out->schema->treatment_names[arm]),
                     (long)plain[arm].rows, json_number_of(out, adjusted[arm].effective_rows),
                     (long)by->clipped[arm], json_number_of(out, plain[arm].value));
    const char *json = words(out, "{\"aipw\": {\"folds\": %ld, \"clipped\": %ld, \"arms\": [%s]}}",
                             (long)by->people->helpers.fold_count, (long)clipped, arms);
    EW_TRY(written(out));
    return out->output->annotate(out->output, json);
}

ew_status describe_arms(writer *out, const weighting *by, const arm_mean *adjusted,
                        const arm_mean *plain) {
    const int64_t arms = out->schema->treatment_count;
    const char **names = EW_NEW(out->host, const char *, 2 * arms);
    double *cells = EW_NEW(out->host, double, 5 * arms);
    if (!names || !cells)
        return EW_FAILED;
    int64_t clipped = 0;
    for (int64_t arm = 0; arm < arms; arm++) {
        names[arm] = arm_words(out, arm);
        names[arms + arm] = arm ? "" : "control";
        cells[arm] = (double)plain[arm].rows;
        cells[arms + arm] = round(adjusted[arm].effective_rows);
        cells[2 * arms + arm] = (double)by->clipped[arm];
        cells[3 * arms + arm] = plain[arm].value;
        cells[4 * arms + arm] = (double)plain[arm].clusters;
        clipped += by->clipped[arm];
    }
    if (clipped > 0)
        ew_log(out->host, EW_LOG_NOTE, "AIPW clipped %ld very small propensit%s among %ld rows",
               (long)clipped, clipped == 1 ? "y" : "ies", (long)by->people->observed_count);
    const ew_series columns[] = {
        {sizeof(ew_series), 0, "rows", arms, .y = cells, .names = names, .details = names + arms},
        {sizeof(ew_series), 0, "effective rows", arms, .y = cells + arms},
        {sizeof(ew_series), 0, "clipped", arms, .y = cells + 2 * arms},
        {sizeof(ew_series), 0, "mean outcome", arms, .y = cells + 3 * arms},
        {sizeof(ew_series), 0, "clusters", arms, .y = cells + 4 * arms}};
    EW_TRY(give_plot(
        out, (ew_plot){.kind = EW_PLOT_TABLE,
                       .section = OVERLAP_SECTION,
                       .title = "The arms",
                       .x_label = "arm",
                       .caption = "AIPW weights each arm's rows to resemble the target. Uneven "
                                  "weights leave an arm worth fewer effective rows. A clipped row "
                                  "had so small a propensity that its weight was capped.",
                       .series = columns,
                       .series_count = EW_COUNT(columns) - !by->people->sample.clusters,
                       .series_stride = sizeof *columns}));
    return annotate(out, by, adjusted, plain, clipped);
}

/* Of one feature in one arm. */
typedef struct {
    double before, after, variance;
} moments;

/* Fills arms x features. */
static ew_status find_moments(const ew_host *host, const weighting *by, moments *all) {
    const ew_rows *rows = &by->people->rows;
    const int64_t width = rows->schema->feature_count, arms = rows->schema->treatment_count;
    double *before = EW_NEW(host, double, 2 * arms), *after = before + arms;
    if (!before)
        return EW_FAILED;
    for (int64_t i = 0; i < by->people->observed_count; i++) {
        const int32_t arm = rows->treatments[i];
        const double weight = ew_weight_of(rows, i), tilted = weight * by->multipliers[i];
        const double share = weight / (before[arm] += weight);
        const double tilted_share = tilted / (after[arm] += tilted);
        for (int64_t j = 0; j < width; j++) {
            moments *own = &all[arm * width + j];
            const double value = rows->covariates[i * width + j], step = value - own->before;
            own->before += share * step;
            own->variance += share * (step * (value - own->before) - own->variance);
            own->after += tilted_share * (value - own->after);
        }
    }
    return EW_OK;
}

/* The lines of balance.csv: each feature, for each arm but the control. */
typedef struct {
    int64_t count;
    const char **features, **arms;
    double *before, *after;
} balance;

static ew_status plot_balance(writer *out, const balance *table) {
    ranked *order = EW_NEW(out->host, ranked, table->count);
    if (!order)
        return EW_FAILED;
    double worst = 0;
    for (int64_t k = 0; k < table->count; k++) {
        order[k] = (ranked){fmax(fmax(fabs(table->before[k]), fabs(table->after[k])), 0), k};
        worst = fmax(worst, fabs(table->after[k]));
    }
    sort_ranked(order, table->count);
    static const char *const stages[] = {"before", "after"};
    const char *names[MOST_BALANCE_LINES];
    ew_series series[2 * MOST_BALANCE_LINES];
    int64_t shown = 0;
    for (; shown < table->count && shown < MOST_BALANCE_LINES; shown++) {
        const int64_t k = order[shown].index;
        names[shown] = out->schema->treatment_count > 2
                           ? words(out, "%s, in %s", table->features[k], table->arms[k])
                           : table->features[k];
        for (int after = 0; after < 2; after++)
            series[2 * shown + after] = (ew_series){sizeof *series,
                                                    after ? EW_MARK_DOTS : EW_MARK_REFERENCE,
                                                    stages[after],
                                                    1,
                                                    .y = (after ? table->after : table->before) + k,
                                                    .names = &names[shown],
                                                    .details = &stages[after]};
    }
    const char *caption = words(
        out,
        "An arm's mean less the control's, in standard deviations; under 0.1 is usually called "
        "balanced. The largest after weighting is %.2f, and the outcome model adjusts for what is "
        "left. %s has every covariate.",
        worst, ew_as_found(out->host, "balance.csv"));
    return give_plot(out, (ew_plot){.kind = EW_PLOT_LIST,
                                    .section = OVERLAP_SECTION,
                                    .title = "Balance, before and after weighting",
                                    .y_label = "difference",
                                    .caption = caption,
                                    .series = series,
                                    .series_count = 2 * shown,
                                    .series_stride = sizeof *series});
}

/* Both differences are over the same spread, that of the two arms before weighting. A feature that
 * is constant in each arm, and differs between them, has none. */
static double standardised(double difference, double variance) {
    return variance > 0 ? difference / sqrt(variance) : difference == 0 ? 0 : NAN;
}

ew_status give_balance(writer *out, const weighting *by) {
    const int64_t width = out->schema->feature_count, arms = out->schema->treatment_count;
    const int64_t count = width * (arms - 1);
    moments *all = EW_NEW(out->host, moments, (arms * width));
    balance table = {count, .features = EW_NEW(out->host, const char *, 2 * count),
                     .before = EW_NEW(out->host, double, 2 * count)};
    if (!all || !table.features || !table.before)
        return EW_FAILED;
    table.arms = table.features + count;
    table.after = table.before + count;
    EW_TRY(find_moments(out->host, by, all));
    for (int64_t k = 0; k < count; k++) {
        const moments own = all[width + k], base = all[k % width];
        const double variance = (own.variance + base.variance) / 2;
        table.features[k] = k < width ? feature_words(out, ew_feature_at(out->schema, k))
                                      : table.features[k % width];
        table.arms[k] = out->schema->treatment_names[1 + k / width];
        table.before[k] = standardised(own.before - base.before, variance);
        table.after[k] = standardised(own.after - base.after, variance);
    }
    const ew_frame_column columns[] = {{"treatment", .texts = table.arms},
                                       {"covariate", .texts = table.features},
                                       {"before", .numbers = table.before},
                                       {"after", .numbers = table.after}};
    const ew_frame lines = {sizeof lines, sizeof *columns, count, EW_COUNT(columns), columns};
    EW_TRY(written(out));
    EW_TRY(out->output->table(out->output, "balance", &lines));
    return count > 0 ? plot_balance(out, &table) : EW_OK;
}

enum { ROW, RECEIVED, WEIGHT, PROPENSITY, EXPECTED, SCORE, FOLD, NUMBER_COLUMNS };

/* scores.csv is given a page at a time, so that a large file needs no more memory. */
typedef struct {
    const weighting *by;
    double total, shares, *multipliers; /* sums with the rows' weights; the last for each arm */
    int64_t capacity, count;
    double *cells; /* by column */
    const char **names;
} score_page;

/* Scaled so that the mean of an arm's scores, with the rows' weights, is its mean in the target. */
static void add_line(score_page *page, int64_t row, int64_t arm) {
    const weighting *by = page->by;
    const population *people = by->people;
    const ew_schema *schema = people->rows.schema;
    const bool received = people->rows.treatments[row] == arm;
    double score = by->shares[row] * expected_of(by, row, arm) / page->shares;
    if (received && row < people->observed_count)
        score += by->multipliers[row] * residual_of(by, row) / page->multipliers[arm];
    const double line[] = {[ROW] = people->row_numbers[row],
                           [RECEIVED] = received,
                           [WEIGHT] = ew_weight_of(&people->rows, row),
                           [PROPENSITY] =
                               people->helpers.propensity[row * schema->treatment_count + arm],
                           [EXPECTED] = expected_of(by, row, arm),
                           [SCORE] = page->total * score,
                           [FOLD] = people->helpers.folds ? 1.0 + people->helpers.folds[row] : NAN};
    for (int column = 0; column < NUMBER_COLUMNS; column++)
        page->cells[column * page->capacity + page->count] = line[column];
    page->names[page->count++] = schema->treatment_names[arm];
}

static ew_status give_page(const ew_output *output, score_page *page) {
    const double *cells = page->cells;
    const int64_t step = page->capacity;
    const ew_frame_column columns[] = {{"row", .numbers = cells + ROW * step},
                                       {"treatment", .texts = page->names},
                                       {"received", .numbers = cells + RECEIVED * step},
                                       {"weight", .numbers = cells + WEIGHT * step},
                                       {"propensity", .numbers = cells + PROPENSITY * step},
                                       {"expected_outcome", .numbers = cells + EXPECTED * step},
                                       {"score", .numbers = cells + SCORE * step},
                                       {"fold", .numbers = cells + FOLD * step}};
    const ew_frame lines = {sizeof lines, sizeof *columns, page->count, EW_COUNT(columns), columns};
    page->count = 0;
    return output->table(output, "scores", &lines);
}

ew_status give_scores(const writer *out, const weighting *by) {
    const ew_rows *rows = &by->people->rows;
    const int64_t arms = out->schema->treatment_count, lines = rows->count * arms;
    score_page page = {by, .multipliers = EW_NEW(out->host, double, arms),
                       .capacity = lines < PAGE_LINES ? lines : PAGE_LINES};
    page.cells = EW_NEW(out->host, double, (NUMBER_COLUMNS * page.capacity));
    page.names = EW_NEW(out->host, const char *, page.capacity);
    ranked *order = EW_NEW(out->host, ranked, rows->count);
    if (!page.multipliers || !page.cells || !page.names || !order)
        return EW_FAILED;
    for (int64_t i = 0; i < rows->count; i++) {
        order[i] = (ranked){-by->people->row_numbers[i], i};
        page.total += ew_weight_of(rows, i);
        page.shares += ew_weight_of(rows, i) * by->shares[i];
        page.multipliers[rows->treatments[i]] += ew_weight_of(rows, i) * by->multipliers[i];
    }
    sort_ranked(order, rows->count);
    for (int64_t line = 0; line < lines; line++) {
        add_line(&page, order[line / arms].index, line % arms);
        if (page.count == page.capacity || line + 1 == lines)
            EW_TRY(give_page(out->output, &page));
    }
    return EW_OK;
}

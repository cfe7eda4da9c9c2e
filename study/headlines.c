/* Which metrics a summary shows, and what it calls them. */
#include "study/results.h"

#include <string.h>

static const metric_column headlines[] = {{"rmse", "within"},       {"rmse", "out"},
                                          {"rmse_floor", "within"}, {"rmse_floor", "out"},
                                          {"sqrt_pehe", "within"},  {"sqrt_pehe", "out"},
                                          {"coverage", "out"},      {"dr_loss", "out"},
                                          {"factual_rmse", "out"},  {"factual_rmse", "within"}};

static const struct {
    const char *metric, *title;
} titles[] = {
    {"rmse", "error in counterfactual outcomes"},
    {"rmse_floor", "the least such error that any method could reach"},
    {"sqrt_pehe", "error in individual effects"},
    {"coverage", "share of true effects within their intervals"},
    {"recommendation_error", "share of rows given a wrong recommendation"},
    {"dr_loss", "doubly robust loss"},
    {"factual_rmse", "error in observed outcomes"},
};

int64_t headline_columns(const study_results *results, int64_t most, metric_column *chosen) {
    int64_t count = 0;
    for (int64_t c = 0; c < EW_COUNT(headlines) && count < most; c++) {
        bool found = false;
        for (int64_t e = 0; e < results->entry_count && !found; e++)
            found = find_series(&results->entries[e], headlines[c].split, "none", 0,
                                headlines[c].metric);
        if (found)
            chosen[count++] = headlines[c];
    }
    return count;
}

const char *metric_title(const char *metric) {
    for (int64_t i = 0; i < EW_COUNT(titles); i++)
        if (strcmp(titles[i].metric, metric) == 0)
            return titles[i].title;
    return metric;
}

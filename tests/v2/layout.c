/* What ABI version 2 added to the layout in tests/kit/layout.c. */
#include <elsewise/elsewise.h>
#include <elsewise/estimator.h>
#include <elsewise/sampler.h>

#define KEPT(fact) _Static_assert(fact, "programs that are already built rely on this")
#define AT(type, member, offset) KEPT(offsetof(type, member) == (offset))
#define SIZE(type, bytes)                                                                          \
    KEPT(sizeof(type) == (bytes) || (EW_ABI_VERSION > 2 && sizeof(type) > (bytes)))

SIZE(ew_frame_column, 24);
AT(ew_frame_column, name, 0);
AT(ew_frame_column, numbers, 8);
AT(ew_frame_column, texts, 16);

SIZE(ew_frame, 32);
AT(ew_frame, column_stride, 4);
AT(ew_frame, row_count, 8);
AT(ew_frame, column_count, 16);
AT(ew_frame, columns, 24);

SIZE(ew_setup, 32);
AT(ew_setup, threads, 4);
AT(ew_setup, progress, 8);
AT(ew_setup, message, 16);
AT(ew_setup, context, 24);

SIZE(ew_feature, 64);
AT(ew_feature, low, 40);
AT(ew_feature, high, 48);
AT(ew_feature, reading, 56);

SIZE(ew_rows, 64);
AT(ew_rows, weights, 48);
AT(ew_rows, clusters, 56);

SIZE(ew_plugin_sources, 16);
AT(ew_plugin_sources, list, 8);

SIZE(ew_split, 96);
AT(ew_split, propensity, 64);

SIZE(ew_column_use, 40);
AT(ew_column_use, name, 8);
AT(ew_column_use, label, 16);
AT(ew_column_use, role, 24);
AT(ew_column_use, reason, 32);

AT(ew_data, unobserved, 48);

SIZE(ew_host_models, 80);
AT(ew_host_models, describe, 72);

SIZE(ew_estimate, 72);
AT(ew_estimate, quantity, 8);
AT(ew_estimate, treatment, 16);
AT(ew_estimate, group, 24);
AT(ew_estimate, method, 32);
AT(ew_estimate, value, 40);
AT(ew_estimate, standard_error, 48);
AT(ew_estimate, low, 56);
AT(ew_estimate, high, 64);

SIZE(ew_finding, 40);
AT(ew_finding, topic, 4);
AT(ew_finding, section, 8);
AT(ew_finding, headline, 16);
AT(ew_finding, text, 24);
AT(ew_finding, gravity, 32);

SIZE(ew_series, 72);
AT(ew_series, mark, 4);
AT(ew_series, label, 8);
AT(ew_series, count, 16);
AT(ew_series, x, 24);
AT(ew_series, y, 32);
AT(ew_series, low, 40);
AT(ew_series, high, 48);
AT(ew_series, names, 56);
AT(ew_series, details, 64);

SIZE(ew_plot, 72);
AT(ew_plot, kind, 4);
AT(ew_plot, section, 8);
AT(ew_plot, title, 16);
AT(ew_plot, x_label, 24);
AT(ew_plot, y_label, 32);
AT(ew_plot, caption, 40);
AT(ew_plot, series_count, 48);
AT(ew_plot, series, 56);
AT(ew_plot, series_stride, 64);
AT(ew_plot, style, 68);

SIZE(ew_metric, 40);
AT(ew_metric, split, 4);
AT(ew_metric, name, 8);
AT(ew_metric, value, 16);
AT(ew_metric, policy, 24);
AT(ew_metric, reject_rate, 32);

SIZE(ew_output, 56);
AT(ew_output, estimate, 8);
AT(ew_output, finding, 16);
AT(ew_output, plot, 24);
AT(ew_output, metric, 32);
AT(ew_output, annotate, 40);
AT(ew_output, table, 48);

SIZE(ew_predictions, 64);
AT(ew_predictions, split, 8);
AT(ew_predictions, means, 16);
AT(ew_predictions, low, 24);
AT(ew_predictions, high, 32);
AT(ew_predictions, factual, 40);
AT(ew_predictions, best_possible, 48);
AT(ew_predictions, scores, 56);

SIZE(ew_judged, 152);
AT(ew_judged, abilities, 4);
AT(ew_judged, label, 8);
AT(ew_judged, data, 16);
AT(ew_judged, splits, 24);
AT(ew_judged, policies, 40);
AT(ew_judged, rate_count, 56);
AT(ew_judged, reject_rates, 64);
AT(ew_judged, resolution, 72);
AT(ew_judged, effects_vary, 80);
AT(ew_judged, seed, 88);
AT(ew_judged, earlier_count, 96);
AT(ew_judged, earlier, 104);
AT(ew_judged, threshold, 112);
AT(ew_judged, predict, 120);
AT(ew_judged, represent, 128);
AT(ew_judged, draws, 136);
AT(ew_judged, ask, 144);

SIZE(ew_helper_request, 40);
AT(ew_helper_request, helpers, 4);
AT(ew_helper_request, rows, 8);
AT(ew_helper_request, outcome, 16);
AT(ew_helper_request, propensity, 24);
AT(ew_helper_request, repeat, 32);

SIZE(ew_helpers, 48);
AT(ew_helpers, fold_count, 8);
AT(ew_helpers, clip, 16);
AT(ew_helpers, outcome, 24);
AT(ew_helpers, propensity, 32);
AT(ew_helpers, outcome_model, 40);

SIZE(ew_question, 64);
AT(ew_question, rows, 8);
AT(ew_question, training_count, 16);
AT(ew_question, data, 24);
AT(ew_question, level, 32);
AT(ew_question, seed, 40);
AT(ew_question, model, 48);
AT(ew_question, cross_fit, 56);

SIZE(ew_estimator, 24);
AT(ew_estimator, traits, 4);
AT(ew_estimator, estimate, 8);
AT(ew_estimator, validate, 16);

SIZE(ew_sampler, 56);
AT(ew_sampler, abilities, 48);

KEPT(EW_UNLESS_FRAME == 2);
KEPT(EW_TREATMENT_DOSE == 2);
KEPT(EW_KIND_ESTIMATOR == 5);
KEPT(EW_MODEL_WEIGHTS == 512);
KEPT(EW_MODEL_CLUSTERS == 1024);
KEPT(EW_TOPIC_SECTION == 0 && EW_TOPIC_ANSWER == 1 && EW_TOPIC_WHOM == 2 && EW_TOPIC_LIMITS == 3 &&
     EW_TOPIC_ASSUMPTION == 4 && EW_TOPIC_LEAD == 5);
KEPT(EW_FINDING_PLAIN == 0 && EW_FINDING_GRAVE == 1);
KEPT(EW_MARK_LINE == 0 && EW_MARK_REFERENCE == 1 && EW_MARK_DOTS == 2 && EW_MARK_LINKED_DOTS == 3 &&
     EW_MARK_COLUMNS == 4);
KEPT(EW_PLOT_CHART == 0 && EW_PLOT_LIST == 1 && EW_PLOT_TABLE == 2);
KEPT(EW_PLOT_SHOWS_ZERO == 1 && EW_PLOT_COMPARES == 2 && EW_PLOT_AVERAGED == 4 &&
     EW_PLOT_EACH_MODEL == 8 && EW_PLOT_TREE == 16);
KEPT(EW_WITHIN == 0 && EW_OUT == 1);
KEPT(EW_HELPER_OUTCOME == 1 && EW_HELPER_PROPENSITY == 2);
KEPT(EW_ESTIMATOR_NEEDS_HELPERS == 1 && EW_ESTIMATOR_NEEDS_MODEL == 2 &&
     EW_ESTIMATOR_WEIGHTS == 4 && EW_ESTIMATOR_CLUSTERS == 8 && EW_ESTIMATOR_DOSES == 16 &&
     EW_ESTIMATOR_NEEDS_DOSE == 32);

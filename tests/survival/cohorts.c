#include "cohorts.h"

const char *followed(const person *who, int t, double mean_life, double end) {
    const double life = -mean_life * log(between(who, 0, 1));
    return text("%.3f,%.3f,%d,%.0f,%d", who->a, who->b, t, ceil(fmin(life, end)), life <= end);
}

const char *censored_trial(person *who) {
    const int t = coin(who, 0.5);
    return followed(who, t, 1000 * (1 + t), between(who, 200, 3000));
}

double restricted_mean(double mean_life, double horizon) {
    return mean_life * (1 - exp(-horizon / mean_life));
}

const char *cohort_dataset(const char *path, const char *settings) {
    return with_settings(text("version: 1\ndataset:\n  use: csv\n  with:\n    path: '%s'\n"
                              "    treatment: t\n    outcome: \"y\"\n    event: status\n",
                              path),
                         settings);
}

trial try_cohort(const char *path, const char *settings, const char *rest) {
    trial tried = try_dataset(cohort_dataset(path, settings), rest);
    tried.effect = survival_estimate(&tried, "1,all,effect");
    tried.withheld = survival_estimate(&tried, "1,all,withheld_effect");
    return tried;
}

interval survival_estimate(const trial *tried, const char *pattern) {
    return estimate_of(tried, text("survival,*,*,%s", pattern));
}

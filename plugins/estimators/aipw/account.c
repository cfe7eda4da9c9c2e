#include "account.h"

#include "../methods.h"

static const source robins_1994 = {
    "Robins, Rotnitzky and Zhao 1994",
    "Robins, J. M., Rotnitzky, A. and Zhao, L. P. (1994). Estimation of regression coefficients "
    "when some regressors are not always observed. Journal of the American Statistical Association "
    "89(427), 846-866."};
static const source li_2018 = {
    "Li, Morgan and Zaslavsky 2018",
    "Li, F., Morgan, K. L. and Zaslavsky, A. M. (2018). Balancing covariates via propensity score "
    "weighting. Journal of the American Statistical Association 113(521), 390-400."};
static const source crump_2009 = {
    "Crump et al. 2009",
    "Crump, R. K., Hotz, V. J., Imbens, G. W. and Mitnik, O. A. (2009). Dealing with limited "
    "overlap in estimation of average treatment effects. Biometrika 96(1), 187-199."};
static const source imbens_2004 = {
    "Imbens 2004",
    "Imbens, G. W. (2004). Nonparametric estimation of average treatment effects under exogeneity: "
    "a review. Review of Economics and Statistics 86(1), 4-29."};
static const source newcombe_1998 = {
    "Newcombe 1998",
    "Newcombe, R. G. (1998). Interval estimation for the difference between independent "
    "proportions: comparison of eleven methods. Statistics in Medicine 17(8), 873-890."};

const char *estimand_words(writer *out, int32_t target) {
    return target == TARGET_ALL       ? "the average treatment effect (ATE)"
           : target == TARGET_TREATED ? "the average treatment effect on the treated (ATT)"
           : target == TARGET_CONTROL
               ? "the average treatment effect on the controls (ATC)"
               : words(out, "the average treatment effect in the overlap population (ATO; %s)",
                       cite(out, &li_2018));
}

void account_for_weights(writer *out, const weighting *by) {
    int64_t clipped = 0;
    for (int64_t arm = 0; arm < out->schema->treatment_count; arm++)
        clipped += by->clipped[arm];
    if (by->people->known)
        tell_method(out, "The propensity scores were known.");
    tell_method(out, "Inverse probability weights were normalised within each arm, and %s.",
                clipped == 0
                    ? "none was truncated"
                    : words(out, "%ld %s truncated", (long)clipped, clipped == 1 ? "was" : "were"));
}

void account_for_subgroups(writer *out, ew_texts by) {
    if (by.count == 0)
        return;
    const bool many = by.count * (out->schema->treatment_count - 1) > 1;
    tell_method(
        out, "Effects were also estimated within subgroups of %s, and compared by %s.",
        series_words(out, by.items, by.count),
        many ? words(out, "Wald tests, adjusted for multiplicity (%s)", cite(out, &holm_1979))
             : "a Wald test");
}

ew_status account_for_aipw(writer *out, scope whole, const trimming *cut, ew_texts by) {
    const population *people = whole.by->people;
    const ew_schema *schema = out->schema;
    const bool binary = schema->outcome_kind == EW_OUTCOME_BINARY;
    const char *covariates = adjustment_words(out, NULL, schema->feature_count);
    tell_method(
        out,
        "We estimated %s of %s on %s%s by augmented inverse probability weighting (AIPW; %s), %s.",
        estimand_words(out, whole.by->target), arms_words(out), schema->outcome_column,
        binary ? ", as a risk difference," : "", cite(out, &robins_1994),
        *covariates ? words(out, "adjusting for %s", covariates) : "with no covariates");
    tell_method(out, "This assumes no unmeasured confounding, and positivity.");
    tell_cross_fitting(out, &people->helpers, &people->rows, "arm", "The outcome regression",
                       "The propensity score");
    if (cut->threshold > 0)
        tell_method(
            out,
            "Observations whose propensity for any arm was below %g were trimmed (%s), which "
            "removed %ld of %ld%s.",
            cut->threshold, cite(out, &crump_2009), (long)(cut->before - cut->count),
            (long)cut->before,
            cut->kept
                ? "; the effect is that on the rest, and the nuisance models were not refitted"
                : "");
    if (people->rows.count > people->observed_count)
        tell_method(
            out,
            "Observations without an outcome (%ld) were retained by weighting the others by the "
            "inverse of their estimated probability of having one, which assumes that outcomes "
            "are missing at random.",
            (long)(people->rows.count - people->observed_count));
    account_for_weights(out, whole.by);
    if (people->conditional)
        tell_method(out, "Inference is conditional on the covariates of the sample (%s).",
                    cite(out, &imbens_2004));
    tell_jackknife(out, &people->sample);
    tell_method(
        out, "The %g%% confidence intervals %s, and the two-sided p-values invert them.",
        100 * whole.level,
        binary
            ? words(out,
                    "combine the arms' Wilson intervals, allowing for their correlation (after %s)",
                    cite(out, &newcombe_1998))
            : "use Student's t with Welch's degrees of freedom and corrections for skewed and "
              "long-tailed residuals");
    account_for_subgroups(out, by);
    return written(out);
}

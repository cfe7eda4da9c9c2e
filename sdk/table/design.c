#include "table/design.h"

#include "basics/text.h"
#include "table/names.h"
#include "table/variation.h"

enum {
    FEWEST_GROUPS = 12,      /* fewer are a category like any other, */
    FEWEST_NAMED_GROUPS = 4, /* unless they are called villages or the like */
    ROWS_OF_A_PLACE = 8,     /* a value with fewer rows is more likely a person */
    MOST_PAIRS = 200,
};

static const double beyond_chance = 5.5; /* standard deviations, given how many columns are tried */

/* How the rows fall by one column's values. */
typedef struct {
    int64_t groups;
    int is_label;    /* text, or named as a person or a place */
    int is_measured; /* it has enough rows that share values for the next three to be set */
    ew_variation arm, outcome;
    int in_runs; /* each value's rows stand together in one arm, and the values are not sorted */
    int is_even; /* no value has many times the usual number of rows, as a default value would */
    int is_person;
    int is_smooth; /* the outcome follows its order, so it is an amount whatever its name */
} grouping;

/* From the surest. */
typedef enum { ONE_ARM_EACH, MOSTLY_ONE_ARM, SAME_PERSON, NO_CLUSTER } cluster_kind;

static int stands_in_runs(const ew_sample *sample, const double *keys) {
    int64_t runs = 1, rises = 0, switches = 0;
    for (int64_t i = 1; i < sample->count; i++) {
        runs += keys[i] != keys[i - 1];
        rises += keys[i] > keys[i - 1];
        switches += keys[i] == keys[i - 1] && sample->usual[i] != sample->usual[i - 1];
    }
    return 2 * runs <= sample->count && switches < 0.1 * runs &&
           fabs(rises - runs / 2.0) < 0.3 * runs;
}

static ew_status measure(const ew_host *host, const ew_sample *sample, ew_groups groups,
                         const double *keys, grouping *by) {
    const double seen = (double)sample->count / sample->study->usable_count;
    ew_repeats repeats;
    EW_TRY(ew_find_repeats(host, groups, keys, &repeats));
    by->groups = groups.count;
    by->is_person = by->is_person && repeats.rows > 0.04 * seen * sample->count &&
                    groups.count >= FEWEST_GROUPS;
    by->is_measured = repeats.count >= FEWEST_NAMED_GROUPS &&
                      repeats.rows >= 0.5 * seen * sample->count &&
                      repeats.rows - repeats.count >= 10 && 2 * repeats.largest <= repeats.rows;
    by->is_even = repeats.largest * groups.count <= 6 * sample->count;
    if (by->is_measured) {
        EW_TRY(ew_vary(host, &repeats, sample->usual, &by->arm));
        EW_TRY(ew_vary(host, &repeats, sample->ranks, &by->outcome));
    }
    ew_release_repeats(host, &repeats);
    return EW_OK;
}

/* Bands such as "60-64" and "65+" are in order, so one arm for each is a rule and not a draw. */
static int holds_bands(const ew_levels *levels) {
    int64_t count = 0;
    for (int64_t k = 0; k < levels->count; k++)
        count += isnan(levels->items[k].number) && strchr("0123456789<>[(", *levels->items[k].name);
    return 2 * count > levels->count;
}

static int has_one_arm_each(const grouping *by) {
    return by->is_measured && by->arm.between > 9 * by->arm.within &&
           by->arm.between_surprise > beyond_chance;
}

static ew_status group_by(const ew_host *host, const ew_sample *sample,
                          const ew_covariate *covariate, double *keys, grouping *by) {
    const ew_column *column = covariate->column;
    const ew_thing thing =
        covariate->profile.whole ? ew_thing_named(column->name) : EW_NAMES_NO_THING;
    const int text = covariate->profile.words > 0;
    if (ew_is_flag(&covariate->profile) && !text)
        return EW_OK;
    ew_groups groups = {sample->rows, .row_count = sample->count};
    EW_TRY(ew_divide_groups(host, column, &groups));
    by->is_label = thing || (text && !holds_bands(&covariate->levels));
    by->is_person = thing == EW_NAMES_PERSON || (thing && groups.count > EW_MOST_LEVELS) ||
                    (thing == EW_NAMES_OTHER && groups.count * ROWS_OF_A_PLACE > sample->count);
    ew_sample_numbers(sample, column, keys);
    EW_TRY(measure(host, sample, groups, keys, by));
    by->is_smooth = by->is_measured && !text && !has_one_arm_each(by) &&
                    by->outcome.between_surprise > 3 &&
                    by->outcome.rough < 0.3 * by->outcome.between;
    by->is_person &= !by->is_smooth && (text || by->is_even || groups.count > EW_FEW_LEVELS);
    by->is_label &= !by->is_smooth;
    by->in_runs = by->is_measured && !text && stands_in_runs(sample, keys);
    by->is_measured &=
        by->groups >= (thing ? FEWEST_NAMED_GROUPS : FEWEST_GROUPS) && (by->is_label || !text);
    return EW_OK;
}

/* Neighbouring values differ as much as distant ones do, which an amount's would not. Where answers
 * heap on round numbers, those who give them differ a little too. */
static int is_orderless(const grouping *by, const ew_variation *variation) {
    return variation->rough_surprise > beyond_chance &&
           variation->rough > 0.6 * variation->between &&
           variation->rough > (by->is_even ? 0.02 : 0.15) * variation->within;
}

static int could_be_category(const ew_sample *sample, const ew_covariate *covariate,
                             const grouping *by) {
    return covariate->profile.whole && covariate->column->reading.kind == EW_PLAIN &&
           by->groups <= EW_MOST_LEVELS && by->groups * ROWS_OF_A_PLACE <= sample->count;
}

/* An amount such as a district's income stands for its group if the arm jumps about along it. One
 * or two jumps are a rule of treatment. Two groups may share a rounded value, and so mix arms. */
static cluster_kind kind_of(const ew_sample *sample, const ew_covariate *covariate,
                            const grouping *by) {
    const ew_variation *arm = &by->arm;
    const int jumps_about =
        by->is_measured && !by->is_label && arm->jumps > 2 && arm->rough_surprise > beyond_chance;
    if (has_one_arm_each(by) && (by->is_label || jumps_about))
        return ONE_ARM_EACH;
    if (by->is_measured && by->is_label && arm->between > 2 * arm->within &&
        arm->between_surprise > beyond_chance)
        return MOSTLY_ONE_ARM;
    const int category = could_be_category(sample, covariate, by);
    const int labels = category && is_orderless(by, &by->outcome);
    if (jumps_about && (by->in_runs ? arm->between > 0.4 * arm->within
                                    : !labels && arm->rough > 0.6 * arm->within))
        return MOSTLY_ONE_ARM;
    const int alike = by->is_measured && by->is_even && !category &&
                      is_orderless(by, &by->outcome) &&
                      by->outcome.rough > 0.1 * by->outcome.within;
    return by->is_person || alike ? SAME_PERSON : NO_CLUSTER;
}

/* Only one column faces this test, so three standard deviations will do. */
static int may_confound(const grouping *by) {
    return by->is_measured && by->arm.between_surprise > 3 && by->outcome.between_surprise > 3;
}

static ew_status propose(const ew_host *host, const ew_study *study, const ew_column *column,
                         const grouping *by, cluster_kind kind, ew_design *design) {
    const ew_excerpt name = ew_excerpt_of(column->name);
    design->columns[design->column_count++] = column->name;
    if (kind == MOSTLY_ONE_ARM && by->is_label) {
        design->needs_warning = may_confound(by);
        design->reason =
            ew_format(host, "rows with the same '%s' mostly share their treatment", name.text);
    } else if (kind != SAME_PERSON) {
        /* Chance cannot balance a few groups, and a label such as a diagnosis may be a rule. */
        design->needs_warning =
            by->groups < FEWEST_GROUPS || (by->is_label && !ew_thing_named(column->name));
        if (!by->is_label && by->arm.within > 1e-9)
            design->columns[design->column_count++] = study->treatment_columns[0]->name;
        design->reason = ew_format(
            host, "rows with the same '%s' share their treatment, so whole groups were treated",
            name.text);
    } else {
        design->needs_warning = may_confound(by);
        design->reason = ew_format(
            host, "rows with the same '%s' seem to be of one person or group%s", name.text,
            design->needs_warning ? ", and these differ in both treatment and outcome, in ways "
                                    "that the covariates may miss"
                                  : "");
    }
    return design->reason ? EW_OK : EW_FAILED;
}

static int is_candidate(const ew_findings *found, int64_t k) {
    const ew_verdict verdict = found->flaws[k].verdict;
    return found->covariates[k].content != EW_MIXED && *found->columns[k]->name &&
           verdict != EW_USELESS;
}

/* The largest groups of the surest kind. A label goes before an amount that nearly matches it. */
static ew_status propose_column(const ew_host *host, const ew_sample *sample,
                                const grouping *groupings, ew_findings *found,
                                cluster_kind *best_kind) {
    int64_t best = -1;
    double fewest = 0;
    for (int64_t k = 0; k < found->count; k++) {
        const cluster_kind kind = kind_of(sample, &found->covariates[k], &groupings[k]);
        const double groups = groupings[k].groups * (groupings[k].is_label ? 0.6 : 1);
        if (kind < *best_kind || (kind == *best_kind && groups < fewest))
            best = k, *best_kind = kind, fewest = groups;
    }
    return best < 0 ? EW_OK
                    : propose(host, sample->study, found->columns[best], &groupings[best],
                              *best_kind, &found->design);
}

static int is_coarse(const ew_sample *sample, const ew_covariate *covariate, const grouping *by) {
    return covariate->profile.whole && by->groups * ROWS_OF_A_PLACE <= sample->count;
}

/* Classes numbered within each school, or a policy by state and year. */
static ew_status propose_pair(const ew_host *host, const ew_sample *sample,
                              const grouping *groupings, ew_findings *found) {
    for (int64_t a = 0, tried = 0; a < found->count; a++) {
        const ew_column *outer = found->columns[a];
        if (!groupings[a].is_label || !groupings[a].is_measured ||
            !is_coarse(sample, &found->covariates[a], &groupings[a]))
            continue;
        for (int64_t b = 0; b < found->count && tried < MOST_PAIRS; b++) {
            const ew_column *inner = found->columns[b];
            if (b == a || !is_candidate(found, b) ||
                !is_coarse(sample, &found->covariates[b], &groupings[b]) ||
                !ew_has_word(inner->name,
                             "class|classroom|section|group|team|ward|unit|block|batch|cluster|psu|"
                             "year|quarter|month|week|day|date|period|wave|round|term|session"))
                continue;
            grouping both = {0};
            ew_groups groups = {sample->rows, .row_count = sample->count};
            EW_TRY(ew_divide_groups(host, outer, &groups));
            EW_TRY(ew_divide_groups(host, inner, &groups));
            EW_TRY(measure(host, sample, groups, NULL, &both));
            tried++;
            if (!has_one_arm_each(&both) || groupings[a].arm.between <= 0)
                continue;
            found->design =
                (ew_design){{outer->name, inner->name},
                            2,
                            .reason = ew_format(host,
                                                "rows with the same '%s' and '%s' share their "
                                                "treatment, so whole groups were treated",
                                                ew_excerpt_of(outer->name).text,
                                                ew_excerpt_of(inner->name).text)};
            return found->design.reason ? EW_OK : EW_FAILED;
        }
    }
    return EW_OK;
}

/* Whether the column is constant within each cluster, where its roughness would be theirs. */
static ew_status describes_clusters(const ew_host *host, const ew_sample *sample,
                                    const ew_groups *clusters, const ew_design *design,
                                    const ew_column *column, int *describes) {
    ew_groups groups = {sample->rows, sample->count,
                        .of_row = EW_NEW(host, int32_t, sample->count)};
    if (!groups.of_row)
        return EW_FAILED;
    for (int64_t i = 0; i < sample->count && clusters->of_row; i++)
        groups.of_row[i] = clusters->of_row[sample->rows[i]];
    for (int64_t k = 0; k < design->column_count; k++) {
        ew_column *part;
        EW_TRY(ew_table_column(host, column->table, design->columns[k], "for `cluster`", &part));
        EW_TRY(ew_divide_groups(host, part, &groups));
    }
    double *firsts = EW_NEW(host, double, column->table->row_count);
    if (!firsts)
        return EW_FAILED;
    int64_t unlike = 0;
    for (int64_t i = 0; i < sample->count; i++)
        firsts[groups.of_row[i]] = ew_cell_number(column, sample->rows[i]);
    for (int64_t i = 0; i < sample->count; i++)
        unlike += fabs(firsts[groups.of_row[i]] - ew_cell_number(column, sample->rows[i])) > 0;
    *describes = unlike < 0.2 * sample->count;
    host->release(host, firsts);
    host->release(host, groups.of_row);
    return EW_OK;
}

static ew_status judge_column(const ew_host *host, const ew_sample *sample,
                              const ew_groups *clusters, const grouping *by, ew_findings *found,
                              int64_t k) {
    const ew_covariate *covariate = &found->covariates[k];
    const ew_thing thing = ew_thing_named(covariate->column->name);
    ew_flaw *flaw = &found->flaws[k];
    if (flaw->verdict == EW_UNWANTED || covariate->column->role)
        return EW_OK;
    if (by->is_label && kind_of(sample, covariate, by) != NO_CLUSTER)
        return ew_set_flaw(flaw, EW_GROUPING, "names people or groups, and is no measure of them");
    if (flaw->verdict || covariate->profile.words > 0 || !covariate->profile.whole ||
        by->groups < 3 || by->groups > EW_MOST_LEVELS)
        return EW_OK;
    int describes = 0;
    const int orderless = by->is_measured && by->groups >= FEWEST_GROUPS &&
                          could_be_category(sample, covariate, by) &&
                          (is_orderless(by, &by->outcome) || is_orderless(by, &by->arm));
    if (orderless && (clusters->of_row || found->design.column_count > 0))
        EW_TRY(describes_clusters(host, sample, clusters, &found->design, covariate->column,
                                  &describes));
    if (orderless && !describes)
        return ew_set_flaw(
            flaw, EW_LIKELY_LABEL,
            ew_format(host,
                      "is likely a label, not an amount: %s jumps about from each of its %ld "
                      "numbers to the next",
                      is_orderless(by, &by->outcome) ? "the outcome" : "the treatment",
                      by->groups));
    if (thing && thing != EW_NAMES_GROUP && !by->is_smooth)
        *flaw = (ew_flaw){EW_NAMED_LABEL, "holds labels, by its name"};
    return EW_OK;
}

ew_status ew_find_design(const ew_host *host, const ew_sample *sample, const ew_groups *clusters,
                         ew_findings *found) {
    grouping *groupings = EW_NEW(host, grouping, found->count);
    double *keys = EW_NEW(host, double, sample->count);
    if (!groupings || !keys)
        return EW_FAILED;
    for (int64_t k = 0; k < found->count; k++)
        if (is_candidate(found, k))
            EW_TRY(group_by(host, sample, &found->covariates[k], keys, &groupings[k]));
    cluster_kind kind = NO_CLUSTER;
    if (!clusters->of_row)
        EW_TRY(propose_column(host, sample, groupings, found, &kind));
    if (!clusters->of_row && kind >= SAME_PERSON)
        EW_TRY(propose_pair(host, sample, groupings, found));
    for (int64_t k = 0; k < found->count; k++)
        if (is_candidate(found, k))
            EW_TRY(judge_column(host, sample, clusters, &groupings[k], found, k));
    host->release(host, keys);
    return EW_OK;
}

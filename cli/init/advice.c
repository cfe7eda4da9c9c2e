/* Turning what screening found into choices. A guess that could change the answer is marked as
 * unconfirmed, so that the run warns of it too. */
#include "base/scope.h"
#include "cli/init/draft.h"

/* A word that recurs among a few numbers, as "3+" does among 0, 1 and 2, is no slip. */
enum { FEWEST_DELIBERATE_WORDS = 5 };

static ew_status advise_on_mixture(const ew_host *host, const ew_covariate *covariate,
                                   advice *given) {
    const ew_column *column = covariate->column;
    const int64_t row = covariate->profile.first_word_row;
    const bool few = covariate->levels.count <= EW_FEW_NUMBERS;
    const bool codes =
        covariate->profile.whole && column->words.count > EW_FEW_NUMBERS && !column->remarks &&
        covariate->levels.count * 10 < covariate->profile.numbers + covariate->profile.words &&
        covariate->levels.count <= EW_MOST_LEVELS;
    if (covariate->profile.words < FEWEST_DELIBERATE_WORDS || !(few || codes))
        return ew_refuse_mixture(host, covariate,
                                 "name it with --missing, or name the column with --exclude");
    given->use = AS_CATEGORY;
    given->unconfirmed = !few;
    given->why = ew_format(host, "mixes numbers with text, such as '%s' in %s",
                           ew_cell_text(column, row).text, ew_row_text(column->table, row).text);
    return EW_OK;
}

static ew_status advise_on_column(const ew_host *host, const ew_covariate *covariate,
                                  const ew_flaw *flaw, bool listed, advice *given) {
    const ew_profile *profile = &covariate->profile;
    const ew_verdict verdict = flaw->verdict;
    const double range = profile->high - profile->low;
    *given = (advice){given->column, AS_IT_IS, .why = flaw->reason};
    if (covariate->content == EW_MIXED)
        return advise_on_mixture(host, covariate, given);
    if (verdict == EW_NAMED_LABEL || verdict == EW_LIKELY_LABEL)
        given->use = AS_CATEGORY;
    else if (verdict == EW_TOO_FINE ? covariate->levels.count > EW_MOST_LEVELS
                                    : verdict && verdict <= EW_FOLLOWS)
        given->use = listed ? AS_IT_IS : EXCLUDED;
    given->unconfirmed = given->use != AS_IT_IS && verdict != EW_USELESS &&
                         verdict != EW_GROUPING && verdict != EW_NAMED_LABEL;
    given->may_be_labels = given->use == AS_IT_IS && covariate->content == EW_NUMBERS &&
                           profile->whole && range >= 2 && range < 10;
    return EW_OK;
}

static ew_status count_features(const ew_host *host, const ew_study *study,
                                const ew_covariate *covariate, const advice *given,
                                int64_t *features) {
    ew_levels levels = covariate->levels;
    if (given->use == AS_CATEGORY)
        EW_TRY(ew_count_levels(host, covariate->column, study->usable, 1, &levels));
    if (given->use != EXCLUDED)
        *features += (covariate->profile.missing > 0) + (levels.count > 0 ? levels.count : 1);
    return EW_OK;
}

/* A column that names the clusters is no covariate. One that measures them must be listed. */
static ew_status adopt_design(const ew_host *host, draft *made) {
    ew_intake *intake = &made->intake;
    const ew_design *design = &intake->found.design;
    ew_study_plan plan = {.cluster = intake->request->plan.cluster};
    const bool proposed = plan.cluster.count == 0 && design->reason;
    if (proposed)
        plan.cluster = (ew_texts){design->column_count, design->columns};
    for (int64_t k = 0; k < plan.cluster.count; k++) {
        ew_column *column;
        EW_TRY(
            ew_table_column(host, intake->table, plan.cluster.items[k], "for `cluster`", &column));
        advice *given = &made->advice[column->position - 1];
        column->is_covariate = given->use < EXCLUDED;
        made->lists_covariates |= column->is_covariate;
        given->use = column->is_covariate ? given->use : NO_COVARIATE;
        given->unconfirmed |= k == 0 && design->needs_warning;
    }
    if (design->reason)
        ew_log(host, design->needs_warning ? EW_LOG_WARNING : EW_LOG_NOTE, "%s%s", design->reason,
               proposed ? "; `cluster` is set for that" : "");
    ew_roles roles = intake->roles;
    if (proposed)
        EW_TRY(ew_roles_read(host, &plan, &intake->study, &roles));
    made->cluster = plan.cluster;
    made->cluster_count = roles.cluster_count;
    return EW_OK;
}

ew_status draft_advise(const ew_host *host, draft *made) {
    const ew_table *table = made->intake.table;
    const ew_findings *found = &made->intake.found;
    const bool listed = made->lists_covariates = made->intake.request->covariates.items != NULL;
    made->advice = NEW(host, advice, table->column_count);
    for (int64_t j = 0; j < table->column_count; j++) {
        const ew_column *column = &table->columns[j];
        made->advice[j] = (advice){column, column->role || !*column->name ? NO_COVARIATE : EXCLUDED,
                                   .why = "as asked"};
    }
    for (int64_t k = 0, features = 0; k < found->count; k++) {
        ew_column *column = found->columns[k];
        const ew_flaw *flaw = &found->flaws[k];
        advice *given = &made->advice[column->position - 1];
        if (!column->is_covariate)
            continue;
        int64_t with_it = features;
        EW_TRY(advise_on_column(host, &found->covariates[k], flaw, listed, given));
        EW_TRY(count_features(host, &made->intake.study, &found->covariates[k], given, &with_it));
        if (with_it > EW_MOST_FEATURES)
            *given = (advice){column, EXCLUDED, "would pass the limit of 10,000 encoded columns",
                              .unconfirmed = true};
        else
            features = with_it;
        static const char *const actions[] = {"; check it", "; it is read as a category",
                                              "; it is excluded"};
        const bool settled = given->use != AS_IT_IS && !given->unconfirmed;
        if (given->why && flaw->verdict != EW_GROUPING)
            EW_TRY(ew_remark(host, column, settled ? EW_LOG_NOTE : EW_LOG_WARNING,
                             ew_format(host, "%s%s", given->why, actions[given->use])));
    }
    return adopt_design(host, made);
}

/* Turning what screening found into choices. A guess that could change the answer is marked as
 * unconfirmed, so that the run warns of it too. */
#include "table/draft.h"

#include "basics/text.h"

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
                                 "add it to `missing`, or the column to `exclude`");
    given->use = AS_CATEGORY;
    given->unconfirmed = !few;
    given->why = ew_format(host, "mixes numbers with text, such as '%s' in %s",
                           ew_cell_text(column, row).text, ew_row_text(column->table, row).text);
    return given->why ? EW_OK : EW_FAILED;
}

static ew_status advise_on_column(const ew_host *host, const ew_covariate *covariate,
                                  const ew_flaw *flaw, bool listed, advice *given) {
    const ew_profile *profile = &covariate->profile;
    const ew_verdict verdict = flaw->verdict;
    const double range = profile->high - profile->low;
    *given = (advice){given->column, AS_IT_IS, .why = flaw->reason};
    if (covariate->content == EW_MIXED)
        return advise_on_mixture(host, covariate, given);
    if (given->column->keeping == EW_LABELS && verdict >= EW_NAMED_LABEL)
        given->why = NULL; /* the user has said so */
    else if (verdict == EW_NAMED_LABEL || verdict == EW_LIKELY_LABEL)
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
    const bool declined = plan.cluster.count == 0 && plan.cluster.items;
    const bool proposed = plan.cluster.count == 0 && !declined && design->reason;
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
    if (design->reason && !declined && !(intake->request->guess && design->needs_warning))
        ew_log(host, design->needs_warning ? EW_LOG_WARNING : EW_LOG_NOTE, "%s%s", design->reason,
               proposed ? "; `cluster` is set for that" : "");
    ew_roles roles = intake->roles;
    if (proposed)
        EW_TRY(ew_roles_read(host, &plan, &intake->study, &roles));
    made->cluster = plan.cluster;
    made->cluster_count = roles.cluster_count;
    return EW_OK;
}

/* The order of the covariates bears on the random numbers, so the user's is kept. */
static ew_status follow_listed_order(const ew_host *host, draft *made) {
    const ew_intake *intake = &made->intake;
    const int64_t listed = intake->request->covariates.count, width = intake->table->column_count;
    advice *ordered = EW_NEW(host, advice, width);
    if (!ordered)
        return EW_FAILED;
    for (int64_t k = 0; k < listed; k++) {
        advice *given = &made->advice[intake->found.columns[k]->position - 1];
        ordered[k] = *given;
        given->column = NULL;
    }
    for (int64_t j = 0, count = listed; j < width; j++)
        if (made->advice[j].column)
            ordered[count++] = made->advice[j];
    made->advice = ordered;
    return EW_OK;
}

ew_status ew_draft_advise(const ew_host *host, draft *made) {
    const ew_table *table = made->intake.table;
    const ew_findings *found = &made->intake.found;
    const bool listed = made->lists_covariates = made->intake.request->covariates.items != NULL;
    made->advice = EW_NEW(host, advice, table->column_count);
    if (!made->advice)
        return EW_FAILED;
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
        /* With `guess`, the run follows at once, and warns of all that is not settled. */
        if (given->why && flaw->verdict != EW_GROUPING && (settled || !made->intake.request->guess))
            EW_TRY(ew_remark(host, column, settled ? EW_LOG_NOTE : EW_LOG_WARNING,
                             ew_format(host, "%s%s", given->why, actions[given->use])));
    }
    EW_TRY(adopt_design(host, made));
    return follow_listed_order(host, made);
}

/* Gives a copy of `list` with room for `more`, to be filled through `*items`. */
static ew_status widen(const ew_host *host, ew_texts *list, int64_t more, const char ***items) {
    if (!(*items = EW_NEW(host, const char *, list->count + more)))
        return EW_FAILED;
    for (int64_t k = 0; k < list->count; k++)
        (*items)[k] = list->items[k];
    list->items = *items;
    return EW_OK;
}

static ew_status follow_draft(const ew_host *host, const draft *made, ew_intake_request *request) {
    const int64_t width = made->intake.table->column_count;
    const char **chosen, **categories, **guesses;
    request->covariates = request->exclude = (ew_texts){0};
    ew_texts *list = made->lists_covariates ? &request->covariates : &request->exclude;
    EW_TRY(widen(host, list, width, &chosen));
    EW_TRY(widen(host, &request->categorical, width, &categories));
    EW_TRY(widen(host, &request->unconfirmed, width, &guesses));
    for (const advice *given = made->advice; given < made->advice + width; given++) {
        if (made->lists_covariates ? given->use < EXCLUDED : given->use == EXCLUDED)
            chosen[list->count++] = given->column->name;
        if (given->use == AS_CATEGORY)
            categories[request->categorical.count++] = given->column->name;
        if (given->unconfirmed)
            guesses[request->unconfirmed.count++] = given->column->name;
    }
    request->plan.cluster = made->cluster;
    return EW_OK;
}

ew_status ew_take_in_guessing(const ew_host *host, ew_intake_request *request, ew_intake *intake) {
    draft *made = EW_NEW(host, draft, 1); /* the new request points into it */
    if (!made)
        return EW_FAILED;
    request->plan.guess = 1;
    const ew_intake_request asked = *request;
    EW_TRY(ew_take_in(host, request, &made->intake));
    EW_TRY(ew_draft_advise(host, made));
    EW_TRY(follow_draft(host, made, request));
    *intake = made->intake;
    const bool changed = request->covariates.count != asked.covariates.count ||
                         request->exclude.count != asked.exclude.count ||
                         request->categorical.count != asked.categorical.count ||
                         request->unconfirmed.count != asked.unconfirmed.count ||
                         request->plan.cluster.count != asked.plan.cluster.count;
    return changed ? ew_take_in(host, request, intake) : EW_OK;
}

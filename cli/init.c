/* `elsewise init`: a commented pipeline that suits a user's file and runs as it is. */
#include "cli/commands.h"
#include "cli/init/print.h"
#include "study/program.h"
#include "study/progress.h"

static ew_texts texts_of(word_list words) {
    return (ew_texts){words.count, words.items};
}

/* For a flag that takes A,B as well as repeats. */
static ew_texts split_at_commas(const ew_host *host, word_list words) {
    int64_t room = 0, count = 0;
    for (int64_t k = 0; k < words.count; k++)
        room += (int64_t)strlen(words.items[k]);
    const char **items = words.count > 0 ? NEW(host, const char *, room) : NULL;
    for (int64_t k = 0; k < words.count; k++) {
        char *rest, *copy = ew_format(host, "%s", words.items[k]);
        for (char *item = strtok_r(copy, ",", &rest); item; item = strtok_r(NULL, ",", &rest))
            items[count++] = item + strspn(item, " ");
    }
    return (ew_texts){count, items};
}

static ew_status study_file(const ew_host *host, void *context) {
    draft *made = context;
    EW_TRY(ew_take_in(host, made->intake.request, &made->intake));
    return ew_draft_advise(host, made);
}

ew_status command_init(const ew_host *host, const command_line *line) {
    ew_intake_request request = {
        .path = "",
        .plan = {.better = EW_BY_ITS_WORDS, .guess = 1, .smallest_arm = EW_SMALLEST_ARM_TO_SPLIT}};
    word_list treatment = {0}, exclude = {0}, covariates = {0}, missing = {0}, cluster = {0};
    const flag flags[] = {{"--treatment", .values = &treatment},
                          {"--dose", .value = &request.plan.dose},
                          {"--outcome", .value = &request.plan.outcome, .required = true},
                          {"--control", .value = &request.plan.control},
                          {"--positive", .value = &request.plan.positive},
                          {"--exclude", .values = &exclude},
                          {"--covariates", .values = &covariates},
                          {"--missing", .values = &missing},
                          {"--encoding", .value = &request.encoding},
                          {"--weights", .value = &request.plan.weights},
                          {"--cluster", .values = &cluster},
                          {"--instrument", .value = &request.plan.instrument},
                          {"--placebo", .value = &request.plan.placebo}};
    EW_TRY(parse_arguments(host, line, flags, EW_COUNT(flags), &request.path, 1, 1));
    if (!treatment.count == !request.plan.dose)
        return EW_REFUSE(host, "init needs --treatment COL, or else --dose COL for an amount");
    request.plan.treatment = texts_of(treatment);
    request.plan.cluster = split_at_commas(host, cluster);
    request.exclude = texts_of(exclude);
    request.covariates = split_at_commas(host, covariates);
    request.missing = split_at_commas(host, missing);

    draft made = {.intake.request = &request};
    EW_TRY(with_progress(host, "data", study_file, &made));
    return draft_print(host, &made);
}

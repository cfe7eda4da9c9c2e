#include "table/names.h"

#include <stdlib.h>
#include <string.h>

#include "table/words.h"

enum { MOST_WORDS = 12, LONGEST_WORD = 24 };

typedef struct {
    int count;
    char items[MOST_WORDS][LONGEST_WORD];
} name_words;

enum { OTHER, DIGIT, LOWER, UPPER };

static int class_of(char byte) {
    if (byte >= '0' && byte <= '9')
        return DIGIT;
    return byte >= 'A' && byte <= 'Z'                    ? UPPER
           : (byte >= 'a' && byte <= 'z') || byte & 0x80 ? LOWER
                                                         : OTHER;
}

/* As in patient_id, PatientID and wt82. */
static name_words split(const char *name) {
    name_words words = {0};
    for (int before = OTHER, length = 0; *name; before = class_of(*name++)) {
        const int class = class_of(*name);
        if (class == OTHER)
            continue;
        if (class != before && !(class == LOWER && before == UPPER)) {
            if (words.count == MOST_WORDS)
                break;
            words.count++, length = 0;
        }
        if (length < LONGEST_WORD - 1)
            words.items[words.count - 1][length++] = *name;
    }
    return words;
}

static int count_among(const name_words *words, const char *list) {
    int count = 0;
    for (int k = 0; k < words->count; k++)
        count += ew_is_one_of(words->items[k], list);
    return count;
}

int ew_has_word(const char *name, const char *list) {
    const name_words words = split(name);
    return count_among(&words, list) > 0;
}

static ew_thing thing_of_word(const char *word) {
    if (ew_is_one_of(word, "person|patient|pat|pt|subject|subj|participant|respondent|individual|"
                           "customer|cust|client|user|member|account|employee|worker|student|pupil|"
                           "child|mother|household|hh|family|animal|case|visitor|player"))
        return EW_NAMES_PERSON;
    if (ew_is_one_of(word,
                     "store|shop|branch|outlet|site|clinic|hospital|ward|practice|centre|"
                     "center|facility|village|town|city|district|county|region|province|"
                     "state|country|community|neighbourhood|neighborhood|municipality|zip|"
                     "zipcode|postcode|postal|fips|cluster|psu|firm|company|plant|farm|doctor|"
                     "physician|surgeon|provider|teacher|classroom|office|department"))
        return EW_NAMES_PLACE;
    return ew_is_one_of(word, "school|class|group|team|block|batch|unit|market")
               ? EW_NAMES_GROUP
               : EW_NAMES_NO_THING;
}

ew_thing ew_thing_named(const char *name) {
    if (ew_is_one_of(name, "id|name|full name|full_name|email|e-mail|seqn|uid|pid|mrn|usubjid"))
        return EW_NAMES_PERSON;
    if (!*name || strncmp(name, "Unnamed: ", 9) == 0 ||
        ew_is_one_of(name, "...1|index|idx|row|rownames|rownum|row_number|rowid|obs|no|nr|#"))
        return EW_NAMES_OTHER;
    name_words words = split(name);
    if (words.count == 0)
        return EW_NAMES_NO_THING;
    char *last = words.items[words.count - 1];
    const int is_id = ew_is_one_of(last, "id|key|seqn|uid|uuid|guid|pid|mrn");
    if (is_id || ew_is_one_of(last, "no|nr|num|number|code|name")) {
        const ew_thing thing = words.count > 1 ? thing_of_word(words.items[words.count - 2]) : 0;
        return thing == EW_NAMES_GROUP ? EW_NAMES_PLACE : thing || !is_id ? thing : EW_NAMES_OTHER;
    }
    if (words.count == 2 && ew_is_one_of(words.items[0], "id"))
        return thing_of_word(last) ? thing_of_word(last) : EW_NAMES_OTHER;
    const size_t length = strlen(last);
    if (length > 3 && ew_is_one_of(last + length - 2, "id"))
        last[length - 2] = 0; /* as in userid */
    else if (words.count > 1)
        return EW_NAMES_NO_THING; /* as in distance_to_store */
    return thing_of_word(last);
}

static int lateness(const name_words *words) {
    return count_among(words, "after|post|final|end|endline|last|follow|followup|fu|later|exit|"
                              "change|gain|loss|diff|delta|discharge|discharged") -
           count_among(words,
                       "before|pre|baseline|base|bl|start|first|initial|prior|entry|admitted|"
                       "admission|enrolled");
}

int ew_compare_times(const char *first, const char *second) {
    const name_words a = split(first), b = split(second);
    if (lateness(&a) != lateness(&b))
        return lateness(&a) - lateness(&b);

    /* One measure in two years, as wt82 and wt71 are. Single digits, as in x1, only count. */
    const int numbered = a.count == 2 && b.count == 2 && strcmp(a.items[0], b.items[0]) == 0 &&
                         strlen(a.items[1]) > 1 && strlen(a.items[0]) > 1;
    if (!numbered || class_of(*a.items[1]) != DIGIT || strlen(a.items[1]) != strlen(b.items[1]))
        return 0;
    return strcmp(a.items[1], b.items[1]);
}

int ew_goodness_of(const char *text) {
    const name_words words = split(text);
    const int good = count_among(
        &words,
        "alive|living|lived|survived|survivor|survival|recovered|recovery|cured|cure|healed|"
        "healthy|improved|better|good|remission|success|successful|succeeded|pass|passed|"
        "won|win|graduated|employed|hired|retained|renewed|stayed|converted|conversion|"
        "purchased|bought|repaid|paid|satisfied|completed");
    const int bad = count_among(
        &words,
        "dead|died|die|death|deaths|dth|deceased|expired|mortality|fatal|killed|fail|failed|"
        "failure|unsuccessful|relapse|relapsed|recurrence|recurred|worse|worsened|bad|sick|"
        "ill|infected|infection|complication|complications|readmitted|readmission|"
        "hospitalised|hospitalized|stroke|injury|injured|churn|churned|cancelled|canceled|"
        "default|defaulted|dropout|unemployed|arrested|rearrested|reoffended|recidivism|"
        "fraud|dissatisfied|unpaid|pain|cost|costs|errors|defects");
    if (count_among(&words, "to|until|time|days|months|years|age|reduction|relief|saving|savings|"
                            "saved|avoided|averted|decrease|drop|improvement|tolerance|threshold"))
        return 0; /* more time to death is good, and more time to recovery is not */
    const int negated = count_among(&words, "no|not|non|never|without|free") % 2;
    return ((good > 0) - (bad > 0)) * (negated ? -1 : 1);
}

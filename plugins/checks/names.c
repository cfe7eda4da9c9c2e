#include "names.h"

#include <elsewise/sdk/memory.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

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

static bool is_listed(const char *word, const char *list) {
    for (size_t length; *list; list += length + (list[length] == '|')) {
        char pattern[LONGEST_WORD];
        length = strcspn(list, "|");
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, list);
        if (fnmatch(pattern, word, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

static int count_among(const name_words *words, const char *list) {
    int count = 0;
    for (int k = 0; k < words->count; k++)
        count += is_listed(words->items[k], list);
    return count;
}

bool has_word(const char *name, const char *list) {
    const name_words words = split(name);
    return count_among(&words, list) > 0;
}

bool is_named(const char *name, const char *list) {
    return split(name).count == 1 && has_word(name, list);
}

bool names_a_unit(const char *name) {
    const name_words words = split(name);
    const char *last = words.count > 0 ? words.items[words.count - 1] : "";
    return is_listed(last,
                     "*id|name|no|nr|number|code|key|email|person|patient|subject|customer|"
                     "user|household|family|school|class|store|site|clinic|hospital|ward|"
                     "centre|center|village|town|city|district|county|region|state|"
                     "country|cluster|firm|doctor|team|branch|market|community|practice|facility|"
                     "classroom|teacher|province|municipality|company|shop|office|farm|unit");
}

static int lateness(const name_words *words) {
    return count_among(words, "after|post|final|end|endline|last|follow|followup|fu|later|exit|"
                              "change|gain|loss|diff|delta|discharge|discharged") -
           count_among(words,
                       "before|pre|baseline|base|bl|start|first|initial|prior|entry|admitted|"
                       "admission|enrolled");
}

int compare_times(const char *first, const char *second) {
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

int goodness_of(const char *text) {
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
                            "saved|avoided|averted|blocked|prevented|"
                            "decrease|drop|improvement|tolerance|threshold"))
        return 0; /* more time to death is good, and more time to recovery is not */
    const int negated = count_among(&words, "no|not|non|never|without|free") % 2;
    return ((good > 0) - (bad > 0)) * (negated ? -1 : 1);
}

static const char *shell_word(const ew_host *host, const char *name) {
    if (!name[strcspn(name, " \t\n'\"\\`$&|;<>()[]{}*?!#~")])
        return name;
    char *word = EW_NEW(host, char, 4 * (int64_t)strlen(name) + 1), *end = word;
    for (; word && *name; name++)
        end = *name == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, name, 1);
    return word ? ew_format(host, "'%s'", word) : NULL;
}

const char *flags_of(const ew_host *host, const char *const *pairs) {
    const char *flags = "";
    for (; flags && pairs[0] && pairs[1]; pairs += 2) {
        const char *word = shell_word(host, pairs[1]);
        flags =
            word ? ew_format(host, "%s%s--%s %s", flags, *flags ? " " : "", pairs[0], word) : NULL;
    }
    return flags;
}

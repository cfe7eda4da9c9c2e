#include <elsewise/sdk/words.h>

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static char lower_ascii(char letter) {
    return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
}

int ew_is_one_of(const char *word, const char *list) {
    for (;; list++) {
        const char *letter = word;
        while (*letter && *list != '|' && lower_ascii(*letter) == *list)
            letter++, list++;
        if (!*letter && (*list == '|' || !*list))
            return 1;
        list = strchr(list, '|');
        if (!list)
            return 0;
    }
}

int ew_means_missing(const char *word) {
    return !*word || ew_is_one_of(word, "na|nan|.|n/a|null|#n/a|<na>|-nan|n.a.|\\n");
}

int ew_means_unknown(const char *word) {
    return ew_is_one_of(word,
                        "unknown|unk|not known|n/k|missing|(missing)|blank|(blank)|not recorded|"
                        "not available|unavailable|no data|not reported|not measured|"
                        "don't know|don\u2019t know|dont know|do not know|lost to follow-up|"
                        "lost to follow up|nat|#value!|#div/0!|#null!|#num!|#ref!|#name?|"
                        "0000-00-00");
}

int ew_means_no_answer(const char *word) {
    const int stata_code = word[0] == '.' && word[1] >= 'a' && word[1] <= 'z' && !word[2];
    return stata_code || ew_means_unknown(word) ||
           ew_is_one_of(word,
                        "refused|declined|prefer not to say|no answer|not answered|"
                        "no response|not stated|not given|not specified|unspecified|"
                        "not provided|not applicable|not done|not tested|not asked|not sure|"
                        "unsure|undefined|pending|tbd|tbc|dk|nk|nd|nr|n/d|n.d.|n.a|n.k.|k.a.");
}

int ew_truth_of(const char *word) {
    return ew_is_one_of(word, "true|yes") ? 1 : ew_is_one_of(word, "false|no") ? 0 : -1;
}

double ew_days_of_digits(double number) {
    if (!(number >= 1e7 && number < 1e14) || number != trunc(number))
        return NAN;
    char digits[32];
    struct tm parts = {0};
    const int length = snprintf(digits, sizeof digits, "%.0f", number);
    snprintf(digits + length, sizeof digits - length, "%.*s", 14 - length, "000000");
    const char *end = length % 2 ? NULL : strptime(digits, "%Y%m%d%H%M%S", &parts);
    return end && !*end ? (double)timegm(&parts) / 86400 : NAN;
}

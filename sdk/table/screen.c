#include "table/screen.h"

#include <elsewise/sdk/random.h>
#include <stdlib.h>

enum {
    FEWEST_ROWS = 20,    /* in fewer, any column may look like anything */
    SAMPLE_ROWS = 2000,  /* are enough to see a near-perfect relation */
    FEWEST_OF_A_KIND = 8 /* and fewer than this may be set apart by chance */
};

/* The share of a target's variance that a give-away explains. A strong baseline measurement of a
 * continuous outcome is a confounder to keep, so the bar for that is higher. */
static const double binary_bar = 0.9, continuous_bar = 0.995;

typedef struct {
    double key; /* the covariate's number or level; -INFINITY if it is missing */
    int64_t row;
} entry;

static int by_key(const void *first, const void *second) {
    const entry *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->row > b->row) - (a->row < b->row);
}

/* About `most` of the usable rows, in the order of the covariate. */
static ew_status sort_rows(const ew_host *host, const ew_study *study,
                           const ew_covariate *covariate, int64_t most, entry **entries,
                           int64_t *count) {
    ew_matcher *levels = NULL;
    if (covariate->content == EW_CATEGORY)
        EW_TRY(ew_matcher_of_levels(host, covariate->column, &covariate->levels, &levels));
    const int64_t rows = study->table->row_count, step = (rows + most - 1) / most;
    *entries = EW_NEW(host, entry, rows / step + 1);
    if (!*entries)
        return EW_FAILED;
    *count = 0;
    for (int64_t start = 0; start < rows; start += step) {
        /* Not at even steps, which may fall in with arms that alternate. */
        const int64_t row = start + (step > 1 ? (int64_t)(ew_seed_part(0, start) % step) : 0);
        if (row >= rows || !study->usable[row])
            continue;
        const double key = levels ? ew_match(levels, row) : ew_cell_number(covariate->column, row);
        (*entries)[(*count)++] = (entry){isfinite(key) ? key : -INFINITY, row};
    }
    qsort(*entries, *count, sizeof **entries, by_key);
    return EW_OK;
}

static int is_constant(const ew_covariate *covariate) {
    const ew_profile *profile = &covariate->profile;
    if (covariate->content != EW_NUMBERS)
        return covariate->levels.count + (covariate->levels.missing > 0) <= 1;
    return profile->numbers == 0 || (profile->low == profile->high && profile->missing == 0);
}

/* By the name's last word, as in patient_id, PatientID and "Unnamed: 0". */
static int is_named_as_id(const char *name) {
    const char *last = name;
    for (const char *at = name; at[0] && at[1]; at++)
        if (strchr(" _-.", at[0]) || (at[0] >= 'a' && at[0] <= 'z' && at[1] >= 'A' && at[1] <= 'Z'))
            last = at + 1;
    return strncmp(name, "Unnamed: ", 9) == 0 || strcmp(name, "...1") == 0 ||
           ew_is_one_of(name, "index|idx|row|rownames|rownum|row_number|obs|no|nr|#|subject") ||
           ew_is_one_of(last, "id|key|seqn|uid|uuid|pid|ptid|rowid|userid|caseid|subjid|mrn");
}

static ew_status find_numeric_id(const ew_host *host, const ew_study *study,
                                 const ew_covariate *covariate, ew_flaw *flaw) {
    const ew_profile *profile = &covariate->profile;
    const int64_t rows = study->table->row_count;
    const double span = profile->high - profile->low + 1;
    const int named = is_named_as_id(covariate->column->name);
    if (!profile->whole || profile->missing > 0 || (!named && span < profile->numbers))
        return EW_OK;
    entry *entries;
    int64_t count, different = 1, rising = 1;
    EW_TRY(sort_rows(host, study, covariate, SAMPLE_ROWS, &entries, &count));
    for (int64_t i = 1; i < count; i++) {
        different += entries[i].key != entries[i - 1].key;
        rising += entries[i].row > entries[i - 1].row;
    }
    host->release(host, entries);
    const int counts_rows = span == rows || (rising == count && span <= 2 * rows);
    if (different == count && (named || counts_rows))
        *flaw = (ew_flaw){"looks like an id: every row has its own whole number", named};
    else if (named && different > FEWEST_ROWS)
        *flaw = (ew_flaw){"looks like an id, by its name", 0};
    return EW_OK;
}

static void find_text_id(const ew_study *study, const ew_levels *levels, ew_flaw *flaw) {
    const int64_t filled = study->usable_count - levels->missing;
    if (levels->count > EW_MOST_LEVELS)
        *flaw = (ew_flaw){"looks like an id or free text: it has over 1,000 different values", 0};
    else if (filled >= FEWEST_ROWS && levels->count > 0.9 * filled)
        *flaw = (ew_flaw){"looks like an id or a date: almost every row has its own value", 1};
}

/* These take a target with a mean of 0, and give the sum of its squares that is explained. */

static double explained_by_levels(const entry *entries, const double *target, int64_t count,
                                  double total) {
    double explained = 0, sum = 0;
    int64_t levels = 0;
    for (int64_t i = 0, start = 0; i < count; i++) {
        sum += target[i];
        if (i + 1 == count || entries[i + 1].key != entries[i].key) {
            explained += sum * sum / (i + 1 - start);
            levels++, sum = 0, start = i + 1;
        }
    }
    return 2 * levels > count ? 0 : total - (total - explained) * (count - 1) / (count - levels);
}

static double explained_by_threshold(const entry *entries, const double *target, int64_t count) {
    double best = 0, sum = 0;
    for (int64_t below = 1; below < count; below++) {
        sum += target[below - 1];
        if (entries[below].key != entries[below - 1].key && below >= FEWEST_OF_A_KIND &&
            count - below >= FEWEST_OF_A_KIND)
            best = fmax(best, sum * sum * count / ((double)below * (count - below)));
    }
    return best;
}

static double explained_by_line(const entry *entries, const double *target, int64_t count,
                                double fill) {
    double sum = 0, squares = 0, products = 0;
    for (int64_t i = 0; i < count; i++) {
        const double step = isinf(entries[i].key) ? 0 : entries[i].key - fill;
        sum += step;
        squares += step * step;
        products += step * target[i];
    }
    squares -= sum * sum / count;
    return squares > 0 ? products / squares * products : 0;
}

static double share_explained(const ew_covariate *covariate, const entry *entries, double *target,
                              int64_t count) {
    double mean = 0, total = 0;
    int64_t unlike_first = 0;
    for (int64_t i = 0; i < count; i++) {
        mean += target[i] / count;
        unlike_first += target[i] != target[0];
    }
    if (unlike_first < FEWEST_OF_A_KIND / 2)
        return 0;
    for (int64_t i = 0; i < count; i++) {
        target[i] -= mean;
        total += target[i] * target[i];
    }
    double explained = explained_by_levels(entries, target, count, total);
    if (covariate->content == EW_NUMBERS)
        explained = fmax(explained,
                         fmax(explained_by_threshold(entries, target, count),
                              explained_by_line(entries, target, count, covariate->profile.mean)));
    return total > 0 ? explained / total : 0;
}

static ew_status find_give_away(const ew_host *host, const ew_study *study,
                                const ew_covariate *covariate, ew_flaw *flaw) {
    const ew_schema *schema = study->schema;
    const int bundle = schema->treatment_kind == EW_TREATMENT_BUNDLE;
    entry *entries;
    int64_t count;
    EW_TRY(sort_rows(host, study, covariate, SAMPLE_ROWS, &entries, &count));
    double *target = EW_NEW(host, double, count);
    if (!target)
        return EW_FAILED;
    for (int64_t k = 0; k < schema->treatment_count && !flaw->reason; k++) {
        for (int64_t i = 0; i < count; i++)
            target[i] = bundle ? study->treatments[entries[i].row * schema->treatment_count + k]
                               : study->treatments[entries[i].row] == k;
        if (share_explained(covariate, entries, target, count) > binary_bar)
            flaw->reason = "gives away the treatment";
    }
    for (int64_t i = 0; i < count; i++)
        target[i] = study->outcomes[entries[i].row];
    const double bar = schema->outcome_kind == EW_OUTCOME_BINARY ? binary_bar : continuous_bar;
    if (!flaw->reason && share_explained(covariate, entries, target, count) > bar)
        flaw->reason = "gives away the outcome";
    host->release(host, entries);
    host->release(host, target);
    return EW_OK;
}

static ew_status find_flaw(const ew_host *host, const ew_study *study,
                           const ew_covariate *covariate, ew_flaw *flaw) {
    if (is_constant(covariate)) {
        const int empty = covariate->profile.missing == study->usable_count;
        *flaw = (ew_flaw){empty ? "is empty, and so constant" : "is constant", 1};
    }
    if (flaw->reason || study->usable_count < FEWEST_ROWS || covariate->content == EW_MIXED)
        return EW_OK;
    if (covariate->content == EW_CATEGORY)
        find_text_id(study, &covariate->levels, flaw);
    else
        EW_TRY(find_numeric_id(host, study, covariate, flaw));
    return flaw->reason ? EW_OK : find_give_away(host, study, covariate, flaw);
}

ew_status ew_screen(const ew_host *host, const ew_study *study, ew_column *const *columns,
                    int64_t count, ew_covariate **covariates, ew_flaw **flaws) {
    *covariates = EW_NEW(host, ew_covariate, count);
    *flaws = EW_NEW(host, ew_flaw, count);
    if (!*covariates || !*flaws)
        return EW_FAILED;
    for (int64_t k = 0; k < count; k++) {
        EW_TRY(ew_inspect_covariate(host, columns[k], study->usable, *covariates + k));
        EW_TRY(find_flaw(host, study, *covariates + k, *flaws + k));
    }
    return ew_screen_pairs(host, study, *covariates, count, *flaws);
}

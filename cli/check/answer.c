#include "cli/check/answer.h"

#include "base/journal.h"

#include <math.h>
#include <string.h>

/* A value of these bytes is a NaN that no arithmetic makes, but that `+=` keeps. */
enum { BLANK = 0xFF, MARGIN = 4096 };

static int64_t value_size(const output *given) {
    return given->is_float ? sizeof(float) : sizeof(double);
}

static int64_t value_count(const output *given) {
    return given->rule == NOT_READ ? 0 : given->rows * given->width;
}

static int64_t byte_count(const output *given) {
    return given->rows * given->width * value_size(given);
}

void *answer_add(const ew_host *host, answer *to, output plan) {
    const int64_t size = MARGIN + byte_count(&plan) + MARGIN;
    char *block = NEW(host, char, size);
    memset(block, BLANK, size);
    plan.values = block + MARGIN;
    to->outputs[to->count++] = plan;
    return plan.values;
}

double output_at(const output *given, int64_t index) {
    return given->is_float ? ((const float *)given->values)[index]
                           : ((const double *)given->values)[index];
}

static bool is_blank(const output *given, int64_t first_byte, int64_t count) {
    const unsigned char *bytes = (const unsigned char *)given->values + first_byte;
    for (int64_t i = 0; i < count; i++)
        if (bytes[i] != BLANK)
            return false;
    return true;
}

static bool is_unwritten(const output *given, int64_t index) {
    return is_blank(given, index * value_size(given), value_size(given));
}

ew_status expect_in_bounds(const ew_host *host, const answer *given) {
    for (const output *part = given->outputs; part < given->outputs + given->count; part++) {
        if (!is_blank(part, -MARGIN, MARGIN))
            return FAULT(host, "it wrote before the start of %s", part->name);
        if (!is_blank(part, byte_count(part), MARGIN))
            return FAULT(host, "it wrote past the end of %s", part->name);
    }
    return EW_OK;
}

ew_status expect_written(const ew_host *host, const answer *given) {
    for (const output *part = given->outputs; part < given->outputs + given->count; part++)
        for (long i = 0; i < value_count(part); i++)
            if (is_unwritten(part, i))
                return FAULT(host,
                             "it did not set entry %ld of %s; the host's buffers do not start at 0",
                             i, part->name);
    return EW_OK;
}

static const char *breach(value_rule rule, double value) {
    if (!isfinite(value))
        return "not finite";
    if (rule == PROBABILITY && (value < 0 || value > 1))
        return "no probability";
    return rule == NOT_NEGATIVE && value < 0 ? "no standard deviation" : NULL;
}

ew_status expect_finite(const ew_host *host, const answer *given) {
    for (const output *part = given->outputs; part < given->outputs + given->count; part++) {
        for (long i = 0; i < value_count(part); i++) {
            const char *problem = breach(part->rule, output_at(part, i));
            if (problem && !is_unwritten(part, i))
                return FAULT(host, "entry %ld of %s is %g, which is %s", i, part->name,
                             output_at(part, i), problem);
        }
    }
    return EW_OK;
}

ew_status expect_sound(const ew_host *host, const answer *given) {
    EW_TRY(expect_in_bounds(host, given));
    EW_TRY(expect_written(host, given));
    return expect_finite(host, given);
}

/* Room for float arithmetic whose order of summing follows the batch's size. */
bool nearly_equal(double a, double b) {
    return fabs(a - b) <= 1e-4 * (1 + fabs(a));
}

static ew_status compare(const ew_host *host, const output *all, const output *some,
                         const int64_t *rows, const char *when) {
    if (all->width != some->width || (!rows && all->rows != some->rows))
        return FAULT(host, "the size of %s changed %s", all->name, when);
    for (int64_t i = 0; i < value_count(some); i++) {
        const int64_t place = rows ? rows[i / all->width] * all->width + i % all->width : i;
        const double before = output_at(all, place), after = output_at(some, i);
        if (before != after && !(isnan(before) && isnan(after)) &&
            !(rows && nearly_equal(before, after)))
            return FAULT(host, "%s changed %s (%.17g became %.17g)", all->name, when, before,
                         after);
    }
    return EW_OK;
}

ew_status expect_same_rows(const ew_host *host, const answer *all, const answer *some,
                           const int64_t *rows, const char *when) {
    if (all->count != some->count)
        return FAULT(host, "what it gives changed %s", when);
    for (int64_t i = 0; i < all->count; i++)
        EW_TRY(compare(host, &all->outputs[i], &some->outputs[i], rows, when));
    return EW_OK;
}

ew_status expect_same(const ew_host *host, const answer *first, const answer *second,
                      const char *when) {
    return expect_same_rows(host, first, second, NULL, when);
}

#include "units.h"

#include <elsewise/sdk/random.h>
#include <math.h>
#include <string.h>

static uint64_t hash_of(double id) {
    uint64_t bits;
    id += 0.0; /* turns -0 into 0 */
    memcpy(&bits, &id, sizeof bits);
    return ew_seed_part(0, bits);
}

/* Units are numbered as they first appear. A slot of the hash table holds a unit's number, from 1.
 */
static ew_status group_rows(const ew_host *host, const double *ids, unit_set *units) {
    const int64_t rows = units->split->rows->count, slot_count = rows + rows / 2 + 1;
    int32_t *slots = EW_NEW(host, int32_t, slot_count), *of_row = EW_NEW(host, int32_t, rows);
    int32_t *first_row = EW_NEW(host, int32_t, rows), count = 0;
    if (!slots || !of_row || !first_row)
        return EW_FAILED;
    for (int64_t i = 0; i < rows; i++) {
        if (isnan(ids[i]))
            return EW_REFUSE(host, "row %ld has no '%s'; fill in its unit, or remove the row",
                             row_number_of(units, i), units->column);
        int64_t slot = (int64_t)(hash_of(ids[i]) % (uint64_t)slot_count);
        while (slots[slot] && ids[first_row[slots[slot] - 1]] != ids[i])
            slot = (slot + 1) % slot_count;
        if (!slots[slot]) {
            first_row[count] = (int32_t)i;
            slots[slot] = ++count;
        }
        of_row[i] = slots[slot] - 1;
    }
    host->release(host, slots);
    units->count = count;
    if (count < rows) {
        units->of_row = of_row, units->first_row = first_row;
    } else {
        host->release(host, of_row);
        host->release(host, first_row);
    }
    return EW_OK;
}

/* Where the chances of the arms are known, a row also stands for those like it in the others. */
static double row_weight(const unit_set *units, int64_t row) {
    const ew_rows *rows = units->split->rows;
    const double *chances = units->split->propensity;
    return ew_weight_of(rows, row) /
           (chances ? chances[row * units->arm_count + rows->treatments[row]] : 1);
}

static ew_status check_rows_agree(const ew_host *host, unit_set *units) {
    const ew_rows *rows = units->split->rows;
    const int32_t *arms = rows->treatments, *crossed = rows->crossed_clusters;
    for (int64_t i = 0; units->of_row && i < rows->count; i++) {
        const int64_t first = units->first_row[units->of_row[i]];
        if (arms[i] != arms[first])
            return EW_REFUSE(host,
                             "rows %ld and %ld have the same '%s', but are in the arms '%s' and "
                             "'%s'. A unit is randomised once: correct its arm, remove such units, "
                             "or name as `unit` the column that was randomised",
                             row_number_of(units, first), row_number_of(units, i), units->column,
                             rows->schema->treatment_names[arms[first]],
                             rows->schema->treatment_names[arms[i]]);
        if (row_weight(units, i) != row_weight(units, first))
            return EW_REFUSE(host,
                             "rows %ld and %ld have the same '%s', but differ in `weights` or "
                             "`propensity`; give all of a unit's rows the same",
                             row_number_of(units, first), row_number_of(units, i), units->column);
        units->divides_clusters |=
            (rows->clusters && rows->clusters[i] != rows->clusters[first]) ||
            (crossed && memcmp(crossed + 2 * i, crossed + 2 * first, 2 * sizeof *crossed) != 0);
    }
    return EW_OK;
}

/* Replaces `width` codes for each row by those for each unit. */
static ew_status take_first_rows(const ew_host *host, const unit_set *units, int64_t width,
                                 const int32_t **codes) {
    if (!*codes || !units->first_row)
        return EW_OK;
    int32_t *taken = EW_NEW(host, int32_t, (units->count * width));
    for (int64_t k = 0; taken && k < units->count * width; k++)
        taken[k] = (*codes)[units->first_row[k / width] * width + k % width];
    *codes = taken;
    return taken ? EW_OK : EW_FAILED;
}

static ew_status weigh_units(const ew_host *host, unit_set *units) {
    if (!units->split->rows->weights && !units->split->propensity)
        return EW_OK;
    double *weights = EW_NEW(host, double, units->count);
    for (int64_t u = 0; weights && u < units->count; u++)
        weights[u] = row_weight(units, first_row_of(units, u));
    units->weights = weights;
    return weights ? EW_OK : EW_FAILED;
}

ew_status find_units(const ew_host *host, const ew_split *split, const char *column,
                     unit_set *units) {
    ew_rows whole = *split->rows;
    *units = (unit_set){split, column, whole.count, whole.schema->treatment_count,
                        .arms = whole.treatments};
    if (column)
        EW_TRY(group_rows(host, ew_column_named(split, column)->values, units));
    EW_TRY(check_rows_agree(host, units));
    EW_TRY(take_first_rows(host, units, 1, &units->arms));
    EW_TRY(weigh_units(host, units));
    if (units->divides_clusters || !(whole.clusters || whole.crossed_clusters))
        return EW_OK;
    whole.count = units->count;
    whole.weights = units->weights;
    EW_TRY(take_first_rows(host, units, 1, &whole.clusters));
    EW_TRY(take_first_rows(host, units, 2, &whole.crossed_clusters));
    return ew_sampling_of(host, &whole, &units->sample);
}

const char *unit_words(writer *out, const unit_set *units) {
    return units->column ? words(out, "values of '%s'", units->column) : "rows";
}

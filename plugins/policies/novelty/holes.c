/* A row just inside a hole has neighbours at its rim, and other columns drown the small distance.
 * So holes are sought outright: each pair of columns is cut into a grid of quantiles, with a bit
 * for each cell, and searched for its largest empty rectangles. */
#include "holes.h"

#include <elsewise/sdk/memory.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BINS = 64, MOST_COLUMNS = 48, HOLES_A_PAIR = 3, MOST_HOLES = 512 };

/* Chance empties a rectangle of this size once in e^30 tries. */
static const double least_expected = 30;

/* An arm's ranges count only if the odds are this much against leaving them by chance. */
static const double least_odds = 15;

typedef struct {
    int64_t feature, count;
    double edges[BINS + 1];
    double below[BINS + 1]; /* the share of the rows under each edge */
    uint8_t *bins;          /* by row */
} axis;

static void cut_axis(const ew_rows *rows, double *sorted, axis *made) {
    const int64_t count = rows->count, width = rows->schema->feature_count;
    const float *column = rows->covariates + made->feature;
    for (int64_t row = 0; row < count; row++)
        sorted[row] = column[row * width];
    ew_sort_numbers(sorted, count);
    ew_microaggregate(sorted, count);
    made->edges[0] = -INFINITY;
    for (int64_t row = 1; row < count; row++)
        if (sorted[row] > sorted[row - 1] &&
            (double)row / count > made->below[made->count] + 1.0 / BINS) {
            made->edges[++made->count] = sorted[row];
            made->below[made->count] = (double)row / count;
        }
    made->edges[++made->count] = INFINITY;
    made->below[made->count] = 1;
    for (int64_t row = 0; row < count; row++)
        made->bins[row] = (uint8_t)ew_count_below(made->edges + 1, made->count - 1,
                                                  nextafter((double)column[row * width], INFINITY));
}

typedef struct {
    int64_t first[2], end[2];
    double share;
} rectangle;

static uint64_t bits_from(int64_t first) {
    return first < BINS ? ~UINT64_C(0) << first : 0;
}

static int64_t lowest_bit(uint64_t bits) {
    return bits ? __builtin_ctzll(bits) : BINS;
}

/* `filled` has a word for each bin of `down`, and in it a bit for each bin of `across`. If no
 * rectangle is larger than `least_share`, the one given has no bins. */
static rectangle largest_empty(const uint64_t *filled, const axis *down, const axis *across,
                               double least_share) {
    rectangle best = {.share = least_share};
    for (int64_t top = 0; top < down->count; top++) {
        uint64_t empty = ~bits_from(across->count);
        for (int64_t end = top + 1; end <= down->count && (empty &= ~filled[end - 1]); end++) {
            const double height = down->below[end] - down->below[top];
            for (int64_t left = lowest_bit(empty), right; left < BINS && height > best.share;
                 left = lowest_bit(empty & bits_from(right))) {
                right = lowest_bit(~empty & bits_from(left));
                const double width = across->below[right] - across->below[left];
                if (height * width > best.share)
                    best = (rectangle){{top, left}, {end, right}, height * width};
                else if ((1 - down->below[top]) * width <= best.share)
                    empty &= bits_from(right) | ~bits_from(left); /* too narrow at any height */
            }
        }
    }
    return best;
}

typedef struct {
    const ew_host *host;
    const ew_rows *rows;
    int64_t arms, capacity;
    uint64_t *filled; /* arms x BINS */
    int64_t *sizes;   /* by arm */
    double *sorted;   /* room for a column */
    hole_list *found;
} search;

static int64_t arm_of(const ew_rows *rows, int64_t row) {
    return rows->treatments ? rows->treatments[row] : 0;
}

static ew_status add_hole(search *job, hole made) {
    hole_list *found = job->found;
    EW_TRY(ew_reserve(job->host, &found->items, &job->capacity, found->count + 1, sizeof made));
    found->items[found->count++] = made;
    return EW_OK;
}

/* Beyond an arm's range in a column. A row like the arm's own passes one of the `ends` of its
 * ranges once in size / ends. The least value would be one person's, so the range goes on from the
 * lowest group's mean by as much as that is below the next group's; and so above. */
static ew_status search_ends(search *job, int64_t feature, int64_t ends) {
    for (int64_t arm = 0; arm < job->arms; arm++) {
        const double size = (double)job->sizes[arm] / ends;
        if (size < least_odds)
            continue;
        double *sorted = job->sorted;
        int64_t count = 0;
        for (int64_t row = 0; row < job->rows->count; row++)
            if (arm_of(job->rows, row) == arm)
                sorted[count++] =
                    job->rows->covariates[row * job->rows->schema->feature_count + feature];
        ew_sort_numbers(sorted, count);
        const int64_t last_group = (count / EW_LEAST_GROUP - 1) * EW_LEAST_GROUP;
        ew_microaggregate(sorted, count);
        const double least = 2 * sorted[0] - sorted[EW_LEAST_GROUP];
        const double beyond = nextafter(2 * sorted[count - 1] - sorted[last_group - 1], INFINITY);
        EW_TRY(add_hole(
            job, (hole){arm, {feature, feature}, {-INFINITY, -INFINITY}, {least, least}, size}));
        EW_TRY(add_hole(
            job, (hole){arm, {feature, feature}, {beyond, beyond}, {INFINITY, INFINITY}, size}));
    }
    return EW_OK;
}

static ew_status search_pair(search *job, const axis *down, const axis *across) {
    memset(job->filled, 0, job->arms * BINS * sizeof *job->filled);
    for (int64_t row = 0; row < job->rows->count; row++)
        job->filled[arm_of(job->rows, row) * BINS + down->bins[row]] |= UINT64_C(1)
                                                                        << across->bins[row];
    for (int64_t arm = 0; arm < job->arms; arm++)
        for (int64_t taken = 0; taken < HOLES_A_PAIR; taken++) {
            uint64_t *filled = job->filled + arm * BINS;
            const rectangle empty =
                largest_empty(filled, down, across, least_expected / job->sizes[arm]);
            if (empty.end[0] == 0)
                break;
            EW_TRY(
                add_hole(job, (hole){arm,
                                     {down->feature, across->feature},
                                     {down->edges[empty.first[0]], across->edges[empty.first[1]]},
                                     {down->edges[empty.end[0]], across->edges[empty.end[1]]},
                                     empty.share * job->sizes[arm]}));
            for (int64_t bin = empty.first[0]; bin < empty.end[0]; bin++)
                filled[bin] |= bits_from(empty.first[1]) & ~bits_from(empty.end[1]);
        }
    return EW_OK;
}

static int largest_first(const void *left, const void *right) {
    const double a = ((const hole *)left)->size, b = ((const hole *)right)->size;
    return (a < b) - (a > b);
}

/* Two levels of one column never meet, in new rows either. */
static int are_levels_of_one_column(const ew_schema *schema, const axis *a, const axis *b) {
    const ew_feature *left = ew_feature_at(schema, a->feature);
    const ew_feature *right = ew_feature_at(schema, b->feature);
    return left->kind == EW_FEATURE_LEVEL && strcmp(left->column, right->column) == 0;
}

/* Takes numbers before flags and levels, and gives how many axes there are. */
static int64_t cut_axes(const ew_rows *rows, double *sorted, uint8_t *bins, axis *axes) {
    int64_t count = 0;
    for (int numbers = 1; numbers >= 0; numbers--)
        for (int64_t i = 0; i < rows->schema->feature_count && count < MOST_COLUMNS; i++)
            if ((ew_feature_at(rows->schema, i)->kind == EW_FEATURE_NUMBER) == numbers) {
                axes[count] = (axis){i, .bins = bins + count * rows->count};
                cut_axis(rows, sorted, &axes[count]);
                count += axes[count].count > 1;
            }
    return count;
}

ew_status find_holes(const ew_host *host, const ew_rows *rows, int64_t arms, hole_list *found) {
    search job = {host, rows, arms, .filled = EW_NEW(host, uint64_t, arms * BINS), .found = found};
    job.sizes = job.filled ? EW_NEW(host, int64_t, arms) : NULL;
    axis *axes = job.sizes ? EW_NEW(host, axis, MOST_COLUMNS) : NULL;
    double *sorted = job.sorted = axes ? EW_NEW(host, double, rows->count) : NULL;
    uint8_t *bins = sorted ? EW_NEW(host, uint8_t, MOST_COLUMNS * rows->count) : NULL;
    if (!bins)
        return EW_FAILED;
    for (int64_t row = 0; row < rows->count; row++)
        job.sizes[arm_of(rows, row)]++;
    const int64_t count = rows->schema->image_height ? 0 : cut_axes(rows, sorted, bins, axes);
    for (const axis *down = axes; down < axes + count; down++) {
        EW_TRY(search_ends(&job, down->feature, 2 * count));
        for (const axis *across = down + 1; across < axes + count; across++)
            if (!are_levels_of_one_column(rows->schema, down, across))
                EW_TRY(search_pair(&job, down, across));
    }
    if (found->count)
        qsort(found->items, found->count, sizeof(hole), largest_first);
    found->count = found->count < MOST_HOLES ? found->count : MOST_HOLES;
    const void *const memory[] = {job.filled, job.sizes, axes, sorted, bins};
    for (int64_t i = 0; i < EW_COUNT(memory); i++)
        host->release(host, memory[i]);
    return EW_OK;
}

double hole_size(const hole_list *holes, int64_t arm, const float *covariates) {
    for (int64_t i = 0; i < holes->count; i++) {
        const hole *next = &holes->items[i];
        int inside = next->arm == arm;
        for (int side = 0; inside && side < 2; side++)
            inside = covariates[next->features[side]] >= next->low[side] &&
                     covariates[next->features[side]] < next->high[side];
        if (inside)
            return next->size;
    }
    return 0;
}

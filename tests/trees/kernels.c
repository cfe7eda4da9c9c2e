#include "trees/kernels.h"
#include "support.h"
#include "trees/bart/small_tree.h"
#include "trees/histogram.h"

#include <elsewise/sdk/dense.h>
#include <elsewise/sdk/random.h>
#include <float.h>
#include <math.h>

enum { ROWS = 333, PADDED = 352, WIDTH = 3 };

typedef struct {
    uint8_t leaves[PADDED];
    float sums[PADDED];
    ew_tally tallies[EW_MAX_LEAVES];
} passes;

static passes run_passes(const ew_tree_kernels *kernels, int32_t leaf_count) {
    ew_random random = ew_random_from(leaf_count);
    uint8_t columns[WIDTH * PADDED];
    ew_tree_split splits[EW_MAX_LEAVES];
    float values[EW_MAX_LEAVES + EW_LEAF_SLACK] = {0};
    passes result = {0};
    for (int64_t i = 0; i < EW_COUNT(columns); i++)
        columns[i] = (uint8_t)ew_random_bits(&random);
    for (int32_t k = 0; k < leaf_count; k++) {
        splits[k] = (ew_tree_split){k % WIDTH, (int32_t)ew_random_below(&random, EW_MAX_CUTS),
                                    k / 2, k + 1};
        if (leaf_count % 2 && k % 3 == 1)
            splits[k].cut = EW_FIRST_SET_KEY + (int32_t)ew_random_below(&random, 1000);
        values[k] = (float)ew_random_normal(&random);
    }
    for (int64_t i = 0; i < PADDED; i++)
        result.sums[i] = (float)ew_random_normal(&random);
    kernels->route(splits, leaf_count - 1, &(ew_bins){ROWS, PADDED, columns}, 0, ROWS,
                   result.leaves);
    kernels->add(values, leaf_count, result.leaves, ROWS, result.sums);
    kernels->tally(result.sums, result.leaves, ROWS, leaf_count / 3, leaf_count, result.tallies);
    return result;
}

Test(kernels, agree_with_their_plain_twins) {
    for (int32_t leaf_count = 1; leaf_count <= EW_MAX_LEAVES; leaf_count++) {
        const passes plain = run_passes(&ew_plain_tree_kernels, leaf_count);
        const passes best = run_passes(ew_best_tree_kernels(), leaf_count);
        cr_assert_arr_eq(plain.leaves, best.leaves, ROWS);
        cr_assert_arr_eq(plain.sums, best.sums, ROWS * sizeof(float));
        for (int32_t leaf = 0; leaf < EW_MAX_LEAVES; leaf++) {
            cr_assert_eq(plain.tallies[leaf].count, best.tallies[leaf].count);
            cr_assert_float_eq(plain.tallies[leaf].sum, best.tallies[leaf].sum, 1e-3);
        }
    }
}

static void check_small_pass(small_tree_kernel *kernel, small_pass pass) {
    ew_random random = ew_random_from(pass.count);
    passes own = {0}, other = {0};
    uint8_t earlier[PADDED];
    float sums[PADDED];
    for (int64_t i = 0; i < PADDED; i++) {
        earlier[i] = (uint8_t)ew_random_below(&random, SMALL_TREE);
        own.leaves[i] = (uint8_t)ew_random_below(&random, pass.leaf_count);
        other.leaves[i] = (uint8_t)ew_random_below(&random, SMALL_TREE);
        sums[i] = own.sums[i] = (float)ew_random_normal(&random);
    }
    pass.sums = sums;
    pass.earlier_leaves = earlier;
    pass.leaves = own.leaves;
    pass.other_leaves = other.leaves;
    small_tallies found;
    kernel(&pass, &found);

    const ew_tree_kernels *plain = &ew_plain_tree_kernels;
    plain->add(pass.earlier_values, SMALL_TREE, earlier, pass.count, own.sums);
    plain->add(pass.values, pass.leaf_count, own.leaves, pass.count, own.sums);
    plain->tally(own.sums, own.leaves, pass.count, 0, SMALL_TREE, own.tallies);
    plain->tally(own.sums, other.leaves, pass.count, 0, SMALL_TREE, other.tallies);
    cr_assert_arr_eq(sums, own.sums, pass.count * sizeof(float));
    for (int32_t leaf = 0; leaf < pass.leaf_count; leaf++)
        cr_assert_float_eq(found.sums[leaf], own.tallies[leaf].sum, 1e-3);
    for (int32_t k = 0; k < pass.other_count; k++) {
        cr_assert_eq(found.others[k].count, other.tallies[pass.other_first + k].count);
        cr_assert_float_eq(found.others[k].sum, other.tallies[pass.other_first + k].sum, 1e-3);
    }
}

Test(kernels, a_small_trees_one_pass_does_the_work_of_four) {
    small_tree_kernel *kernel = best_small_tree_kernel();
    if (!kernel)
        cr_skip_test("this processor has no such kernel");
    small_pass pass = {.earlier_values = (const float[]){0.5F, -1, 2, -0.25F},
                       .values = (const float[]){-3, 0.75F, 1, 0.1F}};
    for (pass.count = ROWS - 8; pass.count <= ROWS; pass.count++)
        for (pass.leaf_count = 1; pass.leaf_count <= SMALL_TREE; pass.leaf_count++)
            for (pass.other_first = 1; pass.other_first < SMALL_TREE; pass.other_first++)
                for (pass.other_count = SMALL_TREE - pass.other_first; pass.other_count >= 0;
                     pass.other_count--)
                    check_small_pass(kernel, pass);
}

Test(kernels, splits_that_leave_their_tree_are_unsound) {
    cr_assert(ew_splits_are_sound(&(ew_tree_split){2, 254, 0, 1}, 1, 3));
    const ew_tree_split unsound[] = {
        {3, 0, 0, 1}, {-1, 0, 0, 1}, {0, 255, 0, 1}, {0, 0, 0, 2}, {0, 0, 0, -1}};
    for (int64_t k = 0; k < EW_COUNT(unsound); k++)
        cr_assert_not(ew_splits_are_sound(&unsound[k], 1, 3));
}

static const uint8_t *bins_of(const float *values, int64_t count, int32_t spacing, int64_t limit) {
    ew_cuts cuts;
    ew_bins bins;
    cr_assert_eq(ew_cuts_new(test_host(), 1, limit, &cuts), EW_OK);
    cr_assert_eq(ew_bins_new(test_host(), 1, count, &bins), EW_OK);
    cr_assert_eq(ew_bins_learn(test_host(), &bins, &cuts, spacing, 0, 1, values), EW_OK);
    return bins.columns;
}

Test(bins, follow_the_range_or_the_ranks) {
    const float values[] = {100, -3, 1, 60, 0, 2, -2, 3};
    cr_assert_arr_eq(bins_of(values, 8, EW_SPACING_UNIFORM, 3),
                     ((uint8_t[]){3, 0, 0, 2, 0, 0, 0, 0}), 8);
    cr_assert_arr_eq(bins_of(values, 8, EW_SPACING_QUANTILE, 3),
                     ((uint8_t[]){3, 0, 1, 3, 1, 2, 0, 2}), 8);
}

Test(bins, part_the_nearest_and_the_farthest_floats) {
    const float values[] = {-FLT_MAX, nextafterf(1, 0), 1, FLT_MAX};
    cr_assert_arr_eq(bins_of(values, 4, EW_SPACING_QUANTILE, 9), ((uint8_t[]){0, 1, 2, 3}), 4);
    cr_assert_arr_eq(bins_of(values + 1, 2, EW_SPACING_UNIFORM, 9), ((uint8_t[]){0, 9}), 2);
}

Test(bins, keep_a_flag_that_one_row_in_many_has) {
    enum { MANY = 200000 };
    float *values = EW_NEW(test_host(), float, MANY);
    values[777] = values[778] = 1;
    const uint8_t *bins = bins_of(values, MANY, EW_SPACING_QUANTILE, 255);
    cr_assert(bins[777] == 1 && bins[779] == 0);
}

/* With at most 32 bins a column, the coarse histogram loses nothing. */
Test(kernels, a_histogram_gives_each_column_the_gain_of_its_best_cut) {
    enum { COLUMNS = 23 };
    ew_random random = ew_random_from(1);
    ew_cuts cuts;
    ew_bins bins;
    cr_assert_eq(ew_cuts_new(test_host(), COLUMNS, EW_MAX_CUTS, &cuts), EW_OK);
    cr_assert_eq(ew_bins_new(test_host(), COLUMNS, ROWS, &bins), EW_OK);
    for (int32_t j = 0; j < COLUMNS; j++) {
        cuts.counts[j] = j % 2 ? 1 : j + j / 3;
        for (int i = 0; i < ROWS; i++)
            ew_bins_column(&bins, j)[i] = (uint8_t)ew_random_below(&random, cuts.counts[j] + 1);
    }
    int32_t rows[ROWS / 2];
    ew_moments values[ROWS], total = {0}, histogram[16 * 32];
    for (int32_t k = 0; k < ROWS / 2; k++)
        total += values[rows[k] = 2 * k] =
            (ew_moments){(float)ew_random_normal(&random), (float)ew_random_uniform(&random), 1};
    const ew_row_set set = {1, ROWS / 2, rows, values};
    const ew_leaf_rule rule = {2, 10};
    ew_coarse coarse;
    float gains[COLUMNS];
    cr_assert_eq(ew_coarse_new(test_host(), &bins, &cuts, NULL, COLUMNS, &coarse), EW_OK);
    cr_assert(coarse.width == COLUMNS - 1 && coarse.size == EW_COUNT(histogram));
    ew_histogram_fill(&coarse, set, histogram);
    ew_histogram_gains(&coarse, histogram, total, rule, gains);
    for (int64_t k = 0; k < coarse.width; k++) {
        const int32_t column = coarse.columns[k];
        ew_cut plain = {0}, fine = {0};
        for (int32_t cut = 0; cut < cuts.counts[column]; cut++) {
            ew_cut tried = {.cut = cut};
            for (int64_t i = 0; i < set.count; i++)
                if (ew_bins_column(&bins, column)[set.first + rows[i]] <= cut)
                    tried.left += values[rows[i]];
            ew_consider_cut(rule, tried, total, &plain);
        }
        ew_consider_column(&bins, &cuts, column, set, total, rule, &fine);
        cr_assert_float_eq(gains[k], plain.gain, 1e-4, "column %d", column);
        cr_assert_eq(fine.cut, plain.cut);
    }
}

Test(kernels, a_gram_matrix_has_every_product_of_its_upper_triangle) {
    enum { DEPTH = 48, SIDE = 331 };
    static float columns[SIDE * DEPTH + EW_DENSE_SLACK];
    static double sums[SIDE * SIDE];
    ew_random random = ew_random_from(1);
    for (int i = 0; i < SIDE * DEPTH; i++)
        columns[i] = (float)ew_random_below(&random, 9) - 4;
    ew_add_gram(columns, DEPTH, SIDE, sums);
    ew_add_gram(columns, DEPTH, SIDE, sums);
    int wrong = 0;
    for (int cell = 0; cell < SIDE * SIDE; cell++) {
        const int a = cell % SIDE, b = cell / SIDE;
        double sum = 0;
        for (int i = 0; a <= b && i < DEPTH; i++)
            sum += 2 * columns[a * DEPTH + i] * columns[b * DEPTH + i];
        wrong += sums[cell] != sum;
    }
    cr_assert_eq(wrong, 0);
}

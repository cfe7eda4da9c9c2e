/* The kept draws of a sum of trees, and their value at new rows.
 *
 * Most moves are rejected, so a tree keeps its shape over many draws while its leaf values change.
 * A shape is stored once, and rows go down it once. */
#ifndef BART_FOREST_H
#define BART_FOREST_H

#include "../kernels.h"

/* What a chain records and a model file holds, by draw and then by tree. Records can be joined end
 * to end. */
typedef struct {
    int64_t draw_count, split_count, value_count;
    uint8_t *leaf_counts; /* draws x trees; 0 where a tree has the shape that it had before */
    ew_tree_split *splits;
    float *values;
    float *noise; /* draws */
} forest_record;

typedef struct {
    const ew_tree_split *splits;
    float *mean_values; /* its leaves' share of the posterior mean */
    int32_t leaf_count;
    int32_t tree, first_draw;
    int32_t treated; /* whether it splits on the treatment */
} shape;

typedef struct {
    forest_record record;
    int64_t tree_count, shape_count;
    shape *shapes;
    int32_t *shape_of;    /* draws x trees */
    int64_t *first_value; /* of each draw */
} forest;

/* Columns from `first_treatment` to `width - 1` are the treatment's. */
typedef struct {
    int64_t tree_count, first_treatment, width;
} forest_layout;

ew_status forest_record_new(const ew_host *host, int64_t tree_count, forest_record *record);

/* Checks `grown->record`, and builds the rest. */
ew_status forest_index(const ew_host *host, forest_layout layout, forest *grown);

ew_status forest_save(const forest *grown, const ew_archive *archive, const char *name);
ew_status forest_load(const ew_host *host, const ew_archive *archive, const char *name,
                      forest_layout layout, forest *grown);

/* The kept draw that stands for the `draw`th of `draws`: they are spread evenly. */
int64_t forest_pick(const forest *grown, int64_t draw, int64_t draws);

/* Adds the trees that split on the treatment, or else the others, to `sums`: a row of
 * padded length for the mean over all kept draws, and then one for each of `draws`, if any. */
ew_status forest_add(const ew_host *host, const forest *grown, const ew_bins *bins, int treated,
                     int64_t draws, float *sums);

#endif

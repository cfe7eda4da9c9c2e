#include "forest.h"

ew_status forest_record_new(const ew_host *host, int64_t tree_count, forest_record *record) {
    record->leaf_counts = EW_NEW(host, uint8_t, record->draw_count * tree_count);
    record->splits = EW_NEW(host, ew_tree_split, record->split_count);
    record->values = EW_NEW(host, float, record->value_count + EW_LEAF_SLACK);
    record->noise = EW_NEW(host, float, record->draw_count);
    const int made = record->leaf_counts && record->splits && record->values && record->noise;
    return made ? EW_OK : EW_FAILED;
}

static ew_status find_shapes(const ew_host *host, forest_layout layout, forest *grown) {
    const forest_record *record = &grown->record;
    const int64_t slots = record->draw_count * layout.tree_count;
    int64_t count = 0, split_count = 0;
    for (int64_t slot = 0; slot < slots; slot++) {
        if (slot < layout.tree_count && record->leaf_counts[slot] == 0)
            return ew_refuse_damaged(host, "forest");
        count += record->leaf_counts[slot] > 0;
        split_count += record->leaf_counts[slot] ? record->leaf_counts[slot] - 1 : 0;
    }
    if (slots == 0 || count > INT32_MAX || split_count != record->split_count)
        return ew_refuse_damaged(host, "forest");

    grown->shapes = EW_NEW(host, shape, count);
    grown->shape_of = EW_NEW(host, int32_t, slots);
    float *mean_values = EW_NEW(host, float, split_count + count + EW_LEAF_SLACK);
    if (!grown->shapes || !grown->shape_of || !mean_values)
        return EW_FAILED;
    const ew_tree_split *splits = record->splits;
    for (int64_t slot = 0; slot < slots; slot++) {
        shape found = {
            .splits = splits, .mean_values = mean_values, .leaf_count = record->leaf_counts[slot]};
        if (found.leaf_count == 0) {
            grown->shape_of[slot] = grown->shape_of[slot - layout.tree_count];
            continue;
        }
        if (!ew_splits_are_sound(splits, found.leaf_count - 1, layout.width))
            return ew_refuse_damaged(host, "forest");
        for (int32_t k = 1; k < found.leaf_count; k++)
            found.treated |= (splits++)->column >= layout.first_treatment;
        found.tree = (int32_t)(slot % layout.tree_count);
        found.first_draw = (int32_t)(slot / layout.tree_count);
        mean_values += found.leaf_count;
        grown->shape_of[slot] = (int32_t)grown->shape_count;
        grown->shapes[grown->shape_count++] = found;
    }
    return EW_OK;
}

ew_status forest_index(const ew_host *host, forest_layout layout, forest *grown) {
    const forest_record *record = &grown->record;
    grown->tree_count = layout.tree_count;
    EW_TRY(find_shapes(host, layout, grown));
    grown->first_value = EW_NEW(host, int64_t, record->draw_count);
    if (!grown->first_value)
        return EW_FAILED;
    const float share = 1.0F / record->draw_count;
    int64_t next = 0;
    for (int64_t draw = 0; draw < record->draw_count; draw++) {
        grown->first_value[draw] = next;
        for (int64_t t = 0; t < layout.tree_count; t++) {
            const shape *held = &grown->shapes[grown->shape_of[draw * layout.tree_count + t]];
            if (next + held->leaf_count > record->value_count)
                return ew_refuse_damaged(host, "forest");
            for (int32_t leaf = 0; leaf < held->leaf_count; leaf++)
                held->mean_values[leaf] += share * record->values[next++];
        }
    }
    return next == record->value_count ? EW_OK : ew_refuse_damaged(host, "forest");
}

enum { LEAF_COUNTS, SPLITS, VALUES, NOISE, PART_COUNT };
static const char *const part_names[] = {"leaf_counts", "splits", "values", "noise"};

typedef struct {
    uint32_t type;
    int64_t count;
    void *values;
} part;

static part part_of(const forest_record *record, int64_t tree_count, int which) {
    const part parts[] = {
        [LEAF_COUNTS] = {EW_U8, record->draw_count * tree_count, record->leaf_counts},
        [SPLITS] = {EW_I32, record->split_count * EW_SPLIT_FIELDS, record->splits},
        [VALUES] = {EW_F32, record->value_count, record->values},
        [NOISE] = {EW_F32, record->draw_count, record->noise},
    };
    return parts[which];
}

ew_status forest_save(const forest *grown, const ew_archive *archive, const char *name) {
    for (int which = 0; which < PART_COUNT; which++) {
        const ew_short_name array = ew_name("%s.%s", name, part_names[which]);
        const part saved = part_of(&grown->record, grown->tree_count, which);
        EW_TRY(archive->write(archive, array.text, saved.type, saved.count, saved.values));
    }
    return EW_OK;
}

ew_status forest_load(const ew_host *host, const ew_archive *archive, const char *name,
                      forest_layout layout, forest *grown) {
    ew_short_name arrays[PART_COUNT];
    int64_t counts[PART_COUNT];
    for (int which = 0; which < PART_COUNT; which++) {
        arrays[which] = ew_name("%s.%s", name, part_names[which]);
        counts[which] = archive->count(archive, arrays[which].text);
        if (counts[which] < 0)
            return ew_refuse_damaged(host, "forest");
    }
    grown->record = (forest_record){.draw_count = counts[LEAF_COUNTS] / layout.tree_count,
                                    .split_count = counts[SPLITS] / EW_SPLIT_FIELDS,
                                    .value_count = counts[VALUES]};
    EW_TRY(forest_record_new(host, layout.tree_count, &grown->record));
    for (int which = 0; which < PART_COUNT; which++) {
        const part read = part_of(&grown->record, layout.tree_count, which);
        EW_TRY(archive->read(archive, arrays[which].text, read.type, read.count, read.values));
    }
    return forest_index(host, layout, grown);
}

int64_t forest_pick(const forest *grown, int64_t draw, int64_t draws) {
    return (2 * draw + 1) * grown->record.draw_count / (2 * draws);
}

ew_status forest_add(const ew_host *host, const forest *grown, const ew_bins *bins, int treated,
                     int64_t draws, float *sums) {
    const ew_tree_kernels *kernels = ew_best_tree_kernels();
    const int64_t stride = ew_padded(bins->count);
    uint8_t *leaves = EW_NEW(host, uint8_t, grown->tree_count * stride);
    if (!leaves)
        return EW_FAILED;

    /* Shapes are numbered as they first appear, so one walk serves both the mean and the draws. */
    const shape *fresh = grown->shapes, *end = grown->shapes + grown->shape_count;
    for (int64_t kept = 0, next_draw = 0; kept < grown->record.draw_count; kept++) {
        for (; fresh < end && fresh->first_draw == kept; fresh++) {
            if (fresh->treated != treated)
                continue;
            uint8_t *own = leaves + fresh->tree * stride;
            kernels->route(fresh->splits, fresh->leaf_count - 1, bins, 0, bins->count, own);
            kernels->add(fresh->mean_values, fresh->leaf_count, own, bins->count, sums);
        }
        const int32_t *shape_of = grown->shape_of + kept * grown->tree_count;
        for (; next_draw < draws && forest_pick(grown, next_draw, draws) == kept; next_draw++) {
            const float *values = grown->record.values + grown->first_value[kept];
            for (int64_t t = 0; t < grown->tree_count; t++) {
                const shape *held = &grown->shapes[shape_of[t]];
                if (held->treated == treated)
                    kernels->add(values, held->leaf_count, leaves + t * stride, bins->count,
                                 sums + (1 + next_draw) * stride);
                values += held->leaf_count;
            }
        }
    }
    host->release(host, leaves);
    return EW_OK;
}

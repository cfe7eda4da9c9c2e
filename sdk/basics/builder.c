#include <elsewise/sdk/builder.h>

#include <elsewise/sdk/memory.h>

ew_status ew_schema_new(const ew_host *host, int64_t feature_count, uint32_t treatment_kind,
                        int64_t treatment_count, ew_schema **schema, ew_feature **features) {
    const char **names = EW_NEW(host, const char *, treatment_count);
    *schema = EW_NEW(host, ew_schema, 1);
    *features = EW_NEW(host, ew_feature, feature_count);
    if (!names || !*schema || !*features)
        return EW_FAILED;
    for (long j = 0; j < feature_count; j++) {
        (*features)[j].column = ew_format(host, "x%ld", j + 1);
        if (!(*features)[j].column)
            return EW_FAILED;
    }
    const int bundle = treatment_kind == EW_TREATMENT_BUNDLE;
    for (long k = 0; k < treatment_count; k++) {
        names[k] = bundle ? ew_format(host, "t%ld", k + 1) : ew_format(host, "%ld", k);
        if (!names[k])
            return EW_FAILED;
    }
    **schema = (ew_schema){
        .size = sizeof(ew_schema),
        .feature_stride = sizeof(ew_feature),
        .feature_count = feature_count,
        .features = *features,
        .treatment_kind = treatment_kind,
        .treatment_count = treatment_count,
        .treatment_names = names,
        .treatment_column = bundle ? NULL : "t",
        .outcome_column = "y",
    };
    return EW_OK;
}

ew_status ew_schema_widen(const ew_host *host, const ew_schema *given, int64_t count,
                          const ew_schema **wider, ew_feature **features) {
    const int64_t known = given->feature_count;
    ew_schema *schema = EW_NEW(host, ew_schema, 1);
    ew_feature *all = EW_NEW(host, ew_feature, known + count);
    if (!schema || !all)
        return EW_FAILED;
    for (int64_t j = 0; j < known; j++)
        all[j] = *ew_feature_at(given, j);
    *schema = *given;
    schema->features = all;
    schema->feature_stride = sizeof *all;
    schema->feature_count = known + count;
    schema->image_height = schema->image_width = schema->image_channels = 0;
    *wider = schema;
    *features = all + known;
    return EW_OK;
}

ew_status ew_split_new(const ew_host *host, const ew_schema *schema, int64_t count, int with_truth,
                       ew_split_builder *builder) {
    const int bundle = schema->treatment_kind == EW_TREATMENT_BUNDLE;
    const int64_t width = ew_treatment_width(schema);
    const int64_t asked = bundle ? 2 : schema->treatment_count;
    ew_rows *rows = EW_NEW(host, ew_rows, 1);
    *builder = (ew_split_builder){
        .split = EW_NEW(host, ew_split, 1),
        .rows = rows,
        .covariates = EW_NEW(host, float, count * schema->feature_count),
        .treatments = EW_NEW(host, int32_t, count * width),
        .outcomes = EW_NEW(host, double, count),
        .truth = with_truth ? EW_NEW(host, double, (count * asked)) : NULL,
        .what_if = with_truth && bundle ? EW_NEW(host, int32_t, count * width) : NULL,
    };
    if (!rows || !builder->split || !builder->covariates || !builder->treatments ||
        !builder->outcomes || (with_truth && (!builder->truth || (bundle && !builder->what_if))))
        return EW_FAILED;
    *rows = (ew_rows){.size = sizeof *rows,
                      .schema = schema,
                      .count = count,
                      .covariates = builder->covariates,
                      .treatments = builder->treatments,
                      .outcomes = builder->outcomes};
    *builder->split = (ew_split){.size = sizeof(ew_split),
                                 .rows = rows,
                                 .truth = builder->truth,
                                 .what_if = builder->what_if};
    return EW_OK;
}

ew_data *ew_data_new(const ew_host *host, const ew_split *train, const ew_split *test) {
    ew_data *data = EW_NEW(host, ew_data, 1);
    if (data)
        *data = (ew_data){.size = sizeof *data, .train = train, .test = test};
    return data;
}

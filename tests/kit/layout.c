/* The ABI's layout on 64-bit machines. Sources that initialise a struct in order rely on it.
 * Add lines for a new member or constant, and change none. */
#include <elsewise/dataset.h>
#include <elsewise/policy.h>
#include <elsewise/sampler.h>

#define KEPT(fact) _Static_assert(fact, "plugins that are already written rely on this")
#define AT(type, member, offset) KEPT(offsetof(type, member) == (offset))

/* A struct may grow only with a new ABI version. */
#define SIZE(type, bytes)                                                                          \
    KEPT(sizeof(type) == (bytes) || (EW_ABI_VERSION > 1 && sizeof(type) > (bytes)))

SIZE(ew_host, 64);
AT(ew_host, abi_version, 4);
AT(ew_host, allocate, 8);
AT(ew_host, release, 16);
AT(ew_host, log, 24);
AT(ew_host, progress, 32);
AT(ew_host, record, 40);
AT(ew_host, parallel, 48);
AT(ew_host, extension, 56);

KEPT(sizeof(ew_texts) == 16);
AT(ew_texts, count, 0);
AT(ew_texts, items, 8);

KEPT(sizeof(ew_components) == 16);
AT(ew_components, count, 0);
AT(ew_components, items, 8);

SIZE(ew_option, 72);
AT(ew_option, name, 0);
AT(ew_option, type, 8);
AT(ew_option, offset, 12);
AT(ew_option, fallback, 16);
AT(ew_option, presets, 24);
AT(ew_option, low, 32);
AT(ew_option, high, 40);
AT(ew_option, choices, 48);
AT(ew_option, help, 56);
AT(ew_option, required, 64);

SIZE(ew_plugin, 64);
AT(ew_plugin, abi_version, 4);
AT(ew_plugin, kind, 8);
AT(ew_plugin, settings_size, 12);
AT(ew_plugin, name, 16);
AT(ew_plugin, summary, 24);
AT(ew_plugin, vtable, 32);
AT(ew_plugin, options, 40);
AT(ew_plugin, option_count, 48);
AT(ew_plugin, option_stride, 52);
AT(ew_plugin, extension, 56);

SIZE(ew_feature, 40);
AT(ew_feature, column, 0);
AT(ew_feature, level, 8);
AT(ew_feature, origin, 16);
AT(ew_feature, fill, 24);
AT(ew_feature, kind, 32);

SIZE(ew_schema, 112);
AT(ew_schema, feature_stride, 4);
AT(ew_schema, feature_count, 8);
AT(ew_schema, features, 16);
AT(ew_schema, image_height, 24);
AT(ew_schema, image_width, 32);
AT(ew_schema, image_channels, 40);
AT(ew_schema, treatment_kind, 48);
AT(ew_schema, outcome_kind, 52);
AT(ew_schema, treatment_count, 56);
AT(ew_schema, treatment_names, 64);
AT(ew_schema, treatment_column, 72);
AT(ew_schema, outcome_column, 80);
AT(ew_schema, outcome_positive, 88);
AT(ew_schema, outcome_negative, 96);
AT(ew_schema, lower_is_better, 104);

SIZE(ew_rows, 48);
AT(ew_rows, schema, 8);
AT(ew_rows, count, 16);
AT(ew_rows, covariates, 24);
AT(ew_rows, treatments, 32);
AT(ew_rows, outcomes, 40);

SIZE(ew_archive, 32);
AT(ew_archive, write, 8);
AT(ew_archive, count, 16);
AT(ew_archive, read, 24);

SIZE(ew_query, 48);
AT(ew_query, rows, 8);
AT(ew_query, asked, 16);
AT(ew_query, treatments, 24);
AT(ew_query, draws, 32);
AT(ew_query, seed, 40);

SIZE(ew_draws, 24);
AT(ew_draws, mean, 8);
AT(ew_draws, noise, 16);

SIZE(ew_model, 56);
AT(ew_model, abilities, 4);
AT(ew_model, fit, 8);
AT(ew_model, predict, 16);
AT(ew_model, save, 24);
AT(ew_model, load, 32);
AT(ew_model, validate, 40);
AT(ew_model, destroy, 48);

SIZE(ew_model_representation, 24);
AT(ew_model_representation, width, 8);
AT(ew_model_representation, represent, 16);

SIZE(ew_host_models, 72);
AT(ew_host_models, name, 8);
AT(ew_host_models, abilities, 16);
AT(ew_host_models, validate, 24);
AT(ew_host_models, fit, 32);
AT(ew_host_models, predict, 40);
AT(ew_host_models, save, 48);
AT(ew_host_models, load, 56);
AT(ew_host_models, discard, 64);

SIZE(ew_replicate, 32);
AT(ew_replicate, number, 8);
AT(ew_replicate, seed, 16);
AT(ew_replicate, study_seed, 24);

SIZE(ew_hidden, 32);
AT(ew_hidden, name, 8);
AT(ew_hidden, width, 16);
AT(ew_hidden, values, 24);

SIZE(ew_split, 64);
AT(ew_split, rows, 8);
AT(ew_split, row_numbers, 16);
AT(ew_split, groups, 24);
AT(ew_split, truth, 32);
AT(ew_split, what_if, 40);
AT(ew_split, hidden_count, 48);
AT(ew_split, hidden, 56);

SIZE(ew_data, 48);
AT(ew_data, train, 8);
AT(ew_data, test, 16);
AT(ew_data, group_count, 24);
AT(ew_data, group_names, 32);
AT(ew_data, state, 40);

SIZE(ew_dataset, 16);
AT(ew_dataset, load, 8);

SIZE(ew_dataset_oracle, 16);
AT(ew_dataset_oracle, predict, 8);

SIZE(ew_sampler, 48);
AT(ew_sampler, draw_count, 8);
AT(ew_sampler, fit, 16);
AT(ew_sampler, predict, 24);
AT(ew_sampler, save, 32);
AT(ew_sampler, load, 40);

SIZE(ew_evidence, 48);
AT(ew_evidence, rows, 8);
AT(ew_evidence, query, 16);
AT(ew_evidence, draws, 24);
AT(ew_evidence, propensity, 32);
AT(ew_evidence, seed, 40);

SIZE(ew_policy, 48);
AT(ew_policy, needs, 4);
AT(ew_policy, reason, 8);
AT(ew_policy, score, 16);
AT(ew_policy, fit, 24);
AT(ew_policy, save, 32);
AT(ew_policy, load, 40);

KEPT(EW_OK == 0 && EW_FAILED == 1 && EW_BAD_INPUT == 2 && EW_CANCELLED == 3);
KEPT(EW_LOG_NOTE == 0 && EW_LOG_WARNING == 1 && EW_LOG_ERROR == 2);
KEPT(EW_KIND_DATASET == 1 && EW_KIND_MODEL == 2 && EW_KIND_SAMPLER == 3 && EW_KIND_POLICY == 4);
KEPT(EW_OPTION_SWITCH == 1 && EW_OPTION_INTEGER == 2 && EW_OPTION_REAL == 3 &&
     EW_OPTION_CHOICE == 4 && EW_OPTION_TEXT == 5 && EW_OPTION_PATH == 6 && EW_OPTION_TEXTS == 7 &&
     EW_OPTION_COMMAND == 8 && EW_OPTION_MODELS == 9);
KEPT(EW_FEATURE_NUMBER == 0 && EW_FEATURE_FLAG == 1 && EW_FEATURE_LEVEL == 2 &&
     EW_FEATURE_MISSING == 3);
KEPT(EW_TREATMENT_ARMS == 0 && EW_TREATMENT_BUNDLE == 1);
KEPT(EW_OUTCOME_CONTINUOUS == 0 && EW_OUTCOME_BINARY == 1);
KEPT(EW_U8 == 1 && EW_I32 == 2 && EW_I64 == 3 && EW_F32 == 4 && EW_F64 == 5);
KEPT(EW_MODEL_TWO_ARMS == 1 && EW_MODEL_MANY_ARMS == 2 && EW_MODEL_BUNDLES == 4 &&
     EW_MODEL_NO_TREATMENT == 8 && EW_MODEL_CONTINUOUS_OUTCOME == 16 &&
     EW_MODEL_BINARY_OUTCOME == 32 && EW_MODEL_DRAWS == 64 && EW_MODEL_FACTUAL == 128 &&
     EW_MODEL_NEEDS_FACTUAL == 256);
KEPT(EW_POLICY_NEEDS_DRAWS == 1 && EW_POLICY_NEEDS_PROPENSITY == 2);

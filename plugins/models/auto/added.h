/* Propensities as further features, where they follow more than a line. */
#ifndef AUTO_ADDED_H
#define AUTO_ADDED_H

#include <elsewise/sdk/fits.h>

typedef struct {
    const ew_propensity *fit; /* NULL if the rows get no more features */
    const ew_schema *schema;  /* of the rows that the members see */
} added_features;

/* `model` may be NULL. */
ew_status fit_features(const ew_host *host, const ew_component *model, const ew_rows *rows,
                       uint64_t seed, added_features *added);

/* Unless there is no `fit`, the wide rows have covariates of their own. */
ew_status add_features(const ew_host *host, const added_features *added, const ew_rows *rows,
                       ew_rows *wide);

ew_status save_features(const ew_host *host, const added_features *added,
                        const ew_archive *archive);
ew_status load_features(const ew_host *host, const ew_component *model, const ew_schema *schema,
                        const ew_archive *archive, added_features *added);

#endif

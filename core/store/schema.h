/* A schema as JSON, for model files. */
#ifndef CORE_STORE_SCHEMA_H
#define CORE_STORE_SCHEMA_H

#include <elsewise/data.h>
#include <elsewise/host.h>
#include <jansson.h>

json_t *schema_to_json(const ew_schema *schema);

/* The schema refers to the JSON's strings. */
ew_status schema_from_json(const ew_host *host, json_t *json, const ew_schema **result);

/* "age", "region=north" or "income missing" */
const char *feature_name(const ew_host *host, const ew_feature *feature);

#endif

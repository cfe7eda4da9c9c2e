/* A schema as JSON. */
#ifndef CORE_STORE_SCHEMA_H
#define CORE_STORE_SCHEMA_H

#include "store/fields.h"

#include <elsewise/data.h>

/* Each is about a whole ew_schema, whose features must have this host's size. */
extern const json_field schema_fields[], treatment_fields[], outcome_fields[];

/* Makes a schema that was read by `schema_fields` fit for plugins, or refuses it. */
ew_status schema_complete(const ew_host *host, ew_schema *schema);

#endif

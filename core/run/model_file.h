/* A predictor as model.safetensors. docs/formats.md describes the layout. */
#ifndef CORE_RUN_MODEL_FILE_H
#define CORE_RUN_MODEL_FILE_H

#include "run/predictor.h"

ew_status predictor_save(const ew_host *host, const predictor *fitted, const tensor_file **result);
ew_status predictor_load(const ew_host *host, const tensor_file *file, predictor *fitted);

/* From a run's folder, where it may not have been kept. */
ew_status predictor_read(const ew_host *host, const char *path, predictor *fitted);

#endif

core_sources = files(
  'advice/covariates.c', 'advice/search.c', 'advice/stand_ins.c', 'advice/unseen.c', 'run/best.c',
  'advice/advice.c', 'advice/budget.c', 'advice/reference.c', 'advice/request.c', 'advice/summary.c', 'advice/tables.c', 'base/archive.c',
  'base/files.c', 'base/journal.c', 'base/json.c', 'base/list.c', 'base/scope.c', 'base/threads.c',
  'host/abi.c', 'host/blas.c', 'host/data.c', 'host/fits.c', 'host/loader.c', 'host/runtime.c',
  'host/registry.c',
  'pipeline/component.c', 'pipeline/designs.c', 'pipeline/pipeline.c', 'pipeline/quote.c',
  'pipeline/settings.c', 'pipeline/sweep.c', 'pipeline/tree.c', 'pipeline/values.c',
  'pipeline/yaml.c', 'run/costs.c', 'run/crossfit.c', 'run/estimators.c', 'run/evaluate.c', 'run/explain.c', 'run/job.c', 'run/ruling.c', 'store/rule.c',
  'run/model_file.c', 'run/nuisance.c', 'run/output.c', 'run/predictions.c', 'run/predictor.c',
  'run/questions.c', 'run/run.c', 'run/screening.c', 'run/shared_screening.c', 'store/answer.c',
  'store/fields.c', 'store/folder.c', 'store/parts.c', 'store/record.c', 'store/release1.c',
  'pipeline/speech.c', 'run/proposals.c',
  'store/schema.c', 'store/tensors.c',
  'advice/dose_range.c', 'advice/dosing.c', 'run/model_rows.c',
)

version_argument = '-DELSEWISE_VERSION="@0@"'.format(meson.project_version())
core_libraries = [table, yaml, jansson, xxhash, threads, dependency('dl')]
core_library = static_library('core', core_sources,
  c_args: version_argument,
  dependencies: core_libraries,
  pic: true,
)
core = declare_dependency(
  link_with: core_library,
  compile_args: version_argument,
  include_directories: include_directories('.'),
  dependencies: core_libraries,
)

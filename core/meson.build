core_sources = files(
  'analysis/aipw.c', 'analysis/crossfit.c', 'analysis/drivers.c', 'analysis/figures.c',
  'analysis/held_out.c', 'analysis/overlap.c', 'analysis/plots.c', 'analysis/ranking.c',
  'analysis/subgroups.c', 'base/crew.c', 'base/digest.c', 'base/files.c', 'base/json.c',
  'base/parallel.c', 'base/scope.c', 'host/fits.c', 'host/loader.c', 'pipeline/component.c',
  'pipeline/options.c', 'pipeline/override.c', 'pipeline/pipeline.c', 'pipeline/sweep.c',
  'pipeline/tree.c', 'pipeline/yaml.c', 'run/blocks.c', 'run/data.c', 'run/evaluate.c',
  'run/metrics.c', 'run/model_file.c', 'run/predictions.c', 'run/predictor.c', 'run/probes.c',
  'run/record.c', 'run/run.c', 'run/shared.c', 'run/validate.c', 'store/schema.c',
  'store/tensors.c',
)

plugins_from_program = plugin_folder
foreach level : get_option('bindir').split('/')
  plugins_from_program = '..' / plugins_from_program
endforeach

core_arguments = [
  '-DELSEWISE_VERSION="@0@"'.format(meson.project_version()),
  '-DPLUGINS_FROM_PROGRAM="@0@"'.format(plugins_from_program),
]
core_libraries = [sdk, yaml, jansson, xxhash, threads, dependency('dl')]
core = declare_dependency(
  link_with: static_library('core', core_sources, study_sources, report_sources, cli_sources,
 include_directories: include_directories('..'), c_args: core_arguments,
                            dependencies: core_libraries),
  compile_args: core_arguments,
  include_directories: include_directories('.', '..'),
  dependencies: core_libraries,
)

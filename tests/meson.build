criterion = dependency('criterion', required: get_option('tests'))
if not criterion.found()
  subdir_done()
endif

# One program for each name, as build/tests/test-NAME.
test_sources = {
  'analysis': files(
    'analysis/aipw.c', 'analysis/held_out.c', 'analysis/report.c', 'analysis/study.c',
  ),
  'core': files(
    'core/fixtures.c', 'core/pipeline.c', 'core/predict.c', 'core/scoring.c', 'core/study.c',
    'core/threads.c',
  ),
  'fohl': files(
    'fohl/models.c', 'fohl/operators.c', 'fohl/worlds.c',
  ),
  'gp': files(
    'gp/test_auto.c', 'gp/test_gp.c', 'gp/test_gradient.c', 'gp/world.c',
    '../plugins/models/auto/stacking.c',
  ) + gp_sources,
  'nn': files(
    'nn/gradients.c', 'nn/kernels.c', 'nn/mlp.c', 'nn/operators.c', 'nn/plain.c', 'nn/training.c',
  ),
  'readers': files(
    'readers/arrays.c', 'readers/csv.c', 'readers/dialects.c', 'readers/init.c',
    'readers/new_rows.c', 'readers/numbers.c', 'readers/published.c', 'readers/samples.c',
  ),
  'trees': files(
    'trees/bridges.c', 'trees/kernels.c', 'trees/models.c', 'trees/posterior.c', 'trees/world.c',
  ),
  'uncertainty': files(
    'uncertainty/models.c', 'uncertainty/parts.c', 'uncertainty/policies.c',
  ),
}
subdir('kit')
subdir('v1')

foreach name : ['faulty', 'no_plugin']
  plugins += shared_module(name, 'core/plugins' / name + '.c', name_prefix: '', dependencies: sdk)
endforeach

support_arguments = ['-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
                     '-DBUILD_ROOT="@0@"'.format(meson.project_build_root())]
support = declare_dependency(
  link_with: static_library('support', 'support/plugins.c', 'support/program.c',
                            c_args: support_arguments, dependencies: [criterion, core]),
  include_directories: include_directories('.', 'support'),
  dependencies: [criterion, core],
)

foreach name, sources : test_sources
  # Criterion finds its tests in a section that nothing refers to, so the linker must keep it.
  program = executable('test-' + name, sources, dependencies: support,
                       link_args: '-Wl,--no-gc-sections')
  test(name, program, depends: [elsewise, plugins], timeout: 600)
endforeach

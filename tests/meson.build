criterion = dependency('criterion', required: get_option('tests'))
if not criterion.found()
  subdir_done()
endif

# One program for each name, as build/tests/test-NAME.
test_sources = {}
test_sources += {'nn': files('nn/kernels.c', 'nn/plain.c')}

foreach name, sources : test_sources
  # Criterion finds its tests in a section that nothing refers to, so the linker must keep it.
  program = executable('test-' + name, sources, dependencies: [criterion, sdk],
                       link_args: '-Wl,--no-gc-sections')
  test(name, program, timeout: 600)
endforeach

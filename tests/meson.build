criterion = dependency('criterion', required: get_option('tests'))
if not criterion.found()
  subdir_done()
endif

# One program for each name, as build/tests/test-NAME.
test_sources = {}
test_sources += {'nn': files('nn/kernels.c', 'nn/plain.c')}

foreach name, sources : test_sources
  test(name, executable('test-' + name, sources, dependencies: [criterion, sdk]), timeout: 600)
endforeach

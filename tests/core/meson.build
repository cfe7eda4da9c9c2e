test_sources += {'core': files(
  'fixtures.c', 'pipeline.c', 'predict.c', 'scoring.c', 'study.c', 'threads.c',
)}
foreach name : ['faulty', 'no_plugin']
  plugins += shared_module(name, 'plugins' / name + '.c', name_prefix: '', dependencies: sdk)
endforeach

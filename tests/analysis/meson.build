test_sources += {'analysis': files(
  'accuracy.c', 'aipw.c', 'conformance.c', 'estimators.c', 'held_out.c', 'report.c', 'study.c',
)}
plugins += shared_module('faulty', 'plugins/faulty.c', name_prefix: '', dependencies: sdk)

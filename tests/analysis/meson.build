test_sources += {'analysis': files(
  'accuracy.c', 'adjustment.c', 'aipw.c', 'conformance.c', 'estimators.c', 'held_out.c', 'report.c', 'study.c',
  'design.c', 'helpers.c', 'inference.c', 'targets.c',
  '../../plugins/estimators/inference.c', '../../plugins/estimators/aipw/equality.c',
)}
plugins += shared_module('faulty', 'plugins/faulty.c', name_prefix: '', dependencies: sdk)

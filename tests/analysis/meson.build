test_sources += {'analysis': files(
  'accuracy.c', 'adjustment.c', 'aipw.c', 'conformance.c', 'crossed.c', 'estimators.c', 'held_out.c', 'report.c', 'study.c',
  'design.c', 'helpers.c', 'inference.c', 'targets.c',
  '../../plugins/estimators/aipw/equality.c',
)}
foreach name : ['crossed', 'faulty']
  plugins += shared_module(name, 'plugins' / name + '.c', name_prefix: '', dependencies: sdk)
endforeach

# For the packages' tests.
plugins += shared_module('gains', '../../examples/design/design.c', name_prefix: '',
                         dependencies: sdk)

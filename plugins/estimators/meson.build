# What estimators share lies beside them. The linker keeps only the part that each one calls.
estimator_parts = files('groups.c', 'inference.c', 'overlap.c', 'scores.c', 'selections.c', 'spread.c', 'wording.c')
foreach name : ['accuracy', 'drivers', 'positivity', 'probe', 'ranking', 'subgroups']
  plugin_sources += {name: [files(name + '.c'), estimator_parts]}
endforeach
plugin_sources += {'rule': [estimator_parts, files(
  'rule/bins.c', 'rule/learn.c', 'rule/rule.c', 'rule/search.c', 'rule/show.c',
)]}

subdir('aipw')

plugin_sources += {'aipw': [estimator_parts, files(
  'aipw.c', 'by.c', 'equality.c', 'evidence.c', 'leftovers.c', 'means.c', 'population.c',
  'reach.c', 'targets.c', 'within.c', '../restated.c',
)]}

test_sources += {'uncertainty': files(
  'clusters.c', 'decisions.c', 'learners.c', 'losses.c', 'models.c', 'parts.c', 'policies.c',
  '../../plugins/samplers/resample.c',
)}

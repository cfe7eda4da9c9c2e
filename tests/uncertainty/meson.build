test_sources += {'uncertainty': files(
  'clusters.c', 'decisions.c', 'models.c', 'parts.c', 'policies.c',
  '../../plugins/samplers/resample.c',
)}

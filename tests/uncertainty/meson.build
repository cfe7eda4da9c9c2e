test_sources += {'uncertainty': files(
  'clusters.c', 'models.c', 'parts.c', 'policies.c', '../../plugins/samplers/resample.c',
)}

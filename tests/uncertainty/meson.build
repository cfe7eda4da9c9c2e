test_sources += {'uncertainty': files(
  'models.c', 'parts.c', 'policies.c',
)}

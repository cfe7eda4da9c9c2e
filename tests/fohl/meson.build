test_sources += {'fohl': files(
  'models.c', 'operators.c', 'worlds.c',
)}

test_sources += {'fohl': files(
  'models.c', 'operators.c', 'wary.c', 'worlds.c',
)}

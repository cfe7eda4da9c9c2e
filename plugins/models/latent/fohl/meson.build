plugin_sources += {'fohl': files(
  'choices.c', 'decoders.c', 'fit.c', 'fohl.c', 'inference.c',
)}

plugin_sources += {'fohl': files(
  'choices.c', 'decoders.c', 'fit.c', 'fohl.c', 'inference.c', 'paper.c',
  'mixture/density.c', 'mixture/fit.c', 'mixture/means.c', 'mixture/outcome.c',
  'mixture/posterior.c', 'mixture/predict.c', 'mixture/scoring.c', 'mixture/terms.c',
)}

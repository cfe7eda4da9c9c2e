test_sources += {'fohl': files(
  'judges.c', 'means.c', 'mixture.c', 'models.c', 'operators.c', 'wary.c', 'worlds.c',
  '../../plugins/models/latent/fohl/mixture/outcome.c',
  '../../plugins/models/latent/fohl/mixture/density.c',
  '../../plugins/models/latent/fohl/mixture/posterior.c',
  '../../plugins/models/latent/fohl/mixture/terms.c',
  '../../plugins/estimators/pattern.c',
)}

plugin_sources += {'bcevae': files(
  'bcevae.c', 'covariates.c',
)}

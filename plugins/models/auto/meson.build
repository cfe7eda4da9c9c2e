plugin_sources += {'auto': files(
  'auto.c', 'calibration.c', 'heterogeneity.c', 'pool.c', 'stacking.c', 'validation.c',
)}

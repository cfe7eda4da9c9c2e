plugin_sources += {'auto': files(
  'added.c', 'archive.c', 'arm_means.c', 'auto.c', 'calibration.c', 'clustering.c',
  'effects.c', 'learners.c', 'members.c', 'noise.c',
  'pool.c', 'propensity.c', 'stacking.c', 'validation.c',
)}

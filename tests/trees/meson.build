test_sources += {'trees': files(
  'bridges.c', 'kernels.c', 'models.c', 'posterior.c', 'world.c',
)}

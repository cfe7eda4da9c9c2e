test_sources += {'trees': files(
  'bridges.c', 'kernels.c', 'models.c', 'posterior.c', 'world.c',
  '../../plugins/models/trees/bart/small_tree.c',
)}

plugin_sources += {'bart': files(
  'bart.c', 'forest.c', 'noise.c', 'sampler.c', 'tree.c',
)}

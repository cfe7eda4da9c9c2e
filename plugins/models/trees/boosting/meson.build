plugin_sources += {'boosting': files(
  'boosting.c', 'grow.c', 'mixes.c', 'pairs.c', 'pursuit.c', 'start.c', 'terms.c', 'tree.c',
)}

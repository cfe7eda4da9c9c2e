plugin_sources += {'boosting': files(
  'boosting.c', 'grow.c', 'pairs.c', 'start.c', 'terms.c', 'tree.c',
)}

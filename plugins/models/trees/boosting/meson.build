plugin_sources += {'boosting': files(
  'boosting.c', 'grow.c', 'start.c', 'terms.c', 'tree.c',
)}

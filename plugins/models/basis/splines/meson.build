plugin_sources += {'splines': files(
  'archive.c', 'chain.c', 'inputs.c', 'likelihood.c', 'predict.c', 'prior.c', 'regression.c',
  'splines.c', 'terms.c', '../link.c',
)}

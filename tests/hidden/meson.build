test_sources += {'hidden': files(
  'dose.c', 'instrumental.c', 'placebo.c', 'sensitivity.c', 'study.c',
)}

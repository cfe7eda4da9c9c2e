test_sources += {'analysis': files(
  'aipw.c', 'held_out.c', 'report.c', 'study.c',
)}

test_sources += {'experiment': files(
  'answers.c', 'inputs.c', 'published.c', 'trial.c', '../cases/study.c',
)}

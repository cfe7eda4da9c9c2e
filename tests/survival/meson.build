test_sources += {'survival': files(
  '../cases/study.c', '../cases/trial.c', 'answers.c', 'cohorts.c', 'decisions.c', 'input.c',
)}

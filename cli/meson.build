cli_sources = files(
  'arguments.c', 'check.c', 'check/allocations.c', 'check/answer.c', 'check/checks.c',
  'check/description.c',
  'check/estimation.c', 'check/estimators.c', 'check/independence.c', 'check/inspection.c',
  'check/instance.c',
  'check/outputs.c', 'check/questions.c', 'check/receiver.c', 'check/sample.c', 'check/saving.c',
  'check/sheet.c', 'check/stand_in.c', 'check/suite.c', 'check/symbols.c', 'check/trial.c', 'export.c',
  'export_results.c', 'init.c', 'init/flags.c', 'init/print.c', 'plugins.c',
  'predict.c', 'run.c', 'submit.c',
)

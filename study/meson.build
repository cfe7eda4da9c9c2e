# These read and write results. They are in the library too, so they never print, fork or exit.
results_sources = files(
  'choose.c', 'compare.c', 'csv.c', 'estimator_tables.c', 'folder.c', 'gather.c', 'headlines.c',
  'records.c', 'tables.c', 'titles.c',
)
study_sources = files(
  'fingerprint.c', 'override.c', 'pace.c', 'perform.c', 'plan.c', 'program.c', 'progress.c',
  'reuse.c', 'study.c', 'workers.c',
)

study_sources = files(
  'compare.c', 'csv.c', 'estimator_tables.c', 'fingerprint.c', 'folder.c', 'gather.c',
  'headlines.c', 'override.c', 'pace.c', 'perform.c', 'plan.c', 'program.c', 'progress.c',
  'records.c', 'reuse.c', 'study.c', 'tables.c', 'titles.c', 'workers.c',
)

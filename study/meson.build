study_sources = files(
  'compare.c', 'csv.c', 'folder.c', 'gather.c', 'headlines.c', 'plan.c', 'progress.c', 'study.c',
  'tables.c', 'workers.c',
)

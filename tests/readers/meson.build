test_sources += {'readers': files(
  'amounts.c', 'arrays.c', 'csv.c', 'dialects.c', 'init.c', 'new_rows.c', 'numbers.c', 'published.c',
  'roles.c', 'samples.c', 'statistics_files.c',
)}

test_sources += {'readers': files(
  'amounts.c', 'arrays.c', 'csv.c', 'dialects.c', 'init.c', 'new_rows.c', 'numbers.c', 'published.c',
  'encodings.c', 'labels.c', 'roles.c', 'samples.c', 'sheets.c', 'statistics_files.c',
)}

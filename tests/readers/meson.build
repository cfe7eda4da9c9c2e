test_sources += {'readers': files(
  'arrays.c', 'csv.c', 'dialects.c', 'init.c', 'new_rows.c', 'numbers.c', 'published.c',
  'roles.c', 'samples.c',
)}

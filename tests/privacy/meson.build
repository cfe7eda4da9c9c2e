test_sources += {'privacy': files('cells.c', 'marks.c', 'microaggregation.c', 'values.c')}

test_sources += {'privacy': files('marks.c', 'microaggregation.c', 'values.c')}

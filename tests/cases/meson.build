test_sources += {'cases': files('clean.c', 'design.c', 'leaks.c', 'spellings.c', 'strays.c', 'study.c')}

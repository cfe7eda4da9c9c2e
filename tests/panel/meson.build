test_sources += {'panel': files('did.c', 'input.c', 'study.c', 'synthetic_control.c')}

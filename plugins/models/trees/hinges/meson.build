plugin_sources += {'hinges': files('scan.c', 'search.c', 'hinges.c')}

plugin_sources += {'hinges': files('scan.c', 'search.c', 'squares.c', 'hinges.c')}

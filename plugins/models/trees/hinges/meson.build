plugin_sources += {'hinges': files('chosen.c', 'scan.c', 'search.c', 'squares.c', 'hinges.c')}

plugin_sources += {'splines': files('scan.c', 'search.c', 'splines.c')}

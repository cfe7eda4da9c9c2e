plugin_sources += {'customers': files('customers.c', 'oracle.c', 'world.c')}

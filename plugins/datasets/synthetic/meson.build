plugin_sources += {'synthetic': files(
  'oracle.c', 'synthetic.c', 'world.c',
)}

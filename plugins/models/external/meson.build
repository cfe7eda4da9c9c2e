# Models that another program fits.
external_library = static_library('external',
  'bridge.c', 'child.c',
  dependencies: sdk,
  pic: true,
)
foreach name : ['dbarts', 'process']
  plugin_libraries += {name: external_library}
endforeach

plugin_sources += {'process': files('imports.c', 'process.c')}
subdir('dbarts')

datasets_library = static_library('datasets',
  'arrays/idx.c', 'arrays/npy.c', 'arrays/npz.c', 'folder.c', 'population.c',
  dependencies: table,
  pic: true,
)
foreach name : ['acic2016', 'cemnist', 'customers', 'ihdp', 'recsim', 'synthetic']
  plugin_libraries += {name: datasets_library}
endforeach

foreach name : ['acic2016', 'cemnist', 'csv', 'ihdp', 'overlap', 'recsim']
  plugin_sources += {name: files(name + '.c')}
endforeach
subdir('customers')
subdir('synthetic')

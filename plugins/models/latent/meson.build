# Models of hidden confounders.
latent_library = static_library('latent',
  'belief.c', 'method.c', 'operators.c', 'prediction.c', 'shrinkage.c',
  dependencies: sdk,
  pic: true,
)
foreach name : ['cevae', 'deconfounder', 'dscm', 'fohl', 'vcp']
  plugin_libraries += {name: latent_library}
endforeach

foreach name : ['cevae', 'deconfounder', 'dscm', 'vcp']
  plugin_sources += {name: files(name + '.c')}
endforeach
subdir('fohl')

# Sums of trees.
trees_library = static_library('trees',
  'bins.c', 'histogram.c', 'kernels.c',
  dependencies: sdk,
  pic: true,
)
foreach name : ['bart', 'boosting', 'hinges']
  plugin_libraries += {name: trees_library}
endforeach

subdir('bart')
subdir('boosting')
subdir('hinges')

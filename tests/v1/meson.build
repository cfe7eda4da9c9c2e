# include/ and templates/ are copies of the public headers and the examples at ABI version 1, and are
# never edited. Plugins built from them stand for those that other people have already built.
frozen_headers = include_directories('include')
foreach name : ['dataset', 'model', 'network', 'policy', 'sampler']
  plugins += shared_module(name, 'templates' / name + '.c',
    name_prefix: '',
    include_directories: frozen_headers,
    link_with: public_sdk,
    dependencies: [maths, openblas],
  )
endforeach

# The layout that the current headers must keep is really that of the copy.
plugins += static_library('layout', '../kit/layout.c', include_directories: frozen_headers)
test_sources += {'v1': files('samples.c')}

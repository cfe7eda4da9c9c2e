# include/ is a copy of the public headers at ABI version 1, and is never edited. Plugins built
# against it stand for those that strangers have already built.
frozen_headers = include_directories('include')
foreach name : ['dataset', 'model', 'network', 'policy', 'sampler']
  plugins += shared_module(name, meson.project_source_root() / 'examples' / name / name + '.c',
    name_prefix: '',
    include_directories: frozen_headers,
    link_with: public_sdk,
    dependencies: [maths, openblas],
  )
endforeach

# The layout that the current headers must keep is really that of the copy.
plugins += static_library('layout', '../kit/layout.c', include_directories: frozen_headers)
test_sources += {'v1': files('samples.c')}

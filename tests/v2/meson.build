# Sources as they were written for release 1.1, built against the headers of the day. Two of the
# examples are still what they were then. Before one of them changes, copy it to programs/.
foreach name, folder : {'bounds': 'programs', 'estimator': '../../examples/estimator',
                        'network': '../../examples/network', 'trial': 'programs'}
  plugins += shared_module(name, folder / name + '.c',
    name_prefix: '',
    c_args: '-Wno-missing-field-initializers',  # structs have grown since
    include_directories: public_headers,
    link_with: sdk_library,
    dependencies: [maths, openblas],
  )
endforeach
plugins += executable('caller', 'programs/caller.c', include_directories: public_headers,
                      link_with: libelsewise, dependencies: maths)
test_sources += {'v2': files('layout.c', 'samples.c')}

# Sources as they were written for release 1.0, built against the headers of the day. Three of the
# examples are still what they were then. Before one of them changes, copy it to programs/.
foreach name, folder : {'dataset': '../../examples/dataset', 'model': '../../examples/model',
                        'network': 'programs', 'policy': '../../examples/policy',
                        'sampler': 'programs'}
  plugins += shared_module(name, folder / name + '.c',
    name_prefix: '',
    include_directories: public_headers,
    link_with: sdk_library,
    dependencies: [maths, openblas],
  )
endforeach
test_sources += {'v1': files('samples.c')}

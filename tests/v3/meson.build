# These examples are still what they were when this was frozen. Before one changes, copy it to programs/.
foreach name : ['check', 'design']
  plugins += shared_module(name, '../../examples' / name / name + '.c',
    name_prefix: '',
    c_args: '-Wno-missing-field-initializers',  # structs may grow
    include_directories: public_headers,
    link_with: sdk_library,
    dependencies: [maths, openblas],
  )
endforeach
test_sources += {'v3': files('samples.c')}

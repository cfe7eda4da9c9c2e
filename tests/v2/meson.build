# The samples of ABI version 2 and of release 1.1; see docs/formats.md. What is built from the frozen
# headers stands for what other people have already built.
headers_of_2 = include_directories('include')
foreach name, folder : {'bounds': 'programs', 'estimator': 'templates', 'network': 'templates',
                        'trial': 'programs'}
  plugins += shared_module(name, folder / name + '.c',
    name_prefix: '',
    include_directories: headers_of_2,
    link_with: public_sdk,
    dependencies: [maths, openblas],
  )
endforeach
plugins += executable('caller', 'programs/caller.c', include_directories: headers_of_2,
                      link_with: libelsewise, dependencies: maths)

# Their sources must also build against the headers of the day.
plugins += static_library('rebuilt', 'programs/bounds.c', 'programs/caller.c', 'programs/trial.c',
                          'templates/estimator.c', 'templates/network.c',
                          include_directories: public_headers)
plugins += static_library('layout', '../kit/layout.c', 'layout.c', include_directories: headers_of_2)
test_sources += {'v2': files('layout.c', 'samples.c')}

# Headers under include/elsewise/sdk are public. Those in this folder serve the shipped plugins and
# the core, and may change.
sdk_sources = []

sdk_sources += files('basics/builder.c', 'basics/random.c', 'basics/rows.c', 'basics/scaling.c',
                     'basics/text.c')

sdk_sources += files('withholding/contrast.c')
sdk_sources += files('worlds/population.c')

sdk_sources += files('trees/bins.c', 'trees/kernels.c')
sdk_headers = [public_headers, include_directories('.')]
sdk_libraries = [maths, openblas, lapacke, zlib, libzip]
sdk_library = static_library('elsewise', sdk_sources,
  include_directories: sdk_headers,
  dependencies: sdk_libraries,
  pic: true,
  install: true,
)
sdk = declare_dependency(
  link_with: sdk_library,
  include_directories: sdk_headers,
  dependencies: sdk_libraries,
)

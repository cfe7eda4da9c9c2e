# The code behind include/elsewise/sdk. It is installed, and needs no library but OpenBLAS.
sdk_sources = files(
  'basics/builder.c', 'basics/covariates.c', 'basics/dichotomies.c', 'basics/distributions.c',
  'basics/fits.c', 'basics/inference.c', 'basics/partition.c', 'basics/propensity.c',
  'basics/random.c', 'basics/rows.c',
  'basics/scaling.c', 'basics/statistics.c', 'basics/text.c', 'basics/words.c',
  'crossfit/blend.c', 'crossfit/folds.c', 'crossfit/members.c',
  'decision/bounds.c', 'decision/costs.c',
  'effect/branches.c', 'effect/fit.c', 'effect/hidden.c', 'effect/laplace.c', 'effect/layers.c',
  'effect/likelihood.c', 'effect/posterior.c', 'effect/predict.c',
  'narrow/model.c', 'narrow/narrowing.c', 'narrow/offsets.c', 'narrow/summaries.c',
  'nn/activation.c', 'nn/apply.c', 'nn/bands.c', 'nn/convolution.c', 'nn/distributions.c',
  'nn/draws.c', 'nn/gradient_check.c', 'nn/kernels.c', 'nn/layers.c', 'nn/logistic.c',
  'nn/matrices.c', 'nn/mmd.c', 'nn/network.c', 'nn/pointwise.c', 'nn/prediction.c',
  'nn/processor.c', 'nn/product_portable.c', 'nn/reductions.c', 'nn/shapes.c', 'nn/tape.c',
  'nn/pooling.c', 'nn/pooling_kernels.c', 'nn/row_kernels.c', 'nn/train.c',
  'regression/clusters.c', 'regression/dense.c', 'regression/forecast.c',
  'regression/linear.c', 'regression/regression.c',
)

sdk_headers = [public_headers, include_directories('.')]
sdk_libraries = [maths, openblas, lapacke]

# Only these files may use more than SSE2. nn/processor.c calls those that the processor can run.
x86_kernels = []
if host_machine.cpu_family() == 'x86_64'
  foreach name, set : {
    'avx2': [['-DEW_AVX2'], files('nn/product_narrow.c', 'nn/row_kernels.c')],
    'avx512': [['-DEW_AVX512', '-mavx512f', '-mavx512dq'], []],
  }
    x86_kernels += static_library(name + '-kernels', 'nn/kernels.c', 'nn/product.c',
      'nn/pooling_kernels.c', set[1],
      c_args: set[0] + ['-mavx2', '-mfma', '-ffp-contract=fast'],
      include_directories: sdk_headers,
      pic: true,
    )
  endforeach
endif

sdk_library = static_library('elsewise-sdk', sdk_sources,
  link_whole: x86_kernels,
  c_args: package == 'r' ? ['-fvisibility=default', '-fno-semantic-interposition'] : [],
  include_directories: sdk_headers,
  dependencies: sdk_libraries,
  pic: true,
  install: package != 'r',
  install_dir: package == 'python' ? library_folder / 'sdk' : library_folder,
)
sdk = declare_dependency(
  link_with: sdk_library,
  include_directories: sdk_headers,
  dependencies: sdk_libraries,
)

# CRAN limits a package's size, so in R's the plugins share one copy.
shared_sdk = []
if package == 'r'
  shared_sdk += shared_library('elsewise-shared-sdk', link_whole: sdk_library,
                               dependencies: sdk_libraries)
endif

# What Python's get_sdk() names.
import('fs').copyfile('elsewise-sdk.ld', install: package == 'python',
                      install_dir: library_folder / 'sdk')

test_sources += {'nn': files(
  'gradients.c', 'kernels.c', 'mlp.c', 'operators.c', 'plain.c', 'public_sdk.c', 'training.c',
)}

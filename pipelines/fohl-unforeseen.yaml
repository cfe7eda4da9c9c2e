# FOHL on kinds of customer world that were written after its design was fixed.
version: 1
dataset:
  use: customers
  with: {test_rows: 500}
  sweep:
    world: [33, 34]
    shape: [dormant, curved]
    returns: [rival, tiring]
models:
  fohl: {use: fohl}
  normal_prior: {use: fohl, with: {prior: normal}}
level: 0.9
keep: {models: off, predictions: off}

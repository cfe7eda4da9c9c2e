# FOHL against the Bayes floor on worlds like a customer file, with and without its mixture prior.
version: 1
dataset:
  use: customers
  with: {test_rows: 500}
  sweep:
    world: [21, 22]
    shape: [skewed, segments, heavy]
    returns: [constant, capped, diluted]
models:
  fohl: {use: fohl}
  normal_prior: {use: fohl, with: {prior: normal}}
level: 0.9
keep: {models: off, predictions: off}

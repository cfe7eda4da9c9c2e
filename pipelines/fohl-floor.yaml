# The default FOHL against the Bayes floor, on three draws of the paper's world.
version: 1
replicates: 10
dataset:
  use: synthetic
  with: {sigma_x: 0.3}
  sweep: {world: [1, 2, 3], measured: [0, 3, 5]}
models:
  fohl: {use: fohl}
keep: {models: off, predictions: off}

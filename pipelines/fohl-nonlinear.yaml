# The default FOHL beside the paper's, on an outcome with curves, interactions and noise.
version: 1
replicates: 10
dataset:
  use: synthetic
  with: {outcome: nonlinear, measured: 3}
models:
  fohl_paper: {use: fohl, with: {preset: paper}}
  fohl: {use: fohl}
keep: {models: off, predictions: off}

# The default `fohl`, which saves more than it did in release 1.
version: 1
dataset:
  use: synthetic
  with: {rows: 400, test_rows: 10, confounders: 2, measured: 1, noise_columns: 1, treatments: 6}
models:
  fohl: {use: fohl, with: {epochs: 3, width: 3, depth: 1, latent: 2}}
keep: {predictions: off}

# Zou et al. (2023), Figure 3: error by the number of covariates that are only noise.
version: 1
replicates: 10
dataset:
  use: synthetic
  with: {measured: 3, sigma_x: 0.3}
  sweep: {noise_columns: [0, 5, 10, 20, 30, 40]}
models:
  cevae: {use: cevae, with: &paper {preset: paper}}
  fohl_paper: {use: fohl, with: *paper}
  fohl: {use: fohl}
keep: {models: off, predictions: off}

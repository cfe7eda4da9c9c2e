# Zou et al. (2023), Figure 5: error by the outcome's fixed variance.
version: 1
replicates: 10
dataset:
  use: synthetic
  with: {measured: 3, sigma_x: 0.3}
models:
  cevae: {use: cevae, with: {preset: paper}, sweep: &values {outcome_variance: [0.1, 0.3, 1, 3, 10]}}
  fohl_paper: {use: fohl, with: {preset: paper}, sweep: *values}
keep: {models: off, predictions: off}

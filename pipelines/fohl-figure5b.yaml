# Zou et al. (2023), Figure 5: error by the size of the latent vector. There are five confounders.
version: 1
replicates: 10
dataset:
  use: synthetic
  with: {measured: 2, sigma_x: 0.3}
models:
  cevae: {use: cevae, with: {preset: paper}, sweep: &values {latent: [1, 2, 3, 5, 10, 20]}}
  fohl_paper: {use: fohl, with: {preset: paper}, sweep: *values}
keep: {models: off, predictions: off}

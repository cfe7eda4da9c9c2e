# What each of FOHL's improvements is worth: the default with one at a time switched off, on the
# paper's world and on a nonlinear one.
version: 1
replicates: 10
dataset:
  use: synthetic
  with: {measured: 3}
  sweep: {outcome: [linear, nonlinear]}
models:
  fohl: {use: fohl}
  linear_decoder: {use: fohl, with: {decoder: linear}}
  mixed_decoder: {use: fohl, with: {decoder: mixed}}
  network_decoder: {use: fohl, with: {decoder: network, width: 50}}
  no_count: {use: fohl, with: {count_latent: off, latent: 10}}
  no_shrinkage: {use: fohl, with: {shrinkage: off}}
  no_laplace: {use: fohl, with: {laplace: off}}
  no_laplace_one_sample: {use: fohl, with: {laplace: off, samples: 1}}
  no_conditioning: {use: fohl, with: {conditioning: off}}
  fixed_noise: {use: fohl, with: {outcome_variance: 1}}
  no_decay: {use: fohl, with: {cosine_decay: off}}
  fohl_paper: {use: fohl, with: {preset: paper}}
keep: {models: off, predictions: off}

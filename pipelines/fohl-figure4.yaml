# Zou et al. (2023), Figure 4 and section 6.2: what a probe recovers from each representation.
# `confounders_mse` should be low and `noise_mse` high. `covariates` has no representation, so it is
# probed on the covariates themselves.
version: 1
replicates: 10
dataset:
  use: synthetic
  with: {sigma_x: 0.3}
  sweep: {measured: [0, 1, 2, 3, 4, 5]}
probe: {use: mlp, with: {l2_candidates: 1}}
models:
  deconfounder: {use: deconfounder, with: &paper {preset: paper}}
  dscm: {use: dscm, with: *paper}
  cevae: {use: cevae, with: *paper}
  fohl_paper: {use: fohl, with: *paper}
  fohl: {use: fohl}
  covariates: {use: constant}
keep: {models: off, predictions: off}

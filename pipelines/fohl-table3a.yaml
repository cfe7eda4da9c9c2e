# Zou et al. (2023), Table 3, upper half: covariates cause the confounders; by the number seen.
version: 1
replicates: 10
dataset:
  use: synthetic
  with: {from_covariates: on, sigma_z: 0.3}
  sweep: {measured: [0, 1, 2, 3, 4, 5]}
models:
  vcp: {use: vcp, with: &paper {preset: paper}}
  deconfounder: {use: deconfounder, with: *paper}
  deconfounder_plus: {use: deconfounder, with: {<<: *paper, with_covariates: on}}
  dscm: {use: dscm, with: *paper}
  cevae: {use: cevae, with: *paper}
  fohl_paper: {use: fohl, with: *paper}
  fohl: {use: fohl}
keep: {models: off, predictions: off}

# Zou et al. (2023), Table 1, upper half: synthetic data, by the number of measured confounders.
version: 1
replicates: 10
dataset:
  use: synthetic
  with: {sigma_x: 0.3}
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

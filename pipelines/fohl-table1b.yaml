# Zou et al. (2023), Table 1, lower half: synthetic data, by the error of measurement.
version: 1
replicates: 10
dataset:
  use: synthetic
  with: {measured: 4}
  sweep: {sigma_x: [0.2, 0.4, 0.6, 0.8, 1.0, 1.2]}
models:
  vcp: {use: vcp, with: &paper {preset: paper}}
  deconfounder: {use: deconfounder, with: *paper}
  deconfounder_plus: {use: deconfounder, with: {<<: *paper, with_covariates: on}}
  dscm: {use: dscm, with: *paper}
  cevae: {use: cevae, with: *paper}
  fohl_paper: {use: fohl, with: *paper}
  fohl: {use: fohl}
keep: {models: off, predictions: off}

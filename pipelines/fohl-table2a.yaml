# Zou et al. (2023), Table 2, upper half: RecSim, by the number of measured confounders.
# The paper prints its errors in units of 0.1.
version: 1
replicates: 10
dataset:
  use: recsim
  with: {sigma_x: 0.5}
  sweep: {measured: [0, 1, 2, 3, 4, 5]}
models:
  vcp: {use: vcp, with: &paper {preset: paper, outcome_variance: 0.00125}}
  deconfounder: {use: deconfounder, with: *paper}
  deconfounder_plus: {use: deconfounder, with: {<<: *paper, with_covariates: on}}
  dscm: {use: dscm, with: *paper}
  cevae: {use: cevae, with: *paper}
  fohl_paper: {use: fohl, with: *paper}
  fohl: {use: fohl}
keep: {models: off, predictions: off}

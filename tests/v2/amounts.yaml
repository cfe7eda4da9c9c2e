# The models of an amount that is often 0, with the propensity that `predict --gamma` gets unasked.
version: 1
dataset:
  use: csv
  with: {path: people.csv, treatment: arm, outcome: spend, covariates: [age, region]}
anchors:
  - &splines {use: splines, with: {link: log, chains: 1, burn_in: 5, kept: 4, terms: 4}}
  - &gp {use: gp, with: {steps: 3, inducing: 4}}
models:
  two_part: {use: two_part, with: {base: *gp}}
  splines: *splines
aipw: off
keep: {predictions: off}

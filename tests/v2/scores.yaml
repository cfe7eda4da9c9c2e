# The new models and policies, on rows with weights and clusters.
version: 1
dataset:
  use: csv
  with:
    {path: people.csv, treatment: arm, outcome: score, covariates: [age, mass, joined, region],
     weights: weight, cluster: clinic, missing: [-999]}
anchors:
  - &splines {use: splines, with: {chains: 1, burn_in: 5, kept: 4, terms: 4}}
  - &gp {use: gp, with: {steps: 3, inducing: 4}}
  - &refits {use: bootstrap, with: {members: 2}}
models:
  auto: {use: auto, with: {arm_defaults: [*splines, *gp]}}
  tune: {use: tune, with: {candidates: [constant, {use: linear, sweep: {penalty: [1, 10]}}]}}
  xlearner: {use: xlearner, with: {base: linear}, sampler: *refits}
  rlearner: {use: rlearner, with: {base: linear}, sampler: *refits}
  drlearner: {use: drlearner, with: {base: linear, final: hinges}, sampler: *refits}
propensity: linear
policies: {decision: decision, novelty: novelty, fragile: fragile, information: information}
reject_rates: [0.2]
aipw: off
keep: {predictions: off}

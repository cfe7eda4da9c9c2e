# IHDP, with the five ways of withholding. See docs/uncertainty.md#measured.
version: 1
replicates: 100
dataset:
  use: ihdp
  with: {path: ../data/ihdp}
models:
  tarnet: {use: tarnet}
  linear: {use: linear}
  fohl: {use: fohl}
policies:
  epistemic: {use: epistemic}
  predictive: {use: predictive}
  quantiles: {use: propensity_quantiles}
  trimming: {use: propensity_trimming}
  random: {use: random}
reject_rates: [0.1, 0.25, 0.5]
level: 0.9
aipw: off

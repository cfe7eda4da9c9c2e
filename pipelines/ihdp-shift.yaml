# IHDP under covariate shift: trained on married mothers, with that column hidden, and tested on all.
version: 1
replicates: 100
dataset:
  use: ihdp
  with: {path: ../data/ihdp, shift: true}
models:
  tarnet: {use: tarnet}
policies:
  epistemic: {use: epistemic}
  predictive: {use: predictive}
  quantiles: {use: propensity_quantiles}
  trimming: {use: propensity_trimming}
  random: {use: random}
reject_rates: [0.1, 0.25, 0.5]
level: 0.9
aipw: off

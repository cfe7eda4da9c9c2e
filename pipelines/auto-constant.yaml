# ACIC's settings 2 and 3 have the same effect for everyone, and noise of about 1. The spread of the
# estimated effects is the root of sqrt_pehe squared less ate_error squared.
version: 1
replicates: [2, 3]
dataset:
  use: acic2016
  with: {path: ../data/acic2016, test_fraction: 0}
models:
  auto: {use: auto}
level: 0.9
aipw: off
keep: {models: off, predictions: off}

# The default model on all 100 replications of IHDP.
version: 1
replicates: 100
dataset:
  use: ihdp
  with: {path: ../data/ihdp}
models:
  auto: {use: auto}
level: 0.9
aipw: off
keep: {models: off, predictions: off}

# BART against the R package dbarts, at their shared defaults, on the 100 IHDP replications.
# Without R, add `--set models.dbarts=null`.
version: 1
replicates: 100
level: 0.9
aipw: off
keep: {models: off, predictions: off}
dataset:
  use: ihdp
  with: {path: ../data/ihdp}
models:
  bart: {use: bart}
  dbarts: {use: dbarts}

# BART against the R package dbarts, at their shared defaults, on ten ACIC 2016 settings.
# Without R, add `--set models.dbarts=null`.
version: 1
replicates: [1, 9, 17, 25, 33, 41, 49, 57, 65, 73]
level: 0.9
aipw: off
keep: {models: off, predictions: off}
dataset:
  use: acic2016
  with: {path: ../data/acic2016}
models:
  bart: {use: bart}
  dbarts: {use: dbarts}

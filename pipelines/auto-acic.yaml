# The default model on ten settings of ACIC 2016. bart-acic.yaml runs dbarts on the same splits.
version: 1
replicates: [1, 9, 17, 25, 33, 41, 49, 57, 65, 73]
dataset:
  use: acic2016
  with: {path: ../data/acic2016}
models:
  auto: {use: auto}
level: 0.9
aipw: off
keep: {models: off, predictions: off}

# A decisive question, which withholds the estimate and the model's advice.
version: 1
dataset:
  use: csv
  with: {path: people.csv, treatment: drug, outcome: score, exclude: [site, seen, lab, days, died]}
models: {linear: linear}
propensity: linear
aipw: {outcome: linear, propensity: linear}
keep: {predictions: off}

# A design, with its p-values, and a model of the outcome as that design restates it.
version: 1
dataset:
  use: csv
  with: {path: people.csv, treatment: drug, outcome: days, covariates: [age], event: died, horizon: 30}
models: {linear: linear}
propensity: linear
keep: {predictions: off}

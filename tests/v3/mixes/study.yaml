# An outcome that curves along a mix of two columns.
version: 1
dataset: {use: csv, with: {path: people.csv, treatment: t, outcome: "y", test_fraction: 0}}
aipw: off
models:
  boosted: {use: boosting, with: {rounds: 3}}
propensity: linear
keep: {predictions: off}

# Features that the file does not hold, and the models and policies that now store summaries.
version: 1
dataset:
  use: csv
  with:
    {path: people.csv, treatment: drug, outcome: score, covariates: [age, site, seen, lab],
     within: [site], complete: [lab], timestamps: {seen: seconds}, missing: {age: [above 120]}}
models:
  gp: {use: gp, with: {steps: 3, inducing: 4, additive: off, index: off}}
propensity: linear
policies: {novelty: novelty}
reject_rates: [0.2]
aipw: {outcome: linear, propensity: linear}
keep: {predictions: off}

# A binary outcome, with the estimators' and the judges' records.
version: 1
dataset:
  use: csv
  with:
    {path: people.csv, treatment: arm, outcome: cured, positive: "yes", covariates: [age, region],
     instrument: letter}
models:
  stack: {use: stack, with: {members: [{use: boosting, with: {rounds: 1, depth: 1}}], splits: 1}}
aipw: {outcome: linear, propensity: linear}
estimators:
  on_treated: {use: aipw, with: {target: treated, by: [region]}}
  hidden: {use: sensitivity, with: {outcome_share: 0.04, treatment_share: 0.03, benchmarks: [age]}}
  rule: {use: rule, with: {depth: 1, cost: 0.1, budget: 0.5}}
keep: {predictions: off}

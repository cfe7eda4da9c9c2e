# A study without models.
version: 1
dataset:
  use: csv
  with: {path: people.csv, dose: hours, outcome: score, covariates: [age]}
aipw: {outcome: linear}
estimators:
  dose_response: {use: dose_response, with: {at: [3, 4, 5]}}

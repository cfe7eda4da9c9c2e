# Does quitting smoking make people gain weight? NHEFS, as prepared by Hernan and Robins.
# Observational. Their weighted estimate with these covariates is 3.44 kg.
version: 1
dataset:
  use: csv
  with:
    path: ../data/real/NHEFS.csv
    treatment: qsmk
    outcome: wt82_71
    better: lower  # of weight alone: by this outcome, the advice is not to quit
    covariates: [sex, race, age, education, smokeintensity, smokeyrs, exercise, active, wt71]
    categorical: [education, exercise, active]
models:
  auto: {use: auto}
  linear: {use: linear}
  constant: {use: constant}
policies:
  uncertain: {use: epistemic}
  random: {use: random}

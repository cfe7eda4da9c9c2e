# Did being harmed in Darfur make people more in favour of peace? Hazlett (2019). Observational.
# Regression on these covariates gives 0.0973, and a robustness value of 0.139.
version: 1
dataset:
  use: csv
  with:
    path: ../data/real/darfur.csv
    treatment: directlyharmed
    outcome: peacefactor
    covariates: [age, farmer_dar, herder_dar, pastvoted, hhsize_darfur, female, village]
    categorical: [village]
    within: [village]  # as the regression's fixed effects do
    test_fraction: 0
# Linear nuisance models, to stay close to that regression.
aipw: {outcome: constant, propensity: linear}
estimators:
  hidden: {use: sensitivity, with: {benchmarks: [female]}}
  published: {use: sensitivity, with: {adjust: regression, benchmarks: [female]}}

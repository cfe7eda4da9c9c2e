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
    test_fraction: 0
# Most villages have one row, so the usual helpers shrink all villages' effects away. `aipw` allows
# for that and `sensitivity` does not, so these helpers keep them.
aipw: {outcome: constant, propensity: linear}
estimators:
  hidden: {use: sensitivity, with: {benchmarks: [female]}}
  published: {use: sensitivity, with: {adjust: regression, benchmarks: [female]}}

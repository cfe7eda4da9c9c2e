# FOHL beside a linear regression, on generated data. Five confounders drive both a bundle of 20
# treatments and the outcome, and only three of them are measured. `within` is the error for people
# whose own treatment and outcome are known, `out` is that for new people, and `rmse_floor` is the
# least that any method could reach.
version: 1
dataset:
  use: synthetic
  with: {rows: 10000, measured: 3}
models:
  fohl: {use: fohl}
  linear: {use: linear}

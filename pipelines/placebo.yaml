# Job training in 1976 cannot have changed earnings in 1975. LaLonde's trainees against the PSID's
# controls, adjusted for background but not for earlier earnings: the placebo check shows the bias.
version: 1
dataset:
  use: csv
  with:
    path: ../data/real/nsw74psid1.csv
    treatment: trt
    outcome: re78
    placebo: re75
    covariates: [age, educ, black, hisp, nodeg]

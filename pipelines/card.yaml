# What does a year of schooling add to the log wage? Card (1995), whose instrument is growing up near
# a four-year college. Two-stage least squares gives 0.1315, and ordinary least squares 0.0747.
version: 1
dataset:
  use: csv
  with:
    path: ../data/real/card.dta
    dose: educ
    instrument: nearc4
    outcome: lwage
    covariates: [exper, expersq, black, south, smsa, smsa66,
                 reg662, reg663, reg664, reg665, reg666, reg667, reg668, reg669]
estimators:
  schooling: {use: instrumental, with: {by: [black]}}

# How do medical costs rise with the amount smoked? The 1987 National Medical Expenditure Survey.
# Observational, with sampling weights. Both the dose and the outcome are skewed.
version: 1
dataset:
  use: csv
  with:
    path: ../data/real/nmes.csv
    dose: packyears
    outcome: TOTALEXP
    better: lower
    weights: HSQACCWT
    categorical: [RACE3, beltuse, educate, marital, SREGION, POVSTALB]
estimators:
  curve: {use: dose_response}
  hidden: {use: sensitivity}

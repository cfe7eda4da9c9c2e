# Whom to e-mail, if only 30% of Hillstrom's (2008) customers may be, and an e-mail must raise the
# chance of a visit by 2 points to pay? docs/decisions.md goes on from here to the mailing list.
version: 1
dataset:
  use: csv
  with:
    path: ../data/real/Kevin_Hillstrom_MineThatData_E-MailAnalytics_DataMiningChallenge_2008.03.20.csv
    treatment: segment
    control: No E-Mail
    outcome: visit
    exclude: [conversion, spend]
models:
  linear: {use: linear}
estimators:
  mailing: {use: rule, with: {cost: 0.02, budget: 0.3}}

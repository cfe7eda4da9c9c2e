# Which e-mail brings a customer to the site? Hillstrom's (2008) randomised test, with three arms.
# The differences in means are 0.0766 for the men's e-mail and 0.0452 for the women's.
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
  auto: {use: auto}
  linear: {use: linear}
  constant: {use: constant}
policies:
  uncertain: {use: epistemic}
  random: {use: random}

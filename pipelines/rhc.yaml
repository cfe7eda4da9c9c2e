# Does right heart catheterisation change the chance of death within 30 days? Observational, from
# Connors et al. (1996). The columns left out are an id, the date of admission, and what came after
# the treatment: discharge, death, last contact and days survived.
version: 1
dataset:
  use: csv
  with:
    path: ../data/real/rhc.csv
    treatment: swang1
    control: No RHC
    outcome: dth30
    positive: "Yes"
    better: lower
    exclude: [ptid, sadmdte, dschdte, dthdte, lstctdte, death, t3d30]
models:
  auto: {use: auto}
  linear: {use: linear}
  constant: {use: constant}
policies:
  uncertain: {use: epistemic}
  random: {use: random}

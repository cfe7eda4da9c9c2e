# Heart catheters were not assigned at random (Connors et al. 1996). Whose advice would a hidden
# confounder overturn first? After the run, try:
#   elsewise predict results/fragile rhc.csv --gamma 1.5 --policy fragile --reject-rate 0.3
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
propensity: {use: boosting}
policies:
  fragile: {use: fragile}
  random: {use: random}

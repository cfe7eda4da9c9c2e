# Are active adults leaner? The US health survey of 2009 to 2012, which has weights and clusters.
# docs/tutorial.md makes the file. A design-based regression in R's `survey` gives -1.548 (0.201).
version: 1
dataset:
  use: csv
  with:
    path: ../data/real/nhanes_adults.csv
    treatment: PhysActive
    outcome: BMI
    better: lower
    covariates: [Age, Gender, Race1]
    weights: WTMEC2YR
    cluster: [SDMVSTRA, SDMVPSU]
    within: []  # that regression pools the places; compared within them, the effect is -1.31
aipw:
  by: [Gender, Age]

# What a pipeline gets where it is silent. The core reads this file, and so names no plugin.
sampler: monte_carlo
propensity: mlp
reject_rates: [0.1, 0.25, 0.5]
aipw:
  outcome: boosting
  propensity: boosting

# What `elsewise init` proposes.
suggested:
  dataset: csv
  models: [auto, linear, constant]
  policies: [epistemic]

# An outcome that curves along a mix of two columns, and a propensity that curves too.
version: 1
dataset: {use: csv, with: {path: people.csv, treatment: t, outcome: "y", test_fraction: 0}}
aipw: off
models:
  boosted: {use: boosting, with: {rounds: 3}}
  pooled:
    use: auto
    with: {arm_defaults: [{use: splines, with: {chains: 2, kept: 5}}, linear]}
propensity: linear
keep: {predictions: off}

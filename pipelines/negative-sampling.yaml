# Table 4 of Jesson et al. (2020): the Bayesian CEVAE on CEMNIST, with and without negative sampling.
# differences.csv holds the paired difference. Training is kept short, so that it suits a CPU, and
# the paper has 20 replicates.
version: 1
replicates: 5
dataset:
  use: cemnist
  with: {path: ../data/mnist}
models:
  bcevae:
    use: bcevae
    with: {epochs: 5, validation: 0, width: 64, depth: 2, dropout: 0.1}
    sweep: {negative_sampling: [on, off]}
    sampler: {use: monte_carlo, with: {draws: 100}}
propensity:
  use: mlp
  with: {epochs: 3, l2_candidates: 1}
policies:
  epistemic: {use: epistemic}
  information: {use: information}
  predictive: {use: predictive}
  quantiles: {use: propensity_quantiles}
  trimming: {use: propensity_trimming}
  random: {use: random}
reject_rates: [0.5]
aipw: off

# CEMNIST: nines are common but seldom treated, and twos are always treated.
# Training is kept short, so that it suits a CPU. The paper has 20 replicates.
version: 1
replicates: 5
dataset:
  use: cemnist
  with: {path: ../data/mnist}
models:
  tarnet:
    use: tarnet
    with: &short {epochs: 5, validation: 0, width: 64, depth: 2, dropout: 0.1}
    sampler: &draws {use: monte_carlo, with: {draws: 30}}
  tlearner: {use: tlearner, with: *short, sampler: *draws}
  cfr: {use: cfr, with: *short, sampler: *draws}
  dragonnet: {use: dragonnet, with: *short, sampler: *draws}
  bcevae: {use: bcevae, with: *short, sampler: *draws}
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
reject_rates: [0.1, 0.25, 0.5]
aipw: off

# A pipeline of version 1, which made results/arms. Neither is ever edited.
version: 1
dataset:
  use: csv
  with: {path: people.csv, treatment: arm, outcome: score}
anchors:
  - &tiny {epochs: 5, steps: 20, width: 3, depth: 1, head_width: 2}
  - &refits {use: bootstrap, with: {members: 2}}
models:
  linear: {use: linear, sweep: {penalty: [1, 10]}}
  constant: {use: constant, sampler: {use: ensemble, with: {members: 2, draws: 10}}}
  boosting: {use: boosting, with: {rounds: 1, depth: 1}, sampler: *refits}
  bart: {use: bart, with: {trees: 3, burn_in: 5, kept: 4, propensity: off}}
  gp: {use: gp, with: {steps: 3, inducing: 16}}
  auto: {use: auto, with: {members: [linear, constant]}}
  tlearner: {use: tlearner, with: *tiny}
  tarnet: {use: tarnet, with: *tiny}
  cfr: {use: cfr, with: *tiny}
  dragonnet: {use: dragonnet, with: *tiny}
  bcevae: {use: bcevae, with: {<<: *tiny, latent: 2}}
  bnn: {use: bnn, with: *tiny, sampler: *refits}
  ganite: {use: ganite, with: {<<: *tiny, generator_epochs: 2}, sampler: *refits}
propensity: {use: mlp, with: {epochs: 2, width: 2, depth: 1}}
policies: {uncertain: epistemic, tails: propensity_quantiles}
reject_rates: [0.2]
keep: {predictions: off}

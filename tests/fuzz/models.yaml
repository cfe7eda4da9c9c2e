# scripts/fuzz runs this for the model target's seeds, so that they are always of today's format.
version: 1
dataset:
  use: csv
  with: {path: study.csv, treatment: t, outcome: y}
models:
  linear: {use: linear}
  pooled: {use: constant, sampler: {use: bootstrap, with: {members: 2}}}
  trees: {use: bart, with: {trees: 2, burn_in: 5, kept: 3}, sampler: {use: monte_carlo, with: {draws: 3}}}
  network: {use: tarnet, with: {epochs: 2, width: 3, depth: 2, head_width: 2}, sampler: &few {use: monte_carlo, with: {draws: 3}}}
  latent: {use: fohl, with: {epochs: 2, width: 3, latent: 2, decoder: mixed, count_latent: off}, sampler: *few}
  pool: {use: auto, with: {members: [{use: gp, with: {steps: 2, inducing: 16}}, linear]}, sampler: *few}
policies:
  uncertain: {use: epistemic}
  tails: {use: propensity_quantiles}
propensity: {use: linear}
aipw: off

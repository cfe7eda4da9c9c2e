# Negative sampling in one dimension, after figure 4 of Jesson et al. (2020). The test rows run from
# x = -5 to 5, so each run's predictions.csv is the figure's curve. It needs no data files.
version: 1
replicates: 10
dataset:
  use: overlap
  with: {rows: 1000}
models:
  bcevae:
    use: bcevae
    with: {epochs: 100, validation: 0, dropout: 0.1, laplace: off, latent_samples: 8}
    sweep: {negative_sampling: [on, off]}
policies:
  epistemic: {use: epistemic}
  random: {use: random}
reject_rates: [0.5]
level: 0.9
aipw: off

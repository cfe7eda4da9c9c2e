# The dataset template, as a trial and with confounding.
#   cc -shared -fPIC dataset.c $(pkg-config --cflags --libs elsewise) -o dataset.so
#   elsewise check dataset.so
#   elsewise run pipeline.yaml --out results
version: 1
dataset:
  use: ./dataset.so
  sweep: {confounding: [0, 3]}
models:
  linear: {use: linear}
  constant: {use: constant}
policies:
  epistemic: {use: epistemic}
  random: {use: random}
reject_rates: [0.1, 0.5]

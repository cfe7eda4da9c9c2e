# The example network beside one effect for everyone, with two ways to withhold.
#   cc -shared -fPIC network.c $(pkg-config --cflags --libs elsewise) -o network.so
#   elsewise check network.so
#   elsewise run pipeline.yaml --out results
version: 1
dataset:
  use: synthetic
  with: {rows: 2000, treatments: 1, measured: 5}
models:
  mine: {use: ./network.so}
  constant: {use: constant}
policies:
  epistemic: {use: epistemic}
  random: {use: random}
reject_rates: [0.1, 0.5]

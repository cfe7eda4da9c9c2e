# The model template beside a linear regression, with two ways to withhold.
#   cc -shared -fPIC model.c $(pkg-config --cflags --libs elsewise) -o model.so
#   elsewise check model.so
#   elsewise run pipeline.yaml --out results
version: 1
dataset:
  use: overlap
models:
  mine:
    use: ./model.so
    with: {bandwidth: 0.3}
  linear: {use: linear}
policies:
  epistemic: {use: epistemic}
  random: {use: random}
reject_rates: [0.1, 0.5]

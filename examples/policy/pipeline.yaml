# The policy template beside two that ship.
#   cc -shared -fPIC policy.c $(pkg-config --cflags --libs elsewise) -o policy.so
#   elsewise check policy.so
#   elsewise run pipeline.yaml --out results
version: 1
dataset:
  use: overlap
models:
  linear: {use: linear}
policies:
  mine: {use: ./policy.so}
  epistemic: {use: epistemic}
  random: {use: random}
reject_rates: [0.1, 0.5]

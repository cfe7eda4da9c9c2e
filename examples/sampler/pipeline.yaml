# The sampler template gives intervals to boosting, which has none of its own.
#   cc -shared -fPIC sampler.c $(pkg-config --cflags --libs elsewise) -o sampler.so
#   elsewise check sampler.so
#   elsewise run pipeline.yaml --out results
version: 1
dataset:
  use: overlap
models:
  mine:
    use: boosting
    sampler: {use: ./sampler.so}
  linear: {use: linear}
policies:
  epistemic: {use: epistemic}
  random: {use: random}
reject_rates: [0.1, 0.5]

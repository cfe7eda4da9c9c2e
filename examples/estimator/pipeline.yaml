# The estimator template beside the default ones. A study of the population needs no models.
#   cc -shared -fPIC estimator.c $(pkg-config --cflags --libs elsewise) -o estimator.so
#   elsewise check estimator.so
#   elsewise run pipeline.yaml --out results
version: 1
dataset:
  use: overlap
estimators:
  mine: {use: ./estimator.so}

# A scikit-learn forest beside BART. It needs a python3 that has scikit-learn.
#   elsewise run examples/process/pipeline.yaml --out results/process
version: 1
dataset:
  use: synthetic
  with: {rows: 1000}
models:
  forest:
    use: process
    with: {command: [python3, forest.py]}
  bart: {use: bart}

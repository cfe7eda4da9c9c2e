# The check template beside the default ones, on a made-up trial. A course adds 2 to the score, and
# all of that through the hours of practice that follow it, so adjusting for those hides the effect.
#   cc -shared -fPIC check.c $(pkg-config --cflags --libs elsewise) -o check.so
#   elsewise check check.so
#   elsewise run pipeline.yaml --out results
version: 1
dataset:
  use: csv
  with: {path: trial.csv, treatment: course, outcome: score}
checks:
  mine: {use: ./check.so}

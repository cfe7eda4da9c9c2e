# The design template, on made-up scores. Tutoring adds 5 points, but went to the weaker pupils.
#   cc -shared -fPIC design.c $(pkg-config --cflags --libs elsewise) -o design.so
#   elsewise check design.so
#   elsewise run pipeline.yaml --out results
# `elsewise init pupils.csv --treatment tutored --outcome spring --design ./design.so --before autumn`
# writes such a pipeline.
version: 1
dataset:
  use: csv
  with:
    path: pupils.csv
    treatment: tutored
    outcome: spring
    design: ./design.so
    before: autumn

# The trainees of nsw.yaml, with a survey of the general population (PSID) in place of their
# controls. The two groups have little in common: this is what poor overlap looks like. The report
# then answers a narrower question, which `aipw: {target: overlap}` asks outright.
version: 1
dataset:
  use: csv
  with:
    path: ../data/real/nsw74psid1.csv
    treatment: trt
    outcome: re78
    exclude: [rownames]
models:
  auto: {use: auto}
  linear: {use: linear}
  constant: {use: constant}
policies:
  uncertain: {use: epistemic}
  random: {use: random}

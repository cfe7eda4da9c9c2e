# Did job training raise earnings? The National Supported Work experiment (LaLonde 1986), in Dehejia
# and Wahba's sample. Randomised, and the difference in means is $1,794.
version: 1
dataset:
  use: csv
  with:
    path: ../data/real/nsw_mixtape.csv
    treatment: treat
    outcome: re78
    exclude: [rownames, data_id]
models:
  auto: {use: auto}
  linear: {use: linear}
  constant: {use: constant}
policies:
  uncertain: {use: epistemic}
  random: {use: random}

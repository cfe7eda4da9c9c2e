# Every fourth setting of ACIC 2016. For all of them: --set replicates=77
version: 1
replicates: [1, 5, 9, 13, 17, 21, 25, 29, 33, 37, 41, 45, 49, 53, 57, 61, 65, 69, 73, 77]
dataset:
  use: acic2016
  with: {path: ../data/acic2016}
models:
  tarnet: {use: tarnet}
  tlearner: {use: tlearner}
  cfr: {use: cfr}
  dragonnet: {use: dragonnet}
  bcevae: {use: bcevae}
policies:
  epistemic: {use: epistemic}
  information: {use: information}
  predictive: {use: predictive}
  quantiles: {use: propensity_quantiles}
  trimming: {use: propensity_trimming}
  random: {use: random}
reject_rates: [0.1, 0.25, 0.5]
level: 0.9
aipw: off

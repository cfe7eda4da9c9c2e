# Table 5 of Jesson et al. (2020): errors on unaltered IHDP. The paper has 1,000 replications, of
# which the first 100 are in the usual files. Add --set models.NAME.with.preset=paper for a network
# as the paper trains it.
version: 1
replicates: 100
dataset:
  use: ihdp
  with: {path: ../data/ihdp}
models:
  ols2: {use: linear}
  bart: {use: bart}
  bnn: {use: bnn}
  ganite: {use: ganite}

  # Without dropout, these are the models of their own papers.
  cevae: {use: bcevae, with: {dropout: 0, negative_sampling: off}, sampler: {use: point}}
  tarnet: {use: tarnet, with: {dropout: 0}, sampler: {use: point}}
  cfr: {use: cfr, with: {dropout: 0}, sampler: {use: point}}
  dragonnet: {use: dragonnet, with: {dropout: 0}, sampler: {use: point}}

  btlearner: {use: tlearner}
  btarnet: {use: tarnet}
  bcfr: {use: cfr}
  bdragonnet: {use: dragonnet}
  bcevae: {use: bcevae}
level: 0.9
aipw: off

# A pipeline of version 1, which made results/bundles. Neither is ever edited.
version: 1
dataset:
  use: synthetic
  with: {rows: 40, test_rows: 10, confounders: 2, measured: 1, noise_columns: 1, treatments: 3}
anchors:
  - &tiny {epochs: 3, width: 3, depth: 1}
  - &latent {<<: *tiny, latent: 2}
models:
  fohl: {use: fohl, with: *latent}
  mixed: {use: fohl, with: {<<: *latent, decoder: mixed, count_latent: off}}
  paper: {use: fohl, with: {<<: *latent, preset: paper}}
  cevae: {use: cevae, with: *latent}
  dscm: {use: dscm, with: *latent}
  deconfounder: {use: deconfounder, with: *latent}
  vcp: {use: vcp, with: *tiny, sampler: point}

#!/usr/bin/env Rscript
# Prints the wall and CPU seconds that grf's causal forest takes, at its defaults, to fit FILE
# (covariates, then t and y) and give every row's effect with its variance.
# usage: causal_forest_file.R FILE THREADS
words <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(words[1])
threads <- as.integer(words[2])

x <- as.matrix(rows[seq_len(ncol(rows) - 2)])
spent <- system.time({
  forest <- grf::causal_forest(x, Y = rows$y, W = rows$t, num.threads = threads, seed = 1)
  predict(forest, estimate.variance = TRUE, num.threads = threads)
})
cat(spent[["elapsed"]], sum(spent[c("user.self", "sys.self")]), "\n")

#!/usr/bin/env Rscript
# Prints the CPU seconds that grf's causal forest takes, at its defaults on one thread, to fit
# train.csv and give effects with variances for test.csv. FOLDER is that of `elsewise export`.
# usage: causal_forest_speed.R FOLDER
folder <- commandArgs(trailingOnly = TRUE)[1]
parts <- lapply(file.path(folder, c("train.csv", "test.csv")), read.csv)
rows <- do.call(rbind, parts)
trains <- seq_len(nrow(rows)) <= nrow(parts[[1]])

last_covariate <- ncol(rows) - 4 # then the treatment, the outcome and the two true means
x <- model.matrix(~ . - 1, rows[seq_len(last_covariate)])
spent <- system.time({
  forest <- grf::causal_forest(
    x[trains, ],
    Y = rows[trains, last_covariate + 2], W = rows[trains, last_covariate + 1],
    num.threads = 1, seed = 1
  )
  predict(forest, x[!trains, ], estimate.variance = TRUE, num.threads = 1)
})
cat(sum(spent[c("user.self", "sys.self")]), "\n")

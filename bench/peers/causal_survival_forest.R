#!/usr/bin/env Rscript
# Fits grf's causal survival forest, at its defaults, to FILE (t, y, status and the covariates), and
# gives each row of NEW its effect on the restricted mean, with its variance. Prints the CPU seconds
# that this took, and then the effects.
# usage: causal_survival_forest.R FILE NEW HORIZON
words <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(words[1])
new <- as.matrix(read.csv(words[2]))
invisible(loadNamespace("grf"))

spent <- system.time({
  forest <- grf::causal_survival_forest(
    as.matrix(rows[colnames(new)]), Y = rows$y, W = rows$t, D = rows$status, target = "RMST",
    horizon = as.numeric(words[3]), num.threads = 1, seed = 1
  )
  effects <- predict(forest, new, estimate.variance = TRUE, num.threads = 1)$predictions
})
cat(sum(spent[c("user.self", "sys.self")]), effects, "\n")

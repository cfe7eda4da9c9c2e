#!/usr/bin/env Rscript
# Fits grf's causal forest and dbarts, at their defaults, to TRAIN (covariates, then t and y), and
# writes their effects and 90% intervals for the rows of NEW to OUT.
# usage: effects.R TRAIN.csv NEW.csv OUT.csv
paths <- commandArgs(trailingOnly = TRUE)
train <- read.csv(paths[1])
new <- as.matrix(read.csv(paths[2]))
x <- as.matrix(train[colnames(new)])

forest <- grf::causal_forest(x, Y = train$y, W = train$t, num.threads = 1, seed = 1)
grf <- predict(forest, new, estimate.variance = TRUE, num.threads = 1)
reach <- qnorm(0.95) * sqrt(grf$variance.estimates)

set.seed(1)
asked <- rbind(cbind(new, t = 0), cbind(new, t = 1))
trees <- dbarts::bart(cbind(x, t = train$t), train$y, asked, keeptrainfits = FALSE, verbose = FALSE)
means <- if (all(train$y %in% 0:1)) pnorm(trees$yhat.test) else trees$yhat.test
draws <- means[, -seq_len(nrow(new))] - means[, seq_len(nrow(new))]

write.csv(
  data.frame(
    grf = grf$predictions,
    grf_low = grf$predictions - reach,
    grf_high = grf$predictions + reach,
    dbarts = colMeans(draws),
    dbarts_low = apply(draws, 2, quantile, 0.05),
    dbarts_high = apply(draws, 2, quantile, 0.95)
  ),
  paths[3],
  row.names = FALSE
)

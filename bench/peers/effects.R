#!/usr/bin/env Rscript
# Fits a peer, at its defaults, to TRAIN (covariates, then t and y), and writes its effects and 90%
# intervals for the rows of NEW to OUT. dbarts also gets a forest's propensity as a feature.
# usage: effects.R grf|dbarts TRAIN.csv NEW.csv OUT.csv
arguments <- commandArgs(trailingOnly = TRUE)
train <- read.csv(arguments[2])
new <- as.matrix(read.csv(arguments[3]))
x <- as.matrix(train[colnames(new)])

grf_effects <- function() {
  forest <- grf::causal_forest(x, Y = train$y, W = train$t, num.threads = 1, seed = 1)
  found <- predict(forest, new, estimate.variance = TRUE, num.threads = 1)
  reach <- qnorm(0.95) * sqrt(found$variance.estimates)
  effect <- found$predictions
  data.frame(effect, effect_low = effect - reach, effect_high = effect + reach)
}

dbarts_effects <- function() {
  # The forest is the one that causal_forest grows. A training row's propensity is out of bag.
  forest <- grf::regression_forest(
    x, train$t,
    num.trees = 500, ci.group.size = 1, num.threads = 1, seed = 1
  )
  known <- cbind(x, e = predict(forest, num.threads = 1)$predictions, t = train$t)
  asked <- cbind(new, e = predict(forest, new, num.threads = 1)$predictions)
  set.seed(1)
  trees <- dbarts::bart(
    known, train$y, rbind(cbind(asked, t = 0), cbind(asked, t = 1)),
    keeptrainfits = FALSE, verbose = FALSE
  )
  means <- if (all(train$y %in% 0:1)) pnorm(trees$yhat.test) else trees$yhat.test
  draws <- means[, -seq_len(nrow(new))] - means[, seq_len(nrow(new))]
  data.frame(
    effect = colMeans(draws),
    effect_low = apply(draws, 2, quantile, 0.05),
    effect_high = apply(draws, 2, quantile, 0.95)
  )
}

effects <- switch(arguments[1],
  grf = grf_effects(),
  dbarts = dbarts_effects()
)
write.csv(effects, arguments[4], row.names = FALSE)

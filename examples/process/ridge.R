# A weighted ridge regression in R as an Elsewise model.
script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
source(file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), "elsewise_bridge.R"))

fit <- function(rows) {
  x <- cbind(1, rows$x)
  weights <- if (is.null(rows$weights)) 1 else rows$weights
  penalty <- diag(c(0, rep(1, ncol(rows$x))), ncol(x))
  slopes <- solve(crossprod(x, weights * x) + penalty, crossprod(x, weights * rows$y))
  list(slopes = slopes, binary = rows$binary, noise = sqrt(mean((rows$y - x %*% slopes)^2)))
}

predict <- function(model, x, draws, seed) {
  means <- cbind(1, x) %*% model$slopes
  list(means = if (model$binary) pmin(pmax(means, 0), 1) else means, noise = model$noise)
}

serve(fit, predict, weights = TRUE)

#!/usr/bin/env Rscript
# Fits dbarts, at its defaults, to TRAIN, and draws both arms' outcomes for every row of TRAIN and
# TEST, which are files of `elsewise export`. Prints the CPU seconds of that, and then the root mean
# squared error of the effects on each file.
# usage: bart_speed.R TRAIN.csv TEST.csv
paths <- commandArgs(trailingOnly = TRUE)
train <- read.csv(paths[1])
everyone <- rbind(train, read.csv(paths[2]))
within <- seq_len(nrow(train))

# The last four columns are the treatment, the outcome and the two true means.
covariates <- everyone[seq_len(ncol(train) - 4)]
covariates[] <- lapply(covariates, function(x) if (is.character(x)) factor(x) else x)
x <- dbarts::makeModelMatrixFromDataFrame(covariates)
fitted <- cbind(x[within, ], t = train[[ncol(train) - 3]])
asked <- rbind(cbind(x, t = 0), cbind(x, t = 1))

set.seed(1)
time <- system.time(
  fit <- dbarts::bart(fitted, train[[ncol(train) - 2]], asked, keeptrainfits = FALSE,
                      verbose = FALSE)
)
means <- matrix(fit$yhat.test.mean, ncol = 2)
squares <- (means[, 2] - means[, 1] - everyone[[ncol(train)]] + everyone[[ncol(train) - 1]])^2
cat(time[["user.self"]] + time[["sys.self"]], sqrt(mean(squares[within])),
    sqrt(mean(squares[-within])), "\n")

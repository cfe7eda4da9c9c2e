#!/usr/bin/env Rscript
# Prints the CPU seconds that dbarts takes, at its defaults, to fit TRAIN and draw both arms'
# outcomes for every row of TRAIN and TEST. The files are those of `elsewise export`.
# usage: bart_speed.R TRAIN.csv TEST.csv
paths <- commandArgs(trailingOnly = TRUE)
train <- read.csv(paths[1])
everyone <- rbind(train, read.csv(paths[2]))

# The last four columns are the treatment, the outcome and the two true means.
covariates <- everyone[seq_len(ncol(train) - 4)]
covariates[] <- lapply(covariates, function(x) if (is.character(x)) factor(x) else x)
x <- dbarts::makeModelMatrixFromDataFrame(covariates)
fitted <- cbind(x[seq_len(nrow(train)), ], t = train[[ncol(train) - 3]])
asked <- rbind(cbind(x, t = 0), cbind(x, t = 1))

set.seed(1)
time <- system.time(
  dbarts::bart(fitted, train[[ncol(train) - 2]], asked, keeptrainfits = FALSE, verbose = FALSE)
)
cat(time[["user.self"]] + time[["sys.self"]], "\n")

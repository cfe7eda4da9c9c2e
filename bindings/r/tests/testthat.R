library(testthat)
library(elsewise)

test_check("elsewise")

# The promises of docs/formats.md, against the samples in tests/v2 of a checkout.
in_samples <- function(work) {
  samples <- "../../../../tests/v2"
  testthat::skip_if_not(dir.exists(samples), "the samples are not in the package's archive")
  before <- setwd(samples)
  on.exit(setwd(before))
  work
}

test_that("a script still works", {
  rscript <- file.path(R.home("bin"), "Rscript")
  expect_identical(in_samples(system2(rscript, c("programs/script.R", tempdir()))), 0L)
})

test_that("an RDS file predicts what it did", {
  fitted <- in_samples(readRDS("stored/fit.rds"))
  columns <- c("mu", "effect", "effect_low", "effect_high", "recommendation")
  expect_equal(in_samples(predict(fitted, "rows.csv"))[columns],
               in_samples(utils::read.csv("stored/rds.csv"))[columns], tolerance = 1e-3)
  expect_true("on_treated" %in% tidy(fitted)$estimator)
  expect_output(print(summary(fitted)), "drug")
})

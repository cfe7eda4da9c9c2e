# The effect is 2, and those who adopt start higher.
states <- function(firsts) {
  rows <- expand.grid(year = 2000:2011, state = seq_along(firsts))
  rows$first <- firsts[rows$state]
  rows$law <- as.integer(rows$first > 0 & rows$year >= rows$first)
  set.seed(1)
  rows$y <- 3 * (rows$first > 0) + rows$year / 2 + 2 * rows$law + rnorm(nrow(rows), sd = 0.1)
  rows
}

expect_effect <- function(fitted, estimator) {
  line <- subset(fitted$estimates, quantity == "effect" & group == "all")
  expect_identical(line$estimator, estimator)
  expect_equal(line$estimate, 2, tolerance = 0.15)
}

test_that("a unit and a period choose a design for panels", {
  many <- states(rep(c(0, 2004, 2008), 10))
  expect_effect(fit(many, "law", "y", unit = "state", period = "year", cohort = "first"), "did")
  many$law <- NULL
  expect_effect(fit(many, outcome = "y", unit = "state", period = "year", cohort = "first"), "did")
  one <- states(c(2008, rep(0, 19)))
  one$first <- NULL
  expect_effect(fit(one, "law", "y", unit = "state", period = "year"), "synthetic_control")
})

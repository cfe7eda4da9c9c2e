test_that("running and cutoff choose regression discontinuity", {
  set.seed(1)
  score <- round(runif(4000, 0, 100), 2)
  drive <- rnorm(4000)
  t <- as.integer(1.7 * (score < 50) - 0.9 + drive + rnorm(4000, 0, 0.5) > 0)
  applicants <- data.frame(score, t, y = score / 10 + 2 * t + 1.5 * drive + rnorm(4000))

  fuzzy <- confint(fit(applicants, "t", "y", running = "score", cutoff = 50))
  expect_true(all(diff(c(0, fuzzy[1], 2, fuzzy[2], 4)) > 0))
  offer <- confint(fit(applicants[c("score", "y")], outcome = "y", running = "score", cutoff = 50,
                       treated_side = "below"))
  expect_true(all(diff(c(0, offer[1], 1.1, offer[2], 2.5)) > 0))
})

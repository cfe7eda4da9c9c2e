cohort <- function(lives, last_days, rows = 2000) {
  set.seed(2)
  t <- rbinom(rows, 1, 0.5)
  life <- rexp(rows, 1 / lives[t + 1])
  end <- runif(rows, 200, last_days[t + 1])
  data.frame(age = sample(40:80, rows, replace = TRUE), t = t, y = ceiling(pmin(life, end)),
             status = life <= end)
}

survival_effect <- function(fitted) {
  fitted$estimates[fitted$estimates$estimator == "survival" &
                     fitted$estimates$quantity == "effect", ]
}

test_that("a censored trial gives days and advice", {
  fitted <- fit(cohort(c(1000, 2000), c(3000, 3000)), "t", "y", event = "status", horizon = 2000,
                model = "linear", threads = 1)
  effect <- survival_effect(fitted)
  expect_true(effect$low < 400 && 400 < effect$high && effect$high < effect$low + 150)
  advice <- predict(fitted, data.frame(age = 60))
  expect_lt(abs(advice$effect - 400), 80)
  expect_equal(as.character(advice$recommendation), "1")
})

test_that("joining late is no harm", {
  effect <- survival_effect(fit(cohort(c(1500, 1500), c(3000, 1200)), "t", "y", event = "status",
                                model = "linear", threads = 1))
  expect_true(effect$low < 0 && 0 < effect$high && effect$high < 60)
})

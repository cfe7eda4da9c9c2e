# The treatment adds two visits without revenue to each user's three.
visits <- function() {
  set.seed(1)
  arms <- rbinom(600, 1, 0.5)
  user <- rep(seq_along(arms), 3 + 2 * arms)
  data.frame(user, t = arms[user], visits = 1,
             y = (sequence(3 + 2 * arms) <= 3) * rgamma(length(user), 4, 0.4))
}

test_that("an experiment sums rows to the unit, as Welch's test of the totals does", {
  found <- fit(visits(), "t", "y", experiment = TRUE, unit = "user", metrics = "y/visits",
               split = c(0.5, 0.5))$estimates
  welch <- t.test(y ~ t, aggregate(y ~ user + t, visits(), sum))
  effect <- found[found$quantity == "effect" & found$group == "all", ]
  expect_equal(c(effect$low, effect$high), -rev(as.vector(welch$conf.int)), tolerance = 1e-6)
  expect_equal(effect$p_value, welch$p.value, tolerance = 1e-6)
  expect_lt(found$high[found$quantity == "lift" & found$group == "metric=y/visits"], -30)
})

test_that("a split that is off leaves no answer", {
  expect_warning(off <- fit(visits(), "t", "y", experiment = TRUE, unit = "user",
                            split = c(0.7, 0.3)), "The split is off")
  expect_equal(as.vector(confint(off)), c(NA_real_, NA_real_))
})

test_that("the parts of an effect add up, and a rule applies to new rows", {
  rows <- people(2000)
  found <- quick_fit(rows, estimators = list(who = list(use = "rule", with = list(cost = 2))))
  parts <- explain(found, rows[1:10, ])
  lines <- predict(found, rows[1:10, ], explain = TRUE)
  expect_named(parts, c("age", "area"))
  expect_equal(unname(rowSums(parts)), lines$effect - lines$average)
  expect_equal(predict(found, data.frame(age = c(21, 59)), rule = "who")$recommendation,
               c("none", "taken"))
})

test_that("a missing rule is asked for in R's own terms", {
  expect_error(predict(quick_fit(), people(10), rule = "who"),
               'add `estimators = list("who" = "rule")` to the call', fixed = TRUE)
})

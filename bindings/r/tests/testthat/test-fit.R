test_that("it finds the effects", {
  fitted <- expect_silent(quick_fit())
  expect_true(confint(fitted)[1] < 2 && 2 < confint(fitted)[2])
  predicted <- predict(fitted, data.frame(age = c(20, 60), area = "city"))
  expect_equal(predicted$effect, c(1, 3), tolerance = 0.3)
  expect_identical(predicted$row, 1:2)
  expect_identical(predicted$reason, c(NA_character_, NA))
})

test_that("factors, dates, logicals and NA give what their file gives", {
  data <- people()
  data$area <- factor(data$area, c("hills", "unused", "city", "coast"))
  data$joined <- as.Date("2020-01-01") + sample(20, 400, replace = TRUE)
  data$seen <- as.POSIXct("2021-03-01 08:00", tz = "UTC") + 3600 * sample(9, 400, replace = TRUE)
  data$member <- runif(400) < 0.5
  data$children <- rpois(400, 3)
  for (name in setdiff(names(data), c("course", "wage"))) {
    data[[name]][sample(400, 9)] <- NA
  }
  from_frame <- quick_fit(data, complete = character(), within = character())
  from_file <- quick_fit(csv_of(data), complete = character(), within = character())
  expect_identical(from_frame$estimates, from_file$estimates)
  expect_identical(predict(from_frame, data), predict(from_file, csv_of(data)))
})

test_that("a factor of numbers is a category", {
  data <- transform(people(), area = factor(as.integer(factor(area))))
  predicted <- suppressWarnings(predict(quick_fit(data), data.frame(age = 30, area = c(2, 2.5))))
  expect_identical(predicted$recommendation, c("taken", "withheld"))
})

test_that("values serve as columns", {
  data <- people()
  suppressWarnings({
    by_value <- fit(data[-4], data$course, data$wage, weights = data$age + 1, model = "linear")
    by_name <- quick_fit(transform(data, w = age + 1), weights = "w")
  })
  expect_identical(predict(by_value, data[1:2]), predict(by_name, data))
})

test_that("any text reaches the library as it is", {
  data <- people()
  names(data)[3] <- name <- "a \"b\": [c], \\ \u00e9\U0001F600"
  data[[3]] <- ifelse(data[[3]] == "none", iconv("z\u00e9ro", "UTF-8", "latin1"), "on")
  fitted <- fit(data, name, "wage", control = "on", model = "linear")
  expect_identical(fitted$estimates$treatment[1], "z\u00e9ro")
})

test_that("options pass through", {
  fitted <- quick_fit(better = "lower", level = 0.8, estimators = list(again = "aipw"),
                      model = list(use = "linear", with = list(penalty = 2)))
  expect_identical(colnames(confint(fitted)), c("10 %", "90 %"))
  expect_true("again" %in% fitted$estimates$estimator)
  predicted <- predict(fitted, people(), policy = "epistemic", reject_rate = 0.2)
  expect_setequal(predicted$recommendation, c("none", "withheld"))
  expect_false(identical(quick_fit(seed = 2)$estimates, quick_fit()$estimates))
})

test_that("bounds, costs and budgets pass through", {
  fitted <- quick_fit(estimators = "rule")
  expect_true("rule" %in% fitted$estimates$estimator)
  predicted <- predict(fitted, people(), gamma = 2, cost = c(taken = 2))
  expect_true(all(predicted$bound_low < predicted$effect))
  expect_identical(predicted$recommendation == "taken", predicted$effect > 2)
  expect_identical(sum(predict(fitted, people(), budget = 0.25)$recommendation == "taken"), 100L)
})

test_that("a model without draws needs no policy, and a fit needs no model", {
  expect_true(all(is.na(predict(quick_fit(model = "boosting"), people())$effect_low)))
  expect_identical(quick_fit(model = NULL)$estimates, quick_fit()$estimates)
})

test_that("errors and warnings are conditions", {
  expect_error(quick_fit(contrl = "none"), "^[^:]*contrl", class = "elsewise_input_error")
  expect_error(quick_fit(1:3), "data frame", class = "elsewise_input_error")
  expect_error(quick_fit(people()[0, ]), "no rows", class = "elsewise_input_error")
  expect_error(quick_fit(transform(people(), area = I(as.list(area)))), "'area' holds a list")
  expect_error(predict(quick_fit(), people()["age"]), "area", class = "elsewise_input_error")
  expect_error(confint(quick_fit(), level = 0.5), "level = 0.95")
  expect_warning(quick_fit(transform(people(), wage = replace(wage, 1:5, NA))), "5",
                 class = "elsewise_warning")
})

test_that("it is presented in R's usual ways", {
  fitted <- quick_fit()
  expect_output(print(fitted), "the control is 'none'")
  expect_output(print(summary(fitted)), "raises wage by")
  expect_identical(tidy(fitted)$term[1], "aipw: effect of taken")
  expect_identical(tidy(fitted)$conf.low[1], confint(fitted)[1])
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_identical(plot(fitted, main = "Wages")$quantity, "effect")
  expect_identical(nrow(plot(fitted, people())), 400L)
  expect_match(readLines(report(fitted, tempfile()), 1), "html")
  skip_if_not_installed("generics")
  expect_identical(generics::tidy(fitted), tidy(fitted))
})

test_that("a design from outside takes its column as an argument", {
  design <- "../../../../build/tests/analysis/gains.so"
  skip_if_not(file.exists(design), "the example is not in the package's archive")
  pupils <- read.csv("../../../../examples/design/pupils.csv")
  named <- fit(pupils, "tutored", "spring", design = design, before = "autumn")
  expect_output(print(summary(named)), "tutored = 1 raises spring by 5.19")
  given <- fit(pupils[-3], "tutored", "spring", design = design, before = pupils$autumn)
  expect_identical(given$estimates, named$estimates)
})

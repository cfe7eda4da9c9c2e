# A typed column gives what its file gives, or is refused by name.

quiet_fit <- function(...) suppressWarnings(quick_fit(...))
quiet_predict <- function(...) suppressWarnings(predict(...))

with_column <- function(data, name, values) {
  data[[name]] <- values
  data
}

expect_same_answer <- function(data, expected, ...) {
  expect_equal(quiet_fit(data, ...)$estimates, quiet_fit(expected, ...)$estimates, tolerance = 1e-9)
}

# lubridate warns as it loads on a system that cannot tell its time zone.
need <- function(...) for (package in c(...)) suppressWarnings(skip_if_not_installed(package))

as_clock <- function(seconds) format(.POSIXct(seconds, "UTC"), "%H:%M:%S")

# For each covariate: how many values it has, their text in a file, and each type that holds them.
covariates <- function() {
  start <- as.POSIXct("2021-03-01", tz = "Europe/Berlin")
  areas <- c("city", "c\u00f4te", "hills, far")
  list(
    children = list(30, identity, as.integer, as.double, bit64::as.integer64, I),
    member = list(2, as.logical, as.logical, function(k) factor(k == 1), factor),
    area = list(3, function(k) areas[k + 1], function(k) factor(k, 2:0, rev(areas)),
                function(k) ordered(k, 0:2, areas), function(k) I(areas[k + 1])),
    ward = list(4, function(k) k^3, function(k) factor(k^3), function(k) ordered(k^3)),
    joined = list(900, function(k) format(.Date(18000 + k), "%d.%m.%Y"),
                  function(k) .Date(18000 + k), function(k) .POSIXct(86400 * (18000 + k), "UTC"),
                  function(k) structure(18000L + as.integer(k), class = c("IDate", "Date"))),
    wave = list(3, function(k) format(.Date(18000 + 40 * k), "%m/%d/%Y"),
                function(k) .Date(18000 + 40 * k)),
    seen = list(3e7, function(k) format(start + k), function(k) start + k,
                function(k) as.POSIXlt(start + k)),
    woke = list(86400, as_clock, function(k) hms::hms(k),
                function(k) structure(as.integer(k), class = "ITime")),
    shift = list(3, function(k) substr(as_clock(28800 * k), 1, 5), function(k) hms::hms(28800 * k)),
    stay = list(200, function(k) paste(6 * k, "hours"),
                function(k) as.difftime(6 * k, units = "hours"),
                function(k) lubridate::dhours(6 * k),
                function(k) lubridate::days(k %/% 4) + lubridate::hours(6 * k %% 4))
  )
}

test_that("every type gives what its file gives, and each fit predicts from the other", {
  need("bit64", "hms", "lubridate")
  for (seed in 1:4) {
    set.seed(seed)
    taken <- runif(240) < 0.5
    frame <- texts <- data.frame(course = taken, wage = 2 * taken + rnorm(240))
    for (name in names(covariates())) {
      forms <- covariates()[[name]]
      steps <- sample(forms[[1]], 240, replace = TRUE) - 1
      texts$wage <- frame$wage <- round(frame$wage + (1 + taken) * steps / forms[[1]], 3)
      steps[sample(240, 9)] <- NA
      texts[[name]] <- replace(forms[[2]](steps), is.na(steps), NA)
      frame[[name]] <- forms[[3 + seed %% (length(forms) - 2)]](steps)
    }
    frame$family <- bit64::as.integer64(2)^62L + 0:239 %/% 2L
    texts$family <- as.character(frame$family)
    path <- csv_of(texts)
    from_file <- quiet_fit(path, cluster = "family", categorical = "ward", guess = FALSE)
    from_frame <- quiet_fit(frame, cluster = "family", guess = FALSE)
    expect_equal(from_frame$estimates, from_file$estimates, tolerance = 1e-5)
    expected <- quiet_predict(from_file, path)
    expect_true(all(is.na(expected$reason)))
    expect_equal(quiet_predict(from_frame, frame), expected, tolerance = 1e-5)
    expect_equal(quiet_predict(from_file, frame), expected, tolerance = 1e-5)
    expect_equal(quiet_predict(from_frame, path), expected, tolerance = 1e-5)
  }
})

test_that("a Period keeps all its parts", {
  need("lubridate")
  data <- people()
  span <- lubridate::period(years = rep(1, 400), months = round(data$wage), seconds = data$age)
  expect_same_answer(with_column(data, "wage", span),
                     with_column(data, "wage", lubridate::period_to_seconds(span)))
})

test_that("a class is read alike whether or not its package is loaded", {
  need("bit64", "hms")
  data <- people()
  data$wage <- bit64::as.integer64(round(1000 * data$wage) - 9000)
  data$wage[1] <- NA
  data$age <- hms::hms(minutes = round(20 * data$age))
  fitted <- quiet_fit(data)
  expect_same_answer(data, with_column(data, "wage", as.double(data$wage)))
  file <- tempfile()
  saveRDS(list(data = data, fit = fitted), file)
  script <- paste(
    "file <- commandArgs(TRUE); saved <- readRDS(file); library(elsewise)",
    "again <- suppressWarnings(fit(as.list(saved$data), 'course', 'wage', model = 'linear'))",
    "stopifnot(!c('hms', 'bit64') %in% loadedNamespaces())",
    "saveRDS(list(again$estimates, predict(saved$fit, saved$data)), file)", sep = "; "
  )
  expect_identical(system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(script), file)), 0L)
  expect_identical(readRDS(file), list(fitted$estimates, predict(fitted, data)))
})

test_that("a model of bare numbers takes only the times whose unit is certain", {
  data <- transform(people(), age = round(1000 * age))
  fitted <- quiet_fit(data)
  expect_identical(predict(fitted, with_column(data, "age", structure(data$age, class = "ITime"))),
                   predict(fitted, data))
  times <- structure(data$age, class = c("hms", "difftime"), units = "secs")
  expect_error(predict(fitted, with_column(data, "age", times)),
               "'age' holds times, but it held numbers", class = "elsewise_input_error")
})

test_that("amounts keep their unit, and SPSS's codes for missing values are missing", {
  data <- people()
  in_unit <- function(unit) {
    units <- structure(list(numerator = unit, denominator = character()), class = "symbolic_units")
    with_column(data, "age", structure(data$age, class = "units", units = units))
  }
  expect_same_answer(in_unit("kg"), data)
  expect_error(predict(quiet_fit(in_unit("kg")), in_unit("lb")), "in lb, but it held numbers in kg")
  coded <- structure(c(-9, 98, data$age[-1:-2]), na_values = -9, na_range = c(97, 99),
                     class = c("haven_labelled_spss", "haven_labelled", "vctrs_vctr", "double"))
  expect_same_answer(with_column(data, "age", coded), transform(data, age = replace(age, 1:2, NA)))
})

test_that("twelve numbered levels are arms", {
  data <- transform(people(), course = factor(1:400 %% 12), wage = 10 * (1:400 %% 12 == 7))
  effects <- subset(quiet_fit(data, model = NULL)$estimates, quantity == "effect")
  expect_identical(effects$treatment, as.character(1:11))
  expect_equal(effects$estimate, 10 * (1:11 == 7), tolerance = 0.01)
})

test_that("an unknown type is refused by name, but only if it is used", {
  need("survival", "lubridate")
  data <- people()
  fitted <- quick_fit(data)
  odd <- list(
    "is a 'Surv'; give its time as the outcome" = survival::Surv(data$age, data$wage > 9),
    "is of the class 'Interval'" = lubridate::interval(.Date(1:400), .Date(500)),
    "is of the class 'money'" = structure(data$age, class = "money"),
    "is of the class 'complex'" = complex(real = data$age),
    "holds a list or a matrix" = cbind(data$age, 1), "holds a list" = data[1:2]
  )
  for (problem in names(odd)) {
    more <- with_column(data, "clinic", odd[[problem]])
    expect_identical(quick_fit(more, exclude = "clinic")$estimates, fitted$estimates)
    expect_identical(predict(fitted, more), predict(fitted, data))
    expect_error(quick_fit(more), paste("'clinic'", problem), class = "elsewise_input_error")
    expect_error(predict(fitted, with_column(data, "age", odd[[problem]])), paste("'age'", problem))
  }
  expect_error(fit(data[-4], "course", odd[[1]]), "'outcome' is a 'Surv'")
})

endless <- list(use = "mlp", with = list(epochs = 1e6, validation = 0))

test_that("the random state and the locale are left alone", {
  data <- people()
  before <- list(.Random.seed, Sys.getlocale())
  predict(quick_fit(data), data)
  expect_identical(list(.Random.seed, Sys.getlocale()), before)
  expect_gt(.Machine$double.xmin / 2, 0)
})

test_that("an interrupt stops a fit, and R goes on", {
  data <- people()
  seconds <- system.time(
    outcome <- tryCatch({
      system(sprintf("(sleep 0.5; kill -INT %d)", Sys.getpid()), wait = FALSE)
      fit(data, "course", "wage", model = endless, threads = 2)
    }, interrupt = function(condition) "stopped")
  )[["elapsed"]]
  expect_identical(outcome, "stopped")
  expect_lt(seconds, 10)
  expect_s3_class(quick_fit(data), "elsewise_fit")
})

test_that("a long fit shows its time left, if asked", {
  data <- people()
  old <- options(elsewise.progress = TRUE)
  on.exit(options(old))
  system(sprintf("(sleep 3; kill -INT %d)", Sys.getpid()), wait = FALSE)
  shown <- capture.output(type = "message", invisible(
    tryCatch(fit(data, "course", "wage", model = endless), interrupt = identity)
  ))
  expect_match(paste(shown, collapse = ""), "elsewise: fit, about [0-9]+ s more *\r +\r?$")
})

test_that("a thousand fits do not grow the process", {
  data <- people(60)[-2]
  resident_after <- function(fits) {
    for (i in seq_len(fits)) {
      predict(quick_fit(data, pipeline = list(aipw = "off")), data)
    }
    gc()
    4096 * scan("/proc/self/statm", quiet = TRUE)[2]
  }
  before <- resident_after(100)
  expect_lt(resident_after(1000) - before, 4e6)
})

test_that("only run starts the command", {
  package <- asNamespace("elsewise")
  suppressMessages(trace("command", quote(stop("started")), where = package, print = FALSE))
  on.exit(suppressMessages(untrace("command", where = package)))
  fitted <- quick_fit()
  folder <- save_fit(fitted, tempfile())
  expect_identical(readLines(report(fitted, tempfile())),
                   readLines(file.path(folder, "report.html")))
  expect_identical(summary(load_fit(folder))$text, summary(fitted)$text)
})

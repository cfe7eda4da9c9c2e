test_that("a fit survives saveRDS and a folder", {
  fitted <- quick_fit()
  saveRDS(fitted, path <- tempfile())
  for (again in list(readRDS(path), load_fit(save_fit(fitted, tempfile())))) {
    expect_identical(predict(again, people()), predict(fitted, people()))
    expect_equal(again$estimates, fitted$estimates)
  }
})

test_that("saving again replaces only the earlier save", {
  folder <- save_fit(quick_fit(), tempfile())
  writeLines("mine", notes <- file.path(folder, "notes.txt"))
  second <- quick_fit(seed = 2, model = "constant")
  save_fit(second, folder)
  expect_identical(predict(load_fit(folder), people()), predict(second, people()))
  expect_identical(readLines(notes), "mine")
  expect_error(save_fit(second, tempdir()), "not empty", class = "elsewise_input_error")
})

test_that("a study runs, and its best model is loaded", {
  writeLines(c("version: 1", "dataset: {use: csv, with: {treatment: course, outcome: wage}}",
               "models: {flat: constant, sloped: linear}"), study <- tempfile())
  data <- transform(people(), wage = wage + (course == "taken") * age / 2)
  out <- run(study, tempfile(), list(dataset.with.path = csv_of(data)), jobs = 1, verbose = FALSE)
  expect_match(load_fit(out)$notes[1], "using sloped")
  expect_lt(sd(predict(load_fit(out, "flat"), data)$effect), 1e-4)
  expect_error(load_fit(out, "none"), "flat, sloped", class = "elsewise_input_error")
  expect_error(run(study, tempfile()), "path", class = "elsewise_input_error")
})

# The effect is 1 at the age of 20 and 3 at 60, and age confounds it.
people <- function(rows = 400) {
  set.seed(1)
  age <- round(runif(rows, 20, 60), 2)
  taken <- runif(rows) < age / 80
  data.frame(
    age = age, area = sample(c("city", "coast", "hills"), rows, replace = TRUE),
    course = ifelse(taken, "taken", "none"),
    wage = round(age / 4 + taken * age / 20 + rnorm(rows), 3)
  )
}

quick_fit <- function(data = people(), ..., model = "linear") {
  fit(data, "course", "wage", ..., model = model, threads = 1)
}

csv_of <- function(data) {
  path <- tempfile(fileext = ".csv")
  write.csv(data, path, row.names = FALSE, fileEncoding = "UTF-8")
  path
}

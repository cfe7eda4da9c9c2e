# A user's script. It runs in tests/v2, and saves into the folder that it is given.
library(elsewise)
out <- commandArgs(trailingOnly = TRUE)
people <- read.csv("people.csv", stringsAsFactors = TRUE)
new <- read.csv("rows.csv")

fitted <- suppressWarnings(classes = "elsewise_warning", fit(
  people, treatment = "arm", outcome = "score", covariates = c("age", "region"), cluster = "clinic",
  model = list(use = "linear", with = list(penalty = 1)),
  estimators = list(on_treated = list(use = "aipw", with = list(target = "treated"))),
  policies = "epistemic", seed = 1, level = 0.9, threads = 1,
  pipeline = list(aipw = list(outcome = "linear", propensity = "linear"), propensity = "linear")
))
effect <- subset(fitted$estimates, estimator == "aipw" & quantity == "effect")
terms <- tidy(fitted)
stopifnot(
  effect$low > 1.5, effect$high < 2.5, length(fitted$notes) > 0L,
  confint(fitted)[1L, ] == c(effect$low, effect$high),
  c("term", "estimate", "std.error", "conf.low", "conf.high") %in% names(terms),
  any(grepl("drug", capture.output(summary(fitted)))),
  file.exists(report(fitted, tempfile(fileext = ".html")))
)
pdf(NULL)
plot(fitted)
plot(fitted, new)

advice <- predict(fitted, new, policy = "epistemic", reject_rate = 0.01, cost = c(drug = 2))
stopifnot(advice$recommendation == c("placebo", "drug", "withheld", "withheld"))
write.csv(predict(fitted, new), file.path(out, "rds.csv"), row.names = FALSE)
saveRDS(fitted, file.path(out, "fit.rds"), compress = FALSE)

again <- load_fit(save_fit(fitted, tempfile()))
doses <- run("doses.yaml", out = tempfile(), set = list(level = 0.9), jobs = 1, verbose = FALSE)
refusal <- tryCatch(fit(people, "absent", "score"), error = identity)
stopifnot(
  identical(predict(again, new), predict(fitted, new)),
  "slope" %in% load_fit(doses)$estimates$quantity,
  inherits(refusal, "elsewise_input_error")
)

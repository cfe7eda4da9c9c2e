# dbarts behind the protocol of docs/bridges.md. The plugin sends this script down `input`, after a
# line that defines `settings`.

unlink(tempdir(), recursive = TRUE) # now, since a killed R would leave it behind
if (!nzchar(system.file(package = "dbarts"))) {
  message("R lacks the package dbarts. Install it with install.packages(\"dbarts\"), ",
          "or with `conda install -c conda-forge r-dbarts`. ",
          "If it is in a library that your .Rprofile adds, name that in R_LIBS.")
  quit(status = 1)
}

output <- file("/dev/stdout", "wb", raw = TRUE)
sink(stderr())

reply <- function(lines, bytes = raw()) {
  writeLines(lines, output)
  writeBin(bytes, output)
  flush(output)
}

read_rows <- function(count) {
  values <- scan(text = readLines(input, count), sep = ",", quiet = TRUE)
  matrix(values, nrow = count, byrow = TRUE)
}

fit_model <- function(rows, seed) {
  y <- rows[, ncol(rows)]
  x <- rows[, -ncol(rows), drop = FALSE]
  varying <- which(apply(x, 2, function(column) any(column != column[1])))
  if (all(y == y[1]) || !length(varying)) {
    return(list(centre = mean(y), noise = sqrt(mean((y - mean(y))^2))))
  }
  x <- x[, varying, drop = FALSE]

  # dbarts would take a continuous outcome of 0 and 1 for a binary one.
  centre <- if (binary) 0 else mean(range(y))
  scale <- if (binary) 1 else diff(range(y))
  y <- (y - centre) / scale
  sigest <- if (!binary && ncol(x) + 1 >= nrow(x)) sd(y) else NA_real_
  set.seed(seed)
  fit <- do.call(dbarts::bart, c(list(x, y, sigest = sigest, keeptrees = TRUE, keepcall = FALSE,
                                      keeptrainfits = FALSE, verbose = FALSE), settings))
  fit$fit$storeState() # without this, the trees stay in C++ and are not serialised
  list(fit = fit, varying = varying, centre = centre, scale = scale,
       noise = if (binary) 0 else scale * sqrt(mean(fit$sigma^2)))
}

# A row for each draw. They are spread evenly over those kept, and moved to have the mean of all.
predict_draws <- function(model, x, draws) {
  if (is.null(model$fit)) {
    return(matrix(model$centre, draws, nrow(x)))
  }
  loadNamespace("dbarts")
  kept <- matrix(predict(model$fit, x[, model$varying, drop = FALSE], type = "bart"), ncol = nrow(x))
  to_outcome <- if (binary) pnorm else function(sums) model$centre + model$scale * sums
  if (draws == 1) {
    return(t(colMeans(to_outcome(kept))))
  }
  picked <- kept[1 + floor((seq_len(draws) - 0.5) * nrow(kept) / draws), , drop = FALSE]
  to_outcome(sweep(picked, 2, colMeans(kept) - colMeans(picked), "+"))
}

greeting <- strsplit(readLines(input, 1), " ")[[1]]
binary <- greeting[6] == "binary"
column_names <- readLines(input, sum(as.integer(greeting[3:4])))
reply("ready 1 draws")

while (length(line <- readLines(input, 1))) {
  words <- strsplit(line, " ")[[1]]
  numbers <- as.numeric(words[-1])
  if (words[1] == "fit") {
    reply(sprintf("note fitted by dbarts %s on R %s", packageDescription("dbarts")$Version,
                  getRversion()))
    model <- fit_model(read_rows(numbers[1]), numbers[2])
    state <- serialize(model, NULL, xdr = FALSE)
    reply(sprintf("state %.0f", length(state)), state)
  } else if (words[1] == "load") {
    model <- unserialize(readBin(input, "raw", numbers[1]))
    reply("loaded")
  } else {
    answers <- rbind(predict_draws(model, read_rows(numbers[1]), numbers[2]), model$noise)
    reply(apply(answers, 2, function(answer) paste(sprintf("%.17g", answer), collapse = ",")))
  }
}

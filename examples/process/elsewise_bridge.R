# Serves an R model to Elsewise. Copy this file beside your script; see docs/bridges.md.

bridge_input <- file("stdin", "rb")
bridge_output <- file("/dev/stdout", "wb", raw = TRUE)
sink(stderr()) # so that a stray print cannot pass for a reply

bridge_reply <- function(lines, bytes = raw()) {
  writeLines(lines, bridge_output, useBytes = TRUE)
  writeBin(bytes, bridge_output)
  flush(bridge_output)
}

bridge_lines <- function(count) readLines(bridge_input, count, encoding = "UTF-8")

bridge_numbers <- function(count) {
  matrix(scan(text = bridge_lines(count), sep = ",", quiet = TRUE), nrow = count, byrow = TRUE)
}

# Says how much of a fit is done, from 0 to 1.
progress <- function(done) bridge_reply(sprintf("progress %.4f", done))

# Adds a line to the run's notes, such as a package's version.
note <- function(text) bridge_reply(paste("note", gsub("[[:space:]]+", " ", text)))

# Answers requests until they end. Set `weights` if `fit` honours them.
#
# fit(rows) gets a list of x, y, columns, outcome, binary, weights, clusters and seed.
# predict(model, x, draws, seed) gives a list of `means` (rows, or rows x draws) and `noise`.
serve <- function(fit, predict, draws = FALSE, weights = FALSE) {
  greeting <- strsplit(bridge_lines(1), " ")[[1]]
  width <- sum(as.integer(greeting[3:4]))
  labels <- bridge_lines(width)
  bridge_reply(paste(c("ready 1", if (draws) "draws" else "point", "columns clusters",
                       if (weights) "weights"), collapse = " "))
  bridge_lines(1)
  fields <- strsplit(paste0(bridge_lines(width + 1), "\t"), "\t")
  columns <- setNames(as.data.frame(do.call(rbind, fields)), c("kind", "name", "level"))
  x_of <- function(table) `colnames<-`(table[, seq_len(width), drop = FALSE], labels)

  while (length(line <- bridge_lines(1))) {
    words <- strsplit(line, " ")[[1]]
    count <- as.numeric(words[2])
    if (words[1] == "fit") {
      table <- bridge_numbers(count)
      extra <- function(name) if (name %in% words) table[, width + match(name, words) - 2]
      set.seed(seed <- as.integer(words[3]))
      model <- fit(list(x = x_of(table), y = table[, width + 1], columns = columns[seq_len(width), ],
                        outcome = columns[width + 1, ], binary = greeting[6] == "binary",
                        weights = extra("weights"), clusters = extra("clusters"), seed = seed))
      state <- serialize(model, NULL)
      bridge_reply(sprintf("state %.0f", length(state)), state)
    } else if (words[1] == "load") {
      model <- unserialize(readBin(bridge_input, "raw", count))
      bridge_reply("loaded")
    } else {
      set.seed(seed <- as.integer(words[4]))
      answer <- predict(model, x_of(bridge_numbers(count)), as.integer(words[3]), seed)
      numbers <- matrix(sprintf("%.17g", cbind(answer$means, answer$noise)), nrow = count)
      bridge_reply(apply(numbers, 1, paste, collapse = ","))
    }
  }
}

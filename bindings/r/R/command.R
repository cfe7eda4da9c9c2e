# A study of many runs needs processes of its own, so `run` starts the `elsewise` command.

# Gives the lines that it printed, and its warnings. With `verbose`, its progress is shown.
command <- function(words, verbose = FALSE) {
  program <- system.file("engine", "elsewise", package = "elsewise", mustWork = TRUE)
  output <- tempfile()
  on.exit(unlink(output))
  line <- paste(c("exec", shQuote(c(program, words)), "2>&1 </dev/null >", shQuote(output)),
                collapse = " ")
  child <- pipe(line, "r")
  said <- character()
  tryCatch(
    while (length(text <- readLines(child, n = 1L, encoding = "UTF-8")) > 0L) {
      said <- c(said, text)
      if (verbose && !grepl("^(warning|error): ", text)) message(text)
    },
    # This gives the status as wait(2) does.
    finally = status <- close(child)
  )
  if (status != 0L) {
    error <- said[cumsum(startsWith(said, "error: ")) > 0L]
    error <- if (length(error) > 0L) error else sprintf("`elsewise %s` was stopped", words[1L])
    fail(sub("^error: ", "", paste(error, collapse = "\n")), status %/% 256L)
  }
  list(
    printed = readLines(output, encoding = "UTF-8"),
    warnings = sub("^warning: ", "", said[startsWith(said, "warning: ")])
  )
}

run <- function(pipeline, out = NULL, set = list(), jobs = NULL, force = FALSE, verbose = TRUE) {
  pipeline <- path_of(pipeline, "pipeline")
  if (is.null(out)) {
    out <- file.path("results", sub("(.)\\.[^.]*$", "\\1", basename(pipeline)))
  }
  set <- do.call(named_options, as.list(set))
  as_typed <- function(value) if (is.null(value)) "null" else to_yaml(value)
  changes <- rbind(rep("--set", length(set)),
                   sprintf("%s=%s", names(set), vapply(set, as_typed, "")))
  words <- c("run", pipeline, "--out", path_of(out, "out"), changes,
             if (!is.null(jobs)) c("--jobs", to_yaml(jobs)), if (force) "--force")
  said <- command(words, verbose)
  give_warnings(said$warnings)
  if (verbose) {
    writeLines(said$printed)
  }
  invisible(out)
}

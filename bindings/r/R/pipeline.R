# R's arguments as the YAML that the library reads.

# Only ASCII is left bare, so the locale has no effect.
quoted <- function(text) {
  codes <- utf8ToInt(as_utf8(text))
  characters <- sprintf("\\U%08x", codes)
  plain <- codes >= 32L & codes < 127L & !codes %in% utf8ToInt("\"\\")
  characters[plain] <- intToUtf8(codes[plain], multiple = TRUE)
  paste0("\"", paste(characters, collapse = ""), "\"")
}

scalar_yaml <- function(value) {
  if (is.logical(value) && !is.na(value)) {
    tolower(value)
  } else if (is.numeric(value)) {
    short <- sprintf("%.15g", value)
    if (is.finite(value) && as.double(short) != value) sprintf("%.17g", value) else short
  } else {
    quoted(paste(value))
  }
}

# A named list or vector is a map, without its NULLs. An unnamed list is a list even if it has one
# item.
to_yaml <- function(value) {
  if (!is.null(names(value))) {
    value <- Filter(Negate(is.null), as.list(value))
    pairs <- sprintf("%s: %s", vapply(names(value), quoted, ""), vapply(value, to_yaml, ""))
    paste0("{", paste(pairs, collapse = ", "), "}")
  } else if (is.list(value) || length(value) != 1L) {
    paste0("[", paste(vapply(as.list(value), to_yaml, ""), collapse = ", "), "]")
  } else {
    scalar_yaml(value)
  }
}

named_options <- function(...) {
  options <- list(...)
  if (length(options) > 0L && (is.null(names(options)) || !all(nzchar(names(options))))) {
    fail("give every option by name, as in control = \"placebo\"")
  }
  stats::setNames(options, as.character(names(options)))
}

# Labels each component with its plugin's name, unless it has a label.
labelled <- function(components) {
  if (length(components) == 0L) {
    return(NULL)
  }
  components <- if ("use" %in% names(components)) list(components) else as.list(components)
  uses <- vapply(components, function(each) paste(if (is.list(each)) each$use else each)[1L], "")
  labels <- sub("\\.so$", "", basename(uses))
  given <- nzchar(as.character(names(components)))
  labels[which(given)] <- names(components)[given]
  stats::setNames(components, labels)
}

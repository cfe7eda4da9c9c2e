# Data frames as the columns that the library reads.

count_of <- function(values) {
  if (inherits(values, c("POSIXlt", "data.frame"))) NROW(values) else NROW(unclass(values))
}

# as.data.frame knows another package's class only while that package is loaded.
from_list <- function(columns) {
  counts <- unique(vapply(columns, count_of, 0))
  if (length(counts) != 1L || is.null(names(columns)) || !any(vapply(columns, is.object, NA))) {
    return(as.data.frame(columns, optional = TRUE))
  }
  structure(columns, class = "data.frame", row.names = seq_len(counts))
}

as_table <- function(data) {
  if (is.matrix(data)) {
    data <- as.data.frame(data)
  } else if (is.list(data) && !is.data.frame(data)) {
    data <- if (is.object(data)) as.data.frame(data, optional = TRUE) else from_list(data)
  }
  if (!is.data.frame(data)) {
    fail(sprintf("the data is of class '%s'; give a data frame or a file's path", class(data)[1L]))
  }
  data
}

# In the C locale, R would not know that valid UTF-8 is UTF-8.
as_utf8 <- function(texts) {
  undeclared <- Encoding(texts) == "unknown" & validUTF8(texts)
  if (any(undeclared)) {
    Encoding(texts[undeclared]) <- "UTF-8"
  }
  enc2utf8(texts)
}

as_columns <- function(table) {
  columns <- lapply(as.list(table), as_column, nrow(table))
  stats::setNames(columns, as_utf8(as.character(names(table))))
}

# An option that names a column may hold its values instead, which this makes a column. Gives the
# `table`, and the `options` with its name.
with_role_columns <- function(table, options) {
  for (role in names(options)) {
    values <- options[[role]]
    is_names <- is.character(values) && all(values %in% names(table))
    if (count_of(values) < 2L || count_of(values) != nrow(table) || is_names) {
      next
    }
    # A column of the table, given by value, must not become a covariate as well.
    same <- names(table)[vapply(table, identical, NA, values)]
    name <- c(same, utils::tail(make.unique(c(names(table), role)), 1L))[1L]
    table[[name]] <- values
    options[[role]] <- name
  }
  list(table = table, options = options)
}

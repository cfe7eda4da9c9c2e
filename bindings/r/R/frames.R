# Data frames as the doubles and texts that the library reads.

as_table <- function(data) {
  if (is.matrix(data) || (is.list(data) && !is.data.frame(data))) {
    data <- as.data.frame(data, optional = !is.matrix(data))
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

as_column <- function(values, name, rows) {
  if (inherits(values, "POSIXt")) {
    values <- format(as.POSIXct(values), "%Y-%m-%d %H:%M:%S", tz = "UTC")
    if (all(endsWith(values, " 00:00:00"), na.rm = TRUE)) {
      values <- sub(" .*", "", values)
    }
  }
  if (!is.atomic(values) || length(values) != rows) {
    fail(sprintf("column '%s' holds a list or a matrix; give one value a cell", name))
  }
  if (inherits(values, "difftime")) {
    as.double(values, units = "days")
  } else if (is.numeric(values) && !inherits(values, "integer64")) {
    replace(as.double(unclass(values)), is.na(values), NA_real_)
  } else {
    as_utf8(as.character(values))
  }
}

# It would otherwise be read as amounts. One of 0 and 1 is a flag.
is_numbered_factor <- function(values) {
  numbers <- suppressWarnings(as.double(levels(values)))
  is.factor(values) && !anyNA(numbers) && !all(numbers %in% 0:1)
}

as_columns <- function(table) {
  columns <- Map(as_column, as.list(table), names(table), nrow(table))
  stats::setNames(columns, as_utf8(as.character(names(table))))
}

# These options name a column, so its values may be given in place of the name.
roles <- c("treatment", "dose", "outcome", "weights", "cluster", "propensity", "instrument")

# Makes such values a column. Gives the `table`, and the `options` with its name.
with_role_columns <- function(table, options) {
  for (role in intersect(roles, names(options))) {
    values <- options[[role]]
    if (length(values) < 2L || length(values) != nrow(table) || all(values %in% names(table))) {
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

# A vector as what an ew_typed_column holds; see <elsewise/frame.h>. Another package's class is read
# from its attributes, since its methods are there only while that package is loaded.

column_types <- c(plain = 0L, flags = 1L, dates = 2L, times = 3L)
seconds_a_day <- 86400

typed <- function(numbers = NULL, texts = NULL, type = "plain", is_category = FALSE, unit = NULL,
                  utc_offsets = NULL, problem = NULL) {
  list(numbers, if (!is.null(texts)) as_utf8(texts), column_types[[type]], is_category, unit,
       utc_offsets, problem)
}

bare <- function(values) {
  attributes(values) <- NULL
  values
}

numbers_in <- function(values) as.double(bare(values))

read_bare <- function(values) {
  values <- bare(values)
  if (is.logical(values)) {
    typed(as.double(values), as.character(values), "flags")
  } else if (is.character(values)) {
    typed(texts = values)
  } else {
    typed(as.double(values))
  }
}

read_timestamps <- function(values) {
  local <- as.POSIXlt(values)
  clock <- seconds_a_day * numbers_in(as.Date(local)) + 3600 * local$hour + 60 * local$min
  utc <- numbers_in(as.POSIXct(values))
  offsets <- round(clock + local$sec - utc)
  typed(utc, type = "dates", utc_offsets = replace(offsets, is.na(offsets), 0))
}

# A month is a twelfth of 365.25 days, as in lubridate's period_to_seconds.
read_period <- function(values) {
  part <- function(name) attr(values, name)
  days <- 365.25 * (part("year") + part("month") / 12) + part("day")
  typed(seconds_a_day * days + 3600 * part("hour") + 60 * part("minute") + numbers_in(values),
        unit = "s")
}

read_units <- function(values) {
  parts <- vapply(unclass(attr(values, "units")), paste, "", collapse = "*")
  unit <- paste(parts[nzchar(parts)], collapse = "/")
  typed(numbers_in(values), unit = if (nzchar(parts[["numerator"]])) unit)
}

read_spss <- function(values) {
  codes <- bare(values)
  range <- attr(values, "na_range")
  in_range <- if (is.null(range)) FALSE else codes >= range[1L] & codes <= range[2L]
  read_bare(replace(codes, codes %in% attr(values, "na_values") | in_range, NA))
}

# The first of a vector's classes that is here decides.
readers <- list(
  factor = function(values) {
    typed(texts = as.character(levels(values))[bare(values)], is_category = TRUE)
  },
  Date = function(values) typed(seconds_a_day * floor(numbers_in(values)), type = "dates"),
  POSIXct = read_timestamps,
  POSIXlt = read_timestamps,
  hms = function(values) typed(numbers_in(values), type = "times"),
  ITime = function(values) typed(numbers_in(values), type = "times", unit = "s"),
  difftime = function(values) {
    span <- .difftime(numbers_in(values), attr(values, "units"))
    typed(as.double(span, units = "days"), unit = "days")
  },
  Duration = function(values) typed(numbers_in(values), unit = "s"),
  Period = read_period,
  units = read_units,
  integer64 = function(values) do.call(typed, .Call(c_unpack_integers, values)),
  haven_labelled_spss = read_spss,
  haven_labelled = read_bare
)

# These add a label, an index or a way to print, and leave the values as they are.
wrappers <- c("AsIs", "labelled", "noquote", "glue", "ts", "zoo", "table", "pseries", "pillar_num",
              "pillar_char", "pillar_vctr", "vctrs_vctr", "fs_path", "matrix", "array", "numeric",
              "double", "integer", "logical", "character")

problem_of <- function(values, classes, rows) {
  is_known <- if (isS4(values)) classes[1L] %in% names(readers) else
    length(classes) == 0L || any(classes %in% names(readers))
  is_flat <- if ("POSIXlt" %in% classes) length(values) == rows else
    is.atomic(values) && length(unclass(values)) == rows
  if ("Surv" %in% classes) {
    paste("is a 'Surv'; give its time as the outcome and its status as `event`, in two columns,",
          "or `exclude` it")
  } else if (!is_flat) {
    "holds a list or a matrix; give one value a cell, or `exclude` it"
  } else if (!is_known || is.complex(values) || is.raw(values)) {
    sprintf(paste("is of the class '%s', which Elsewise does not know; convert it to numbers, text",
                  "or dates, or `exclude` it"), c(classes, typeof(values))[1L])
  }
}

as_column <- function(values, rows) {
  classes <- setdiff(oldClass(values), wrappers)
  problem <- problem_of(values, classes, rows)
  if (!is.null(problem)) {
    return(typed(rep(NA_real_, rows), problem = problem))
  }
  c(readers[intersect(classes, names(readers))], read_bare)[[1L]](values)
}

#!/usr/bin/env Rscript
# Prints the CPU seconds that R's did takes for an event study with its band and the overall effect,
# and then that effect. Reading FILE is not counted.
# usage: did_speed.R FILE FORMULA
words <- commandArgs(trailingOnly = TRUE)
if (!requireNamespace("did", quietly = TRUE)) quit()
rows <- read.csv(words[1])

spent <- system.time({
  cells <- did::att_gt("y", "year", "unit", "first", xformla = as.formula(words[2]), data = rows,
                       base_period = "universal")
  did::aggte(cells, "dynamic")
  overall <- did::aggte(cells, "simple")
})
cat(sum(spent[c("user.self", "sys.self")]), overall$overall.att, "\n")

\name{run}
\alias{run}
\title{Run a Study}
\description{
  Does every run of a pipeline that its results folder lacks, as \command{elsewise run} does. A
  study may have several models, sweeps and replicates.
}
\usage{
run(pipeline, out = NULL, set = list(), jobs = NULL, force = FALSE,
    verbose = TRUE)
}
\arguments{
  \item{pipeline}{The study's YAML file. It runs the plugins and programs that it names, so treat
    it as you would a script.}
  \item{out}{The results folder. By default \file{results/} and the pipeline's name.}
  \item{set}{Changes to the pipeline, as in \code{list(replicates = 3)}.}
  \item{jobs}{Runs at a time. By default, one for each core.}
  \item{force}{Whether to do again the runs that have finished.}
  \item{verbose}{Whether to print the progress and the summary.}
}
\value{The results folder, invisibly. \code{\link{load_fit}} opens it.}
\examples{
rows <- tempfile(fileext = ".csv")
write.csv(ToothGrowth, rows, row.names = FALSE)
study <- tempfile(fileext = ".yaml")
writeLines(c(
  "version: 1",
  "dataset: {use: csv, with: {treatment: supp, control: VC, outcome: len}}",
  "models: {linear: linear, constant: constant}"
), study)
out <- run(study, tempfile(), set = list(dataset.with.path = rows), jobs = 1)
load_fit(out)
}

# R's boot as a benchmark worker. harness/protocol.py describes the protocol, and
# datasets/bootstrap_cases.py the case.

library(boot)

compute_interval <- function(case, x) {
  n <- length(x)
  statistic <- function(x, rows) sum(x[rows]) / n
  type <- "perc"
  if (case$method == "studentized") {
    statistic <- function(x, rows) c(sum(drawn <- x[rows]) / n, var(drawn) / n)
    type <- "stud"
  }
  run_boot <- function(...) boot(x, R = case$replicate_count, parallel = "multicore", ncpus = 2, ...)
  set.seed(0)
  result <- switch(case$scheme,
    stratified = run_boot(statistic, strata = seq_len(n) %% 10),
    parametric = run_boot(mean, sim = "parametric", ran.gen = function(x, model) rlnorm(n)),
    run_boot(statistic, sim = case$scheme)
  )
  tail(c(boot.ci(result, type = type)[[4]]), 2)
}

requests <- file("stdin", "r")
while (length(line <- readLines(requests, 1))) {
  request <- jsonlite::fromJSON(line)
  if (is.null(request$open)) {
    start <- Sys.time()
    for (repetition in seq_len(request$repeat_count)) bounds <- compute_interval(case, x)
    seconds <- as.numeric(Sys.time() - start, units = "secs") / request$repeat_count
    cat(sprintf('{"fit": %.9f, "low": %.9f, "high": %.9f}\n', seconds, bounds[1], bounds[2]))
  } else {
    case <- jsonlite::fromJSON(request$open$model_path)
    x <- readBin(case$data_path, "double", case$value_count, endian = "little")
    cat("{}\n")
  }
  flush(stdout())
}

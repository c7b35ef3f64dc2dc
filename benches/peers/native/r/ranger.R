# ranger as a benchmark worker. harness/protocol.py describes the protocol.

library(ranger)
dyn.load(Sys.getenv("LD_PRELOAD")) # See preload/ranger_stages.cpp.

read_array <- function(job, array_name) {
  path <- file.path(job$data_directory, array_name)
  readBin(path, "double", file.size(path) / 8, endian = "little")
}

read_inputs <- function(job, array_name) {
  names <- list(NULL, paste0("x", seq_len(job$column_count)))
  matrix(read_array(job, array_name), ncol = job$column_count, byrow = TRUE, dimnames = names)
}

open_job <- function(job) {
  x <- read_inputs(job, "x_train")
  y <- read_array(job, "y_train")
  if (job$class_count > 0) y <- factor(y)
  x_test <- read_inputs(job, "x_test")
  model <- predicted <- NULL
  has_quantiles <- job$task == "quantiles"
  fit_forest <- function(...) {
    ranger(
      x = x, y = y, num.trees = job$tree_count, mtry = job$max_features, min.node.size = job$min_samples_leaf,
      num.threads = job$thread_count, verbose = FALSE, seed = 1, ...
    )
  }
  predict_test_rows <- function(...) {
    predict(model, x_test, num.threads = job$thread_count, verbose = FALSE, ...)$predictions
  }
  list(
    fit = function() model <<- fit_forest(oob.error = FALSE, quantreg = has_quantiles),
    explain = function() fit_forest(importance = "permutation"),
    predict = function() {
      predicted <<- if (has_quantiles) {
        predict_test_rows(type = "quantiles", quantiles = c(0.05, 0.5, 0.95))[, 2]
      } else {
        predict_test_rows()
      }
    },
    write_predictions = function() writeBin(as.numeric(as.character(predicted)), job$output_path, endian = "little")
  )
}

requests <- file("stdin", "r")
while (length(line <- readLines(requests, 1))) {
  request <- jsonlite::fromJSON(line)
  if (is.null(request$open)) {
    start <- Sys.time()
    stages <- replicate(request$repeat_count, {
      worker[[request$step]]()
      .C("last_stage", 0)[[1]]
    })
    seconds <- as.numeric(Sys.time() - start, units = "secs") / request$repeat_count
    alone <- if (request$step == "explain") sprintf(', "alone": %.9f', mean(stages)) else ""
    cat(sprintf('{"%s": %.9f%s}\n', request$step, seconds, alone))
  } else {
    worker <- open_job(request$open)
    cat("{}\n")
  }
  flush(stdout())
}

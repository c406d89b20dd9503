# Usage: Rscript peers.R PEER FOLDER. Prints seconds, score and leaves for each column of tests.csv.
arguments <- commandArgs(trailingOnly = TRUE)
peer <- arguments[1]
data <- read.csv(file.path(arguments[2], "data.csv"), na.strings = "", stringsAsFactors = TRUE)
tests <- read.csv(file.path(arguments[2], "tests.csv"))
names(data)[ncol(data)] <- "y"
suppressMessages(library(if (peer == "C5.0") "C50" else "rpart", character.only = TRUE))
set.seed(0)

# rpart is grown with its ten folds, then pruned where their error is least.
fit_rpart <- function(train, ...) {
  grown <- rpart(y ~ ., train, xval = 10, ...)
  if (nrow(grown$cptable) == 1) return(grown)
  prune(grown, cp = grown$cptable[which.min(grown$cptable[, "xerror"]), "CP"])
}

for (is_test in tests) {
  train <- data[is_test == 0, ]
  test <- data[is_test == 1, ]
  seconds <- system.time(model <- switch(peer,
    "C5.0" = C5.0(train[, -ncol(data)], train$y),
    "rpart" = fit_rpart(train, cp = 0, minsplit = 5),
    "rpart cp=1e-4" = fit_rpart(train, cp = 1e-4)
  ))[["elapsed"]]
  score <- if (is.factor(data$y)) {
    mean(predict(model, test, type = "class") == test$y)
  } else {
    mean((predict(model, test) - test$y)^2)
  }
  cat(seconds, score, if (peer == "C5.0") model$size else sum(model$frame$var == "<leaf>"), "\n")
}

# Prints a SHA-256 of every cell of every table in the R files under a folder, as R reads them:
#   Rscript checksums.R ../../../../shared/data > checksums.csv
# tests/unit/test_rdata.c computes the same from Varve's reading. Needs R 4.5.
cells <- function(x) {
  text <- if (is.numeric(x) || is.logical(x)) sprintf("n%.17g", as.double(x)) else paste0("t", enc2utf8(as.character(x)))
  ifelse(is.na(x), "missing", text)
}

checksum <- function(x, name) {
  if (is.data.frame(x)) {
    rows <- attr(x, "row.names")
    if (identical(rows, seq_len(nrow(x)))) rows <- NULL
  } else {
    rows <- if (is.matrix(x)) rownames(x) else names(x)
    x <- if (is.matrix(x)) as.data.frame(x) else setNames(list(x), name)
  }
  lines <- c(cells(as.character(rows)), unlist(Map(function(n, v) c(cells(n), cells(v)), names(x), x), use.names = FALSE))
  tools::sha256sum(bytes = charToRaw(paste0(lines, "\n", collapse = "")))
}

visit <- function(x, file, path) {
  if (is.list(x) && !is.data.frame(x)) {
    for (name in names(x)) visit(x[[name]], file, c(path, name))
  } else {
    cat(file, ",", paste(path, collapse = "/"), ",", checksum(x, tail(path, 1)), "\n", sep = "")
  }
}

folder <- commandArgs(TRUE)[1]
cat("file,object,sha256\n")
for (file in list.files(folder, "\\.(rda|rdata|rds)$", recursive = TRUE, ignore.case = TRUE)) {
  path <- file.path(folder, file)
  visit(if (grepl("rds$", file)) readRDS(path) else mget(load(path)), file, character())
}

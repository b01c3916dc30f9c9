# Writes this folder's files, all of invented data: `Rscript make_fixtures.R`, in a UTF-8 locale, with data.table.
# Most are not compressed, so that they also serve as seeds for the fuzzer.
keep <- function(x, name, ...) saveRDS(x, paste0(name, ".rds"), compress = FALSE, ...)

kinds <- data.frame(
  count = c(3L, NA, -7L), share = c(0.1, NA, -Inf), odd = c(NaN, 1e-300, 2^53), seen = c(TRUE, NA, FALSE),
  site = c("Hippopha\u00eb", NA, "NA"), blank = c("", " a ", "1"),
  biome = factor(c("steppe", NA, "forest")), rank = ordered(c("low", "high", "low"), c("low", "high")),
  day = as.Date(c("2001-02-03", NA, "1899-12-31")),
  moment = as.POSIXct(c("2001-02-03 04:05:06", NA, "1969-12-31 23:59:59"), tz = "Europe/Madrid"),
  row.names = c("A1", "A2", "A3"))
keep(kinds, "kinds_v2", version = 2)
keep(kinds, "kinds_v3", version = 3)

awkward <- c(1e5, 123456.7, 1e-4, 0.1 + 0.2, 1 / 3, -2.5e-10, 1e15, 1200000, NA, 0)
compact <- structure(list(
  up = 1:10, down = 5:-4, large = 3e9:(3e9 + 9), sorted = sort(c(9:1, 0.5)),
  wrapped = .Internal(wrap_meta(letters[1:10], 0L, 0L)), whole = as.character(99995:100004),
  real = as.character(awkward), fixed = local({
    before <- options(scipen = 100)
    on.exit(options(before))
    as.character(c(1e5, 1e-7, 3:10))
  })), class = "data.frame", row.names = as.character(11:20))
keep(compact, "compact")

latin1 <- iconv(c("Hippopha\u00eb", "S\u00e8vres"), "UTF-8", "latin1")
keep(setNames(data.frame(latin1), latin1[1]), "latin1")
Encoding(latin1) <- "unknown"
keep(data.frame(taxon = latin1), "unmarked_v2", version = 2)

counts <- matrix(c(1L, 0L, 4L, 9L, NA, 2L), 2, dimnames = list(c("S1", "S2"), c("Pinus", "Ulmus/Zelkova", "Poaceae")))
plain <- data.frame(x = c(1.5, 2.5, 3.5), y = c("a", "b", "c"))
nested <- plain
nested$scaled <- scale(plain$x)
nested$pair <- cbind(low = 1:3, high = 4:6)
nested$inner <- plain
as_int64 <- function(high, low) structure(
  readBin(writeBin(as.integer(rbind(low, high)), raw(), endian = "little"), "double", length(low), endian = "little"),
  class = "integer64")
wide <- structure(list(small = as_int64(c(1, NA), c(5, 0)), huge = as_int64(c(2^21, -1), c(1, -2))),
                  class = "data.frame", row.names = c(NA, -2L))
sites <- list(north = plain, "a/b" = plain[c(3, 1), ], list(counts = counts, bare = matrix(1:6 / 2, 2)),
              pH = c(S1 = 4.5, S2 = 6), tally = table(c("a", "b", "a")), nested = nested, wide = wide,
              none = plain[0, ])
save(sites, file = "lists.rda", compress = FALSE)

# A table among things that cannot be read.
compiled <- compiler::cmpfun(function(x, ...) for (i in x) if (i > 1) stop("evaluated") else function() sum(i))
scope <- new.env()
scope$self <- scope
delayedAssign("later", stop("evaluated"), assign.env = scope)
model <- lm(x ~ 1, plain)
setClass("Layer", representation(values = "numeric"))
layer <- new("Layer", values = 1)
cube <- array(1:8, c(2, 2, 2))
listed <- plain
listed$geometry <- I(list(1, 2, 3))
others <- list(1i, as.raw(1), quote(a + b), expression(1), sum, `if`, asNamespace("stats"), globalenv(), NULL)
wanted <- data.table::as.data.table(plain)
attr(wanted, "spec") <- structure(list(cols = list(compiled), scope), class = "col_spec")
save(compiled, scope, model, layer, cube, listed, others, wanted, file = "workspace.RData", compress = FALSE)

keep(plain, "ascii", ascii = TRUE)
keep(data.frame(row = 1:2e9), "endless")

# More rows than are spelt out to judge a table's form, in each layout, beside the same as text.
row <- 1:600
wide <- data.frame(sample = 1000 + row, MAT = replace(row / 8, c(500, 550), c(-9999, NA)), Pinus = row %% 7 / 2,
                   Betula = row %% 11, Quercus = row %% 3, Poaceae = 1 + row %% 5, Alnus = row %% 2)
wide$Total <- rowSums(wide[-(1:2)])
tall <- list(
  wide = wide,
  totalled = rbind(wide[-2], c(list(sample = "Total"), colSums(wide[-(1:2)]))),
  long = data.frame(sample = (row + 2) %/% 3, taxon = c("Pinus", "Betula", "Alnus"), count = row %% 13),
  turned = data.frame(taxon = paste("Pinus", row), A = row %% 7, B = row %% 4, C = row %% 9))
saveRDS(tall, "tall.rds", compress = "xz")
for (name in names(tall)) write.csv(tall[[name]], xzfile(paste0("tall_", name, ".csv.xz")), row.names = FALSE)

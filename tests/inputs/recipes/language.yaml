# Most of the recipe language in a small space, for the fuzzer to start from.
varve: 1
title: Sweeps of ${name}, at $$5
description: |
  Two lines
  of text.
seed: 7
params:
  name: "Hippopha\u00eb"
  limits: &limits {peak: 3, sites: 2}
  others: *limits
sweep:
  k: {from: 2, to: 6, by: 2}
  to: [percent, proportion]
  subset:
    all: {}
    high: {elevation: {from: 500}}
sweep_exclude:
  - {k: 4, to: percent}
stages:
  sheet:
    uses: ingest
    file: "counts_${to}.csv"
    taxa: {from: Abies, except: {match: "^Cyp.*$"}}
    marks: {"+": 0.5}
  kept: {uses: filter_samples, data: sheet, where: $subset, min_class_size: {biome: 5}}
  common: {uses: filter_taxa, data: kept, min_peak: $limits.peak, drop: [$name], export: true}
  shares: {uses: normalize, data: common, to: $to}
  folds: {uses: split, data: shares, method: kfold, k: $k, replicate: 2}
expect:
  - {stage: common, table: taxa, row: {taxon: Abies, to: percent, subset: all}, column: peak, value: 1.5, tolerance: 0.1, source: nowhere}

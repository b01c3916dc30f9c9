# yaml-language-server: $schema=../schemas/recipe.schema.json
varve: 1
title: Where the spread among an oak's projected ranges comes from
description: >-
  A replication of Iturbide, Bedia & Gutiérrez (2018), Tackling uncertainties of species distribution model
  projections with package mopa, The R Journal 10(1), 122-139, on their presences of the oak lineage H11 (Petit et
  al. 2002). The climate is not the paper's, whose file could not be had: its seven variables are taken from
  ISIMIP3 on half-degree cells, observed for 1980-2009 (Cucchi et al. 2020) and from five CMIP6 models under
  SSP5-8.5 for 2066-2095 (Lange 2019), in place of E-OBS and seven ENSEMBLES models.
seed: 1

params:
  lineage: H11
  predictors: [bio1, bio4, bio5, bio9, bio15, bio18, bio19]
  europe: {west: -12, east: 42, south: 33, north: 72}
  isimip: https://raw.githubusercontent.com/RS-eco/rISIMIP/83eb78e869ac8fcb504e192208d0b211c2970bb2/data
  ratio: 3       # mopa's prevalence of -0.5
  buffer_km: 30  # its buffer of 0.249 degrees
  paper: Iturbide et al. (2018)
  mopa: mopa 1.0.1 on this climate
  not_an_auc: >-
    The paper's figure is probably (1 + TSS) / 2, which is what an early mopa reported as AUC. On this climate mopa
    1.0.1 gives 0.947 for glm and 0.958 for mars.

sweep:
  sampling:
    RS: {method: random, profile: false}
    RSEP: {method: random, profile: true}
    RSEP k-means: {method: kmeans, profile: true}
  distance: {from: 270, to: 2670, by: 30}  # km, from the least with cells enough to half the background's diagonal
  draw: {from: 1, to: 10}
  learner: [glm, mars]
  climate:
    gfdl-esm4: {sha256: 7efbe8e64440aa38ef1ad00a486a4741d0cb2967749e9f936857b65af22dcbe3}
    ipsl-cm6a-lr: {sha256: 8237e14269363541dfc3cc73a3c16faa2f3f8d4666d6792bd0af9fd5e3b18634}
    mpi-esm1-2-hr: {sha256: ff017d6281abbd86692b02c48b7f1412b56696cecd4d040962ba9463c77b7e4d}
    mri-esm2-0: {sha256: 74b2360f8d5ba42f82e04203c25f5f8fb6666f2bc2878d520bfd2ff7cb484471}
    ukesm1-0-ll: {sha256: 444e4b78261a956b8ef6146d0ff61b4cd0a85e2c915adb76841c4a78a8ebd19b}

stages:
  # The presences, and the climate, which is published as tables of cells.
  oak:
    uses: ingest
    url: https://raw.githubusercontent.com/cran/mopa/1a7b0dc65a5020b2c48fe3918998d0218a8f8221/data/Oak_phylo2.rda
    sha256: 23f05b599c0f6aeab7930394f223e8fdb5c821c77d9abd64a8adf3af5daab321
    credit: Petit et al. (2002), Forest Ecology and Management 156, 5-26
    object: Oak_phylo2/${lineage}
    lon: x
    lat: y
    taxa: none
  baseline_table:
    uses: ingest
    url: ${isimip}/bioclim_gswp3-w5e5_obsclim_1995_landonly.rda
    sha256: 20558e9a926e9112481bff7935e8a5c6532fb91cf8dfd84484beb9f841a07ce6
    credit: ISIMIP; Cucchi et al. (2020), Earth System Science Data 12, 2097-2120; Lange et al. (2022), doi:10.48364/ISIMIP.982724
    lon: x
    lat: y
    taxa: none
  future_table:
    uses: ingest
    url: ${isimip}/bioclim_${climate}_ssp585_2080_landonly.rda
    sha256: $climate.sha256
    credit: ISIMIP3b; Lange (2019), Geoscientific Model Development 12, 3055-3070
    lon: x
    lat: y
    taxa: none
  baseline: {uses: rasterize, data: baseline_table, layers: $predictors, extent: $europe}
  future: {uses: rasterize, data: future_table, layers: $predictors, extent: $europe}

  # Ways to draw pseudo-absences: anywhere (RS), or only where the climate is unlike the oak's (RSEP).
  method_points:
    uses: pseudo_absences
    presences: oak
    background: baseline
    ratio: $ratio
    buffer_km: $buffer_km
    method: $sampling.method
    profile: $sampling.profile
  method_samples: {uses: extract, data: method_points, grid: baseline}
  method_folds: {uses: split, data: method_samples, method: kfold, k: 10, stratify: presence}
  method_fit: {uses: train, data: method_samples, target: presence, learner: $learner, weights: balanced}
  method_scores: {uses: evaluate, model: method_fit, split: method_folds}

  # The three-step method: RSEP, no further from the presences than it takes for AUC to level off.
  extent_points:
    uses: pseudo_absences
    presences: oak
    background: baseline
    ratio: $ratio
    buffer_km: $buffer_km
    profile: true
    max_distance_km: $distance
    map: false
  extent_samples: {uses: extract, data: extent_points, grid: baseline}
  extent_folds: {uses: split, data: extent_samples, method: kfold, k: 10, stratify: presence}
  extent_fit: {uses: train, data: extent_samples, target: presence, learner: $learner, weights: balanced}
  extent_scores: {uses: evaluate, model: extent_fit, split: extent_folds, bootstrap: 0}
  three_step: {uses: select_extent, model: extent_fit, scores: extent_scores, over: [distance]}
  three_step_map: {uses: predict, model: three_step, data: baseline}

  # The experiment: ten random draws, two learners and five futures.
  points:
    uses: pseudo_absences
    presences: oak
    background: baseline
    ratio: $ratio
    buffer_km: $buffer_km
    by_area: false  # as in mopa
    replicate: $draw
    map: false
  samples: {uses: extract, data: points, grid: baseline}
  folds: {uses: split, data: samples, method: kfold, k: 10, stratify: presence}
  fit: {uses: train, data: samples, target: presence, learner: $learner, weights: balanced}
  scores: {uses: evaluate, model: fit, split: folds}
  mean_scores: {uses: summarize, data: scores, table: metrics, over: [draw], columns: [auc, tss]}
  maps: {uses: predict, model: fit, data: future}
  draws_by_climates:
    uses: variance
    grids: maps
    over: [draw, climate]
    boxes:  # the PRUDENCE regions (Christensen & Christensen 2007)
      BI: {west: -10, east: 2, south: 50, north: 59}
      IP: {west: -10, east: 3, south: 36, north: 44}
      FR: {west: -5, east: 5, south: 44, north: 50}
      ME: {west: 2, east: 16, south: 48, north: 55}
      SC: {west: 5, east: 30, south: 55, north: 70}
      AL: {west: 5, east: 15, south: 44, north: 48}
      MD: {west: 3, east: 25, south: 36, north: 44}
      EA: {west: 16, east: 30, south: 44, north: 55}
  draws_by_learners: {uses: variance, grids: maps, over: [draw, learner], export: false}

  glm_minus_mars:
    uses: summarize
    data: draws_by_climates
    table: summary
    over: [learner]
    columns: [percent]
    by: [factor]
    contrast: {column: learner, first: glm, second: mars}

  # The draw matters little to glm and much to mars, so the paper keeps every glm and a single draw of mars.
  consensus:
    uses: ensemble
    grids: maps
    over: [draw, learner, climate]
    members: [{learner: glm}, {learner: mars, draw: 1}]
  maps_today: {uses: predict, model: fit, data: baseline}
  consensus_today:
    uses: ensemble
    grids: maps_today
    over: [draw, learner]
    members: [{learner: glm}, {learner: mars, draw: 1}]
  range: {uses: range_change, before: consensus_today, after: consensus, threshold: 0.5}

  # One random draw, audited, with the warmest future.
  audited_points: {uses: pseudo_absences, presences: oak, background: baseline, ratio: $ratio, buffer_km: $buffer_km, map: false}
  audited_samples: {uses: extract, data: audited_points, grid: baseline}
  audited_fit: {uses: train, data: audited_samples, target: presence, learner: $learner, weights: balanced}
  warmest_table:
    uses: ingest
    url: ${isimip}/bioclim_ukesm1-0-ll_ssp585_2080_landonly.rda
    sha256: 444e4b78261a956b8ef6146d0ff61b4cd0a85e2c915adb76841c4a78a8ebd19b
    credit: ISIMIP3b; Lange (2019), Geoscientific Model Development 12, 3055-3070
    lon: x
    lat: y
    taxa: none
  warmest: {uses: rasterize, data: warmest_table, layers: $predictors, extent: $europe}
  audit: {uses: audit, model: audited_fit, data: warmest}

  report:
    uses: report
    sections:
      - {stage: method_points, title: Three ways to draw pseudo-absences}
      - stage: method_scores
        title: Their scores
        caption: Profiling makes the absences easier to tell from the presences, so a higher AUC need not be a better model.
      - {stage: three_step, title: How far the background should reach}
      - {stage: three_step_map, title: The three-step models' maps}
      - {stage: scores, title: Scores over ten random draws, show: [scores]}
      - {stage: maps, title: Some of the hundred projections}
      - stage: draws_by_climates
        title: Draws against climate models
        caption: The regions are those of PRUDENCE, from the British Isles (BI) to eastern Europe (EA).
        show: [spread, shares, shares_by_region]
      - {stage: glm_minus_mars, title: How the two learners differ in those shares, caption: The first is glm and the second mars.}
      - {stage: draws_by_learners, title: Draws against learners, show: [shares]}
      - {stage: consensus_today, title: The consensus today}
      - {stage: consensus, title: The consensus for 2066-2095}
      - {stage: range, title: The change of range}
    hide: [extent_scores, mean_scores, maps_today]
    labels: {climate: Climate model, mean: Mean suitability, sd: Standard deviation, percent_draw: Draw, percent_climate: Climate model,
             percent_learner: Learner, percent_interaction: Interaction}

expect:
  # The tolerance is how far mopa's own TSS moves with the climate and the buffer: from 0.817 to 0.841 for glm.
  - {stage: mean_scores, row: {learner: glm, column: tss}, column: mean, value: 0.82, tolerance: 0.025, source: $paper}
  - {stage: mean_scores, row: {learner: mars, column: tss}, column: mean, value: 0.85, tolerance: 0.025, source: $paper}
  - {stage: mean_scores, row: {learner: glm, column: auc}, column: mean, value: 0.91, tolerance: 0.005, source: $paper,
     differs: $not_an_auc, ours: 0.952}
  - {stage: mean_scores, row: {learner: mars, column: auc}, column: mean, value: 0.92, tolerance: 0.005, source: $paper,
     differs: $not_an_auc, ours: 0.964}
  # The paper's finding: the climate model explains more of the spread for glm, over all and in each of eight regions.
  - {stage: glm_minus_mars, row: {factor: climate}, column: first_higher, value: 9, tolerance: 0, source: $paper}
  # mopa's shares and ours are two draws. The tolerance is two standard deviations of their difference: 2.83 times the
  # SD over seeds 1 to 20 (2.8 and 4.7).
  - {stage: draws_by_climates, row: {learner: glm, region: all, factor: climate}, column: percent, value: 88,
     tolerance: 8, source: $mopa}
  - {stage: draws_by_climates, row: {learner: mars, region: all, factor: climate}, column: percent, value: 54,
     tolerance: 13, source: $mopa}

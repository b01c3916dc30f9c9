# yaml-language-server: $schema=../schemas/recipe.schema.json
varve: 1
title: The impact of methodological decisions on climate reconstructions using WA-PLS
description: >
  A replication of Turner, Wei, Prentice & Harrison (2021), Quaternary Research 99, 341-356: winter cold
  (MTCO), summer warmth (GDD0) and moisture (the square root of MI) in the last glacial, from pollen, with
  every test of whether they can be trusted. The modern samples are the paper's (SMPDS; Harrison 2019).
  The fossil records are not the paper's, which came from the ACER database. They are Ioannina I (Bottema
  1974; another core from the basin of the paper's main example) and El Cañizar de Villarquemado
  (González-Sampériz et al. 2020).
seed: 1

params:
  github: https://raw.githubusercontent.com/special-uor
  embsecbio: ${github}/embsecbio/e280a0f6469940dc334daab2b1314b2fdf6de785/data
  significant_components: {type: wapls, components: auto, max_components: 5}
  three_components: {type: wapls, components: 3}
  names:
    url: ${github}/smpds/237e925ca587a59ec9f7902dc554c2cf3008680d/data-raw/smpdsv2_pollen_amalgamations.csv
    sha256: d0b8059ffc68c63283c8950eb8759fcde12725917551300580e06fa2e9cdd796

sweep:
  variable: [MTCO, GDD0, sqrtMI]
  training:
    full: {}
    EMPD: {source: [EMPD, EMPD/EMB]}
    EMB: {source: [EMB, EMPD/EMB]}
  record:
    # The `suspects` may be over-represented: pine travels far, and grasses and ferns outlast other pollen.
    Ioannina: {core: ioannina, suspects: {match: ^Pinus}}
    Villarquemado: {core: villarquemado, suspects: [Poaceae, Polypodiales]}

stages:
  # The modern samples. One file has the climate and the paper's 195 taxa; the other, in the same order, has
  # the taxa as they were counted and the database that each sample came from.
  modern_pollen:
    uses: ingest
    url: ${github}/fxTWAPLS/6e67d4eed14615e5e5792dafe558ba2d5bd56233/data/modern_pollen.rda
    sha256: 93c1445e195c76fa0561605aa74305c35afab9d1af34a1319a642ab55b066f78
    credit: SMPDS; Harrison (2019), doi:10.17864/1947.194, and Harrison (2020), doi:10.5281/zenodo.3605003
    id: row
    columns: [Tmin, gdd, MI]
    taxa: {from: Abies}
    units: proportion
  modern_counts:
    uses: ingest
    url: ${github}/smpds/2fee6e90aafd373c5cd64ee988163f1db772cf3f/data/SMPDSv1.rda
    sha256: 91da58a50f1fea12bbc64657221b426090feab872145cdcf410c82bb6057d89c
    credit: SMPDS; Harrison (2019), doi:10.17864/1947.194
    id: row
    columns: [entity_name, source]
    taxa: {from: Abies}
    units: counts
    blanks: zero
    missing: [assumed modern, <50] # among the ages
  with_sources: {uses: join, data: modern_pollen, with: modern_counts, taxa: drop}
  smpds:
    uses: derive
    data: with_sources
    columns: {MTCO: Tmin, GDD0: gdd, sqrtMI: sqrt(MI)}
  modern: {uses: filter_samples, data: smpds, where: $training}
  sites: {uses: sample_map, data: modern, colour: MTCO}

  # Ioannina I, from three tables of the EMBSeCBIO database. `file` is the name to give a local copy.
  embsecbio_counts:
    uses: ingest
    file: embsecbio_pollen_data.rda
    url: ${embsecbio}/pollen_data.rda
    sha256: e7b2e380dc349955f33557c233beb49d39def2b5db40b54d6767b203644b4676
    credit: The EMBSeCBIO database; for Ioannina I, Bottema (1974)
    layout: long
    id: ID_SAMPLE
    columns: none
    taxon_column: taxon_clean
    value_column: taxon_count
    units: counts
    blanks: zero
    duplicates: sum
  embsecbio_samples:
    uses: ingest
    file: embsecbio_sample.rda
    url: ${embsecbio}/sample.rda
    sha256: dd5b61cd50c147fb5753fc475c490cee1934b8331acac7e9b4d1d6d05d8ed238
    credit: The EMBSeCBIO database; for Ioannina I, Bottema (1974)
    id: ID_SAMPLE
    columns: [ID_ENTITY]
    taxa: none
  embsecbio_ages:
    uses: ingest
    file: embsecbio_age_model.rda
    url: ${embsecbio}/age_model.rda
    sha256: 1f661e5d112b59ed7b625a0bb5a4c7376193c99bed9278f8681476154fb8046e
    credit: The EMBSeCBIO database; for Ioannina I, Bottema (1974)
    id: ID_SAMPLE
    age: est_age_bacon_intcal20_median
    columns: none
    taxa: none
  ioannina_samples: {uses: filter_samples, data: embsecbio_samples, where: {ID_ENTITY: 1351}} # Ioannina I
  ioannina_ages: {uses: join, data: ioannina_samples, with: embsecbio_ages}
  ioannina_counts: {uses: join, data: embsecbio_counts, with: ioannina_ages, unmatched: drop}
  ioannina_taxa: {uses: filter_taxa, data: ioannina_counts, min_occurrences: 1}
  ioannina:
    uses: amalgamate
    data: ioannina_taxa
    table: {url: $names.url, sha256: $names.sha256, from: clean, to: amalgamated}
    # Where the published table, which is later than the paper, does not lead to the paper's taxa.
    merge:
      Adonis: [Adonis]
      Amaranthaceae: [Noaea type]
      Asteroideae: [Asteraceae (Tubuliflorae)]
      Caprifoliaceae: [Dipsacaceae]
      Dennstaedtiaceae: [Pteridium]
      Malvaceae: [Malva]
      Pinus (diploxylon): [Pinus]
    exclude: [Caltha, Cladium, Nigella, Vitis]

  # Villarquemado, which is published with its taxa amalgamated.
  iberia:
    uses: ingest
    url: ${github}/special.epd/77c7744a474364997f76112bc3af0c4c6d8309ef/data/IBERIA/IBERIA_pollen_v3.rda
    sha256: 8a95d9ef38750fb433c0c19ca1dd024df6926a38fe789c9b1e2b74d773c76bf9
    credit: For Villarquemado, González-Sampériz et al. (2020), Quaternary Science Reviews 242, 106425
    id: row
    age: IPE.age..cal.
    columns: [site_name]
    taxa: {from: Abies}
    units: counts
  villarquemado: {uses: filter_samples, data: iberia, where: {site_name: Villarquemado}}

  pollen_diagram: {uses: diagram, data: $record.core}

  # Every variable from every training set.
  fit: {uses: train, data: modern, target: $variable, learner: $significant_components}
  leave_one_out: {uses: split, data: modern, method: loo}
  scores: {uses: evaluate, model: fit, split: leave_one_out}
  reconstruction: {uses: predict, model: fit, data: $record.core, bootstrap: 1000}

  # The checks are on MTCO. The paper's figures on taxa are for three components, where the test allows four.
  winter_by_set: {uses: train, data: modern, target: MTCO, learner: $significant_components}
  winter: {uses: train, data: smpds, target: MTCO, learner: $significant_components}
  winter_3: {uses: train, data: smpds, target: MTCO, learner: $three_components}

  # Does the choice of training samples matter?
  training_sets: {uses: training_sets, model: winter_by_set, over: [training], data: $record.core}
  training_range:
    uses: training_range
    model: winter_by_set
    data: ioannina
    variables: [GDD0]
    site: {MTCO: 4.8, GDD0: 4968} # as at the core top of Ioannina II, which is in SMPDS
  training_density: {uses: training_density, model: winter, data: $record.core}
  training_gaps: {uses: training_gaps, model: winter_3, data: ioannina}

  # Are the fossil samples like the modern ones, and does the reconstruction beat those of random variables?
  analogues: {uses: analogues, model: winter, data: $record.core}
  significance: {uses: significance, model: winter, data: $record.core}

  # Does the choice of taxa matter?
  rare_taxa: {uses: predict, model: winter_3, data: ioannina, bootstrap: 1000}
  taxon_count: {uses: taxon_count, model: winter_3, data: ioannina}
  smpds_leave_one_out: {uses: split, data: smpds, method: loo}
  taxon_exclusion:
    uses: taxon_exclusion
    model: winter
    data: $record.core
    exclude: $record.suspects
    split: smpds_leave_one_out

  # Does merging them? The paper's own scheme is not published, so this is the later one of SMPDS v2.
  counts_with_climate: {uses: join, data: modern_counts, with: smpds, taxa: drop}
  merged:
    uses: amalgamate
    data: counts_with_climate
    table:
      url: $names.url
      sha256: $names.sha256
      from: clean
      to: amalgamated
      where: {included in: {match: SMPDSv1}}
  merged_common: {uses: filter_taxa, data: merged, min_occurrences: 10}
  merged_winter: {uses: train, data: merged_common, target: MTCO, learner: $three_components}
  amalgamation: {uses: amalgamation, model: merged_winter, parts: modern_counts}
  response_surface:
    uses: response_surface
    model: merged_winter
    parts: modern_counts
    taxa: [Artemisia, Asteroideae]
    max_parts: 2
    variables: [MTCO, sqrtMI, GDD0]
    slices: [1000, 3000, 5000]

  # All that in one line, with the tests for spatial autocorrelation, which the paper does not make.
  audit: {uses: audit, model: winter, data: ioannina}

  report:
    uses: report
    sections:
      - {stage: sites, title: The three training sets}
      - {stage: pollen_diagram, title: The two records}
      - {stage: scores, title: Leave-one-out scores, show: [scores, predicted, metrics]}
      - stage: reconstruction
        title: The reconstructions
        caption: Training sets with much the same scores give different climates.
        show: [reconstruction]
      - {stage: training_range, title: "Do the training sets span the climate?", show: [gradient, reconstructions]}
      - {stage: training_density, title: "Are there samples to spare?", show: [reconstructions]}
      - {stage: training_gaps, title: "Does any stretch of the gradient matter most?"}
      - {stage: analogues, title: "Are the fossil samples like modern ones?", show: [distances]}
      - {stage: significance, title: "Does the reconstruction beat random ones?"}
      - {stage: rare_taxa, title: Rare taxa, show: [coefficients]}
      - {stage: taxon_count, title: "How many taxa are enough?"}
      - {stage: taxon_exclusion, title: "Does it hang on particular taxa?"}
      - {stage: amalgamation, title: "Does merging taxa steady them?"}
      - {stage: response_surface, title: Merged taxa beside their parts}
    hide: [training_sets]
    labels:
      MTCO: MTCO (°C)
      GDD0: GDD0 (°C days)
      sqrtMI: √MI
      est_age_bacon_intcal20_median: Age (cal yr BP)
      IPE.age..cal.: Age (cal yr BP)

# The figures in the paper's text. A figure that follows from the data alone must round to the published one,
# so its tolerance is half of its last digit.
expect:
  - {stage: fit, table: summary, row: {variable: MTCO, training: full}, column: samples, value: 6458,
     source: the size of SMPDS}
  - {stage: fit, table: summary, row: {variable: MTCO, training: full}, column: predictors, value: 195,
     source: the taxa with ten occurrences}
  - {stage: fit, table: summary, row: {variable: MTCO, training: EMB}, column: samples, value: 1088,
     source: the size of the EMB set}
  - stage: fit
    table: summary
    row: {variable: MTCO, training: EMPD}
    column: samples
    value: 4575
    source: the size of the EMPD set
    ours: 4675
    differs: The published file has 4675 samples from EMPD, so the paper's figure is probably a misprint.

  - {stage: scores, row: {variable: MTCO, training: full, selected: true}, column: rmse, value: 4.82,
     tolerance: 0.005, source: MTCO from the full set}
  - {stage: scores, row: {variable: MTCO, training: full, selected: true}, column: r2, value: 0.7,
     tolerance: 0.05, source: MTCO from the full set}

  - {stage: training_gaps, table: gaps, row: {first: 647}, column: from, value: -14.6, tolerance: 0.05,
     source: where the gap of samples 647 to 1293 starts}

  - {stage: rare_taxa, table: coefficients, row: {taxon: Ulmus.Zelkova}, column: occurrences, value: 31,
     source: Ulmus/Zelkova}
  # An SD from 1000 resamples has a standard error of at least 2.2%, so two of them differ by 3.2% or more.
  # The tolerance is three times that.
  - {stage: rare_taxa, table: coefficients, row: {taxon: Ulmus.Zelkova}, column: sd, value: 14.7,
     tolerance: 1.4, source: Ulmus/Zelkova}

  # Another core from Ioannina has another list of taxa, so these two need not have agreed so closely.
  - {stage: taxon_exclusion, table: scores, row: {record: Ioannina, trial: fossil_only}, column: rmse,
     value: 5.80, tolerance: 0.005, source: MTCO from only the taxa found at Ioannina}
  - {stage: taxon_exclusion, table: scores, row: {record: Ioannina, trial: fossil_only}, column: r2,
     value: 0.55, tolerance: 0.005, source: MTCO from only the taxa found at Ioannina}

  - stage: training_sets
    table: pairs
    row: {record: Ioannina, first: EMPD, second: EMB}
    column: bias
    value: below 0
    source: EMB gives warmer winters than EMPD
    ours: 2.49
    tolerance: 0.005
    differs: On this core, which is not the paper's, EMPD gives the warmer winters.
  - stage: taxon_count
    table: counts
    row: {taxa: 78}
    column: levels_off
    value: true
    source: the reconstruction levels off near 80 taxa
    ours: false
    differs: On this core, which is not the paper's, the spread keeps falling as taxa are added.
  - stage: merged_winter
    table: summary
    column: predictors
    value: 195
    source: the taxa with ten occurrences after amalgamation
    ours: 208
    differs: The published table of names is later than the paper's, and merges otherwise.

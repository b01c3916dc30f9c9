# yaml-language-server: $schema=../schemas/recipe.schema.json
varve: 1
title: Paintings predict the distribution of dragonflies
description: >-
  The experiment of Fourcade, Besnard & Secondi (2018), Paintings predict the distribution of species, or the
  challenge of selecting environmental predictors and evaluation statistics, Global Ecology and Biogeography 27,
  245-256. Twenty paintings are stretched over Europe and used as if they were climate. The species and the
  pictures are not the paper's: these are the dragonflies of Kalkman et al. (2018), with ISIMIP3 climate and CRU
  elevations, and twenty other works in the public domain.
seed: 1

params:
  europe: {west: -12, east: 42, south: 33, north: 72}
  presences: 200
  background: 1000
  audited: Somatochlora alpestris
  peer: The same design on these twelve species, with maxnet 0.1.4 in R

sweep:
  # Every species on 50 or more land cells.
  species:
    [Aeshna affinis, Aeshna caerulea, Aeshna cyanea, Aeshna grandis, Aeshna isoceles, Aeshna juncea, Aeshna mixta,
     Aeshna serrata, Aeshna subarctica, Aeshna viridis, Anax ephippiger, Anax imperator, Anax parthenope,
     Boyeria irene, Brachythemis impartita, Brachytron pratense, Caliaeschna microstigma,
     Calopteryx haemorrhoidalis, Calopteryx splendens, Calopteryx virgo, Calopteryx xanthostoma,
     Ceriagrion tenellum, Chalcolestes parvidens, Chalcolestes viridis, Coenagrion armatum, Coenagrion caerulescens,
     Coenagrion hastulatum, Coenagrion johanssoni, Coenagrion lunulatum, Coenagrion mercuriale, Coenagrion ornatum,
     Coenagrion puella, Coenagrion pulchellum, Coenagrion scitulum, Cordulegaster bidentata, Cordulegaster boltonii,
     Cordulegaster heros, Cordulia aenea, Crocothemis erythraea, Enallagma cyathigerum, Epitheca bimaculata,
     Erythromma lindenii, Erythromma najas, Erythromma viridulum, Gomphus flavipes, Gomphus graslinii,
     Gomphus pulchellus, Gomphus simillimus, Gomphus vulgatissimus, Ischnura elegans, Ischnura graellsii,
     Ischnura pumilio, Lestes barbarus, Lestes dryas, Lestes macrostigma, Lestes sponsa, Lestes virens,
     Leucorrhinia albifrons, Leucorrhinia caudalis, Leucorrhinia dubia, Leucorrhinia pectoralis,
     Leucorrhinia rubicunda, Libellula depressa, Libellula fulva, Libellula quadrimaculata, Lindenia tetraphylla,
     Macromia splendens, Nehalennia speciosa, Onychogomphus forcipatus, Onychogomphus uncatus, Ophiogomphus cecilia,
     Orthetrum albistylum, Orthetrum brunneum, Orthetrum cancellatum, Orthetrum chrysostigma,
     Orthetrum coerulescens, Orthetrum nitidinerve, Orthetrum trinacria, Oxygastra curtisii,
     Platycnemis acutipennis, Platycnemis latipes, Platycnemis pennipes, Pyrrhosoma nymphula, Selysiothemis nigra,
     Somatochlora alpestris, Somatochlora arctica, Somatochlora flavomaculata, Somatochlora meridionalis,
     Somatochlora metallica, Sympecma fusca, Sympecma paedisca, Sympetrum danae, Sympetrum depressiusculum,
     Sympetrum flaveolum, Sympetrum fonscolombii, Sympetrum meridionale, Sympetrum pedemontanum,
     Sympetrum sanguineum, Sympetrum striolatum, Sympetrum vulgatum, Trithemis annulata]
  # Twelve of them, drawn at random.
  example:
    [Aeshna affinis, Boyeria irene, Calopteryx xanthostoma, Coenagrion scitulum, Crocothemis erythraea,
     Erythromma najas, Ischnura graellsii, Leucorrhinia caudalis, Nehalennia speciosa, Platycnemis pennipes,
     Somatochlora alpestris, Somatochlora flavomaculata]
  predictors: [real, paintings]
  folds:
    random: {method: kfold, k: 4, stratify: presence}
    blocks: {method: blocks, k: null, stratify: null}
  components: {from: 2, to: 12, by: 2}

stages:
  # Twenty real predictors: 19 bioclimatic variables and elevation, on half-degree cells.
  climate_table:
    uses: ingest
    url: https://raw.githubusercontent.com/RS-eco/rISIMIP/83eb78e869ac8fcb504e192208d0b211c2970bb2/data/bioclim_gswp3-w5e5_obsclim_1995_landonly.rda
    sha256: 20558e9a926e9112481bff7935e8a5c6532fb91cf8dfd84484beb9f841a07ce6
    credit: ISIMIP; Cucchi et al. (2020), Earth System Science Data 12, 2097-2120; Lange et al. (2022), doi:10.48364/ISIMIP.982724
    lon: x
    lat: y
    taxa: none
  elevation_table:
    uses: ingest
    url: https://raw.githubusercontent.com/special-uor/smpds/237e925ca587a59ec9f7902dc554c2cf3008680d/data/CRU_coords.rda
    sha256: af976a4fe311a02e1d3caa6dd706b489c0c01da35c921c520a13e2ae75581235
    credit: Mitchell & Jones (2005), International Journal of Climatology 25, 693-712
    taxa: none
  climate: {uses: rasterize, data: climate_table, extent: $europe}
  elevation: {uses: rasterize, data: elevation_table, like: climate}
  real: {uses: stack, grids: [climate, elevation], complete: true}

  # Twenty that mean nothing, in grey.
  paintings:
    uses: ingest_grid
    like: real
    files:
      - file: bruegel_harvesters.jpg
        url: https://raw.githubusercontent.com/google/wuffs/2560db99aa19c524880b56b0119cd8e979597490/test/data/harvesters.jpeg
        sha256: 13657e9d92363f1c5d7dda4535dcba3d7e4158d77dd6e8e7a128705c07f4d499
      - file: ciurlionis_castle.jpg
        url: https://raw.githubusercontent.com/Leonavici/Style_Transfer/4cb5f3533c13fced0bc3c6dc30fbef1e8b670b81/data/images/Pilies-pasaka.jpg
        sha256: 86bc36ae5d7241476bb58d9ca6377ba31d0b247f75d35c0ffdf828fed9ee529f
      - file: degas_dance_foyer.jpg
        url: https://raw.githubusercontent.com/hi-space/image-style-transfer/9de6e1ffc1358098abc7e3c1c6cd55ea3827b362/image/degas-the_dance_foyer_at_the_opera.jpg
        sha256: be33ef557a513b664f6d7ffa0e0cb53fcc126d5eaec9aef6f44a771bc1dff77b
      - file: gauguin_tahitian_women.jpg
        url: https://raw.githubusercontent.com/gordicaleksa/pytorch-neural-style-transfer/a244dc61797f920a62146d98de92384352a4d3a2/data/style-images/tahiti_guaguin.jpg
        sha256: 8486376e546d9940485bdfc6a2317e3829e232467f6a74c6659098f5ec64d0e6
      - file: gauguin_te_fare.jpg
        url: https://raw.githubusercontent.com/hi-space/image-style-transfer/9de6e1ffc1358098abc7e3c1c6cd55ea3827b362/image/gauguin-te_fare.jpg
        sha256: f16ce92eaeabc7967c28315b665f88f9be32bb51cc5c8bcba4ddf648bc12b255
      - file: hoitsu_cherry_tree.jpg
        url: https://raw.githubusercontent.com/titu1994/Neural-Style-Transfer/d09334855211579ea1adb9ad04f09fc8a7573850/images/inputs/style/japanese_flower_sakai_hoitsu.jpg
        sha256: c74972929a147b261cd8397dbb7f0c0dd5c4470184fff63c2fcf54080b9630cf
      - file: hokusai_great_wave.jpg
        url: https://raw.githubusercontent.com/lengstrom/fast-style-transfer/0d3d981f7ab948253d355585bdbdfa914247b4d0/examples/style/wave.jpg
        sha256: 54f19686bea5117c0bb68ce4425dbed4efafa3e8d7cafe35f0fae80b8223f4be
      - file: leonardo_mona_lisa.png
        url: https://raw.githubusercontent.com/fogleman/primitive/0373c216458be1c4b40655b796a3aefedf8b7d23/examples/monalisa.png
        sha256: ef2a7c06847935e519940e23db12160e1368576f9dff31a2d58e6e7e0041a4e1
      - file: monet_charing_cross.jpg
        url: https://raw.githubusercontent.com/hi-space/image-style-transfer/9de6e1ffc1358098abc7e3c1c6cd55ea3827b362/image/monet-charing_cross_bridge.jpg
        sha256: 4f18c545337eeac023cc5d35342c979a9daafae353b02df7c928086842199ab9
      - file: monet_san_giorgio.jpg
        url: https://raw.githubusercontent.com/hi-space/image-style-transfer/9de6e1ffc1358098abc7e3c1c6cd55ea3827b362/image/monet-san_giorgio_maggiore_at_dusk.jpg
        sha256: ad042ac7901946b6d4781978b3d04dd16f1cf9c01dd38a743c0de854df23c554
      - file: toulouse-lautrec_in_bed.png
        url: https://raw.githubusercontent.com/hi-space/image-style-transfer/9de6e1ffc1358098abc7e3c1c6cd55ea3827b362/image/toulouse-in_bed.png
        sha256: 3e777d5c036ee768709e5de2e4e0fb3cd45a17a73de59058d649d81d29f42ce2
      - file: turner_shipwreck.jpg
        url: https://raw.githubusercontent.com/jcjohnson/neural-style/07c4b8299f8fbdafec0c514fc820ff1d7ff62e46/examples/inputs/shipwreck.jpg
        sha256: 4f7cf34e3cd4a5daaf3f421f059ca9a01aaa2a3afd7243d6670c9c8bc001a213
      - file: vangogh_bedroom.jpg
        url: https://raw.githubusercontent.com/hi-space/image-style-transfer/9de6e1ffc1358098abc7e3c1c6cd55ea3827b362/image/vangogh-bedroom_in_arles.jpg
        sha256: 28eba52c0bf68a5e7f02f5eb7af6731bba25f5632951df859bc3d42ed3f458ae
      - file: vangogh_houses.jpg
        url: https://raw.githubusercontent.com/gordicaleksa/pytorch-neural-style-transfer/a244dc61797f920a62146d98de92384352a4d3a2/data/style-images/vg_houses.jpg
        sha256: a8c19caa86560dc690cd8b7693d956bd4e66c5f73de7310b4e7cf18fae043ec5
      - file: vangogh_night_cafe.jpg
        url: https://raw.githubusercontent.com/gordicaleksa/pytorch-neural-style-transfer/a244dc61797f920a62146d98de92384352a4d3a2/data/style-images/vg_la_cafe.jpg
        sha256: af361f26d92524b959967ca1dda27f4127e9a89a51fd23ae0e9cb88add859d62
      - file: vangogh_olive_trees.jpg
        url: https://raw.githubusercontent.com/gordicaleksa/pytorch-neural-style-transfer/a244dc61797f920a62146d98de92384352a4d3a2/data/style-images/vg_olive.jpg
        sha256: 5010a5df69376b0368faa2f2991b39a5fe77221689567c0df9c1a87b415806b3
      - file: vangogh_self_portrait.jpg
        url: https://raw.githubusercontent.com/gordicaleksa/pytorch-neural-style-transfer/a244dc61797f920a62146d98de92384352a4d3a2/data/style-images/vg_self.jpg
        sha256: 5f20d17cecdf061f35f8e45047205fc379f4f0ebedb9453d9d7c66b1dd2c0592
      - file: vangogh_starry_night.jpg
        url: https://raw.githubusercontent.com/titu1994/Neural-Style-Transfer/d09334855211579ea1adb9ad04f09fc8a7573850/images/inputs/style/starry_night.jpg
        sha256: 880d49b3409e0dac067c7ef35d0bac7ae445c5502c19072095edbaa075216f03
      - file: vangogh_wheat_field.jpg
        url: https://raw.githubusercontent.com/gordicaleksa/pytorch-neural-style-transfer/a244dc61797f920a62146d98de92384352a4d3a2/data/style-images/vg_wheat_field_cropped.jpg
        sha256: 40d57e0fa833da39e6f803beb5e971b195789dadea9528441c597e965ce4c727
      - file: vermeer_pearl_earring.jpg
        url: https://raw.githubusercontent.com/Leonavici/Style_Transfer/4cb5f3533c13fced0bc3c6dc30fbef1e8b670b81/data/images/Girl_with_a_pearl_earing.jpg
        sha256: eced5938db8b60d6885f37657ab81469dda647797852d3561f6d34bd2c396212
  axes: {uses: ordinate, data: $predictors, axes: 12}

  # The atlas has a row for each square and period. A few species have a second column, without the capital.
  atlas:
    uses: ingest
    url: https://raw.githubusercontent.com/RS-eco/edc/063ba94461158a1d328304f92e5b00935a06e5cb/data/kalkman_odonata_eur.rda
    sha256: 6a79857173fc90fc1001ae03ee918ca50f1ea91dd0b51593a6b0a75f9114f8e0
    credit: Kalkman et al. (2018), Hydrobiologia 811, 269-282
    id: row
    taxa: {after: Period}
    units: counts
    duplicates: sum
    columns: none
  named:
    uses: amalgamate
    data: atlas
    rules:
      - {match: '^anax (.+)', into: 'Anax $1'}
      - {match: '^coenagrion (.+)', into: 'Coenagrion $1'}
      - {match: '^erythromma (.+)', into: 'Erythromma $1'}
      - {match: '^libellula (.+)', into: 'Libellula $1'}
      - {match: '^sympecma (.+)', into: 'Sympecma $1'}
      - {match: '^sympetrum (.+)', into: 'Sympetrum $1'}
  on_land: {uses: extract, data: named, grid: real, layers: [elevation], as: columns}

  # The experiment. Both sets of predictors meet the same presences, background and folds.
  records: {uses: filter_samples, data: on_land, where: {$species: {above: 0}}}
  cells: {uses: clean_occurrences, data: records, grid: real, one_per_cell: true, at_most: $presences}
  places: {uses: pseudo_absences, presences: cells, background: real, count: $background, by_area: false, map: false}
  parts: {uses: split, data: places, method: $folds.method, k: $folds.k, stratify: $folds.stratify}
  samples: {uses: extract, data: places, grid: axes}
  fit: {uses: train, data: samples, target: presence, learner: {type: maxent}}
  scores: {uses: evaluate, model: fit, split: parts, bootstrap: 0}
  contest:
    uses: summarize
    data: scores
    table: metrics
    over: [species, predictors, folds]
    columns: [auc, tss]
    by: folds
    contrast: {column: predictors, first: real, second: paintings}
  spread:
    uses: plot
    data: scores
    table: metrics
    over: [species, predictors, folds]
    mark: boxes
    x: folds
    y: auc
    colour: predictors
    title: Held-out AUC of every species
    y_label: AUC

  # The same for the twelve, on more and more of the components.
  example_records: {uses: filter_samples, data: on_land, where: {$example: {above: 0}}}
  example_cells: {uses: clean_occurrences, data: example_records, grid: real, one_per_cell: true, at_most: $presences}
  example_places:
    {uses: pseudo_absences, presences: example_cells, background: real, count: $background, by_area: false, map: false}
  example_parts: {uses: split, data: example_places, method: $folds.method, k: $folds.k, stratify: $folds.stratify}
  example_samples: {uses: extract, data: example_places, grid: axes}
  example_fit:
    uses: train
    data: example_samples
    target: presence
    predictors: {from: PC1, to: "PC${components}"}
    learner: {type: maxent}
  example_scores: {uses: evaluate, model: example_fit, split: example_parts, bootstrap: 0}
  gap:
    uses: summarize
    data: example_scores
    table: metrics
    over: [example, predictors, folds, components]
    columns: [auc, tss]
    by: [folds, components]
    contrast: {column: predictors, first: real, second: paintings}
  gap_plot:
    uses: plot
    data: gap
    mark: lines
    x: components
    y: difference
    low: low
    high: high
    colour: folds
    facet: column
    title: What real predictors gain over paintings
    caption: Means over twelve species, with one standard error on each side.
    x_label: Predictors (principal components)
    y_label: Real minus paintings

  # What an audit makes of one species' model, on the real predictors.
  audited_records: {uses: filter_samples, data: on_land, where: {$audited: {above: 0}}}
  audited_cells: {uses: clean_occurrences, data: audited_records, grid: real, one_per_cell: true, at_most: $presences}
  audited_places: {uses: pseudo_absences, presences: audited_cells, background: real, count: $background, by_area: false}
  audited_samples: {uses: extract, data: audited_places, grid: real}
  audited_fit:
    uses: train
    data: audited_samples
    target: presence
    preprocess: [standardize, {pca: 12}]
    learner: {type: maxent}
  fakes: {uses: fake_predictors, model: audited_fit, grid: real}
  audit: {uses: audit, model: audited_fit, checks: {fake_predictors: fakes}}

  report:
    uses: report
    sections:
      - stage: spread
        title: Real predictors and paintings
        caption: Every species is modelled twice, on the same presences, background and folds.
      - {stage: contest, title: The mean difference, caption: The first is the real predictors and the second the paintings.}
      - {stage: gap_plot, title: With more and more predictors}
      - {stage: audited_places, title: One species}
      - {stage: fakes, title: Its model against fake predictors}
    hide: [axes, parts, scores, example_parts, example_scores, gap]

expect:
  # Other presences and another background are drawn here, hence the tolerance.
  - {stage: gap, row: {folds: random, components: 12, column: auc}, column: first, value: 0.871, tolerance: 0.04, source: $peer}
  - {stage: gap, row: {folds: random, components: 12, column: auc}, column: second, value: 0.858, tolerance: 0.04, source: $peer}
  - {stage: gap, row: {folds: blocks, components: 12, column: auc}, column: first, value: 0.765, tolerance: 0.04, source: $peer}
  - {stage: gap, row: {folds: blocks, components: 12, column: auc}, column: second, value: 0.728, tolerance: 0.04, source: $peer}

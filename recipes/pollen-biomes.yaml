# yaml-language-server: $schema=../schemas/recipe.schema.json
varve: 1
title: Pollen to biomes with eight classifiers
description: >-
  A replication of Sobol & Finkelstein (2018), Predictive pollen-based biome modeling using machine learning,
  PLOS ONE 13(8), e0202214, on their file of African surface samples (pollen from Gajewski et al. 2002, biomes
  from Olson et al. 2001). It is done twice: with the paper's tuned settings on the paper's test samples, and
  from the start, with a new test tenth and a new search.
seed: 42

params:
  min_peak: 3
  draws: 50
  paper: Sobol & Finkelstein (2018)
  solver: >-
    With the published settings scikit-learn 1.9 also gives our figure, not the paper's, which probably came from a
    solver that stopped elsewhere.
  forest: # the settings that the paper arrived at
    type: forest
    trees: 98
    criterion: entropy
    max_features: sqrt
    min_split_fraction: 0.007066305
    class_weight: balanced_subsample

sweep:
  # For each classifier, the settings that the paper arrived at and the ranges that its script searched.
  # Settings that cannot change a prediction, such as lda's solver, are not searched here.
  learner:
    lda:
      published: {type: lda}
      base: {type: lda}
      search: {}
    logistic:
      published: {type: logistic, C: 973.755518841459, intercept: false}
      base: {type: logistic}
      search:
        C: {uniform: [0, 1000]}
        intercept: [true, false]
        class_weight: [none, balanced]
        multiclass: [ovr, multinomial]
    bayes:
      published: {type: bayes, distribution: bernoulli, alpha: 0.97375551884146}
      base: {type: bayes}
      search:
        alpha: {uniform: [0, 1]}
        fit_prior: [true, false]
        distribution: [gaussian, multinomial, bernoulli]
    knn:
      published: {type: knn, k: 6, weights: distance, p: 1}
      base: {type: knn}
      search:
        k: {integer: [1, 9]}
        weights: [uniform, distance]
        p: {integer: [1, 3]}
    tree:
      published: {type: tree, criterion: entropy, splitter: random, max_features: sqrt, min_split_fraction: 0.031313293}
      base: {type: tree}
      search:
        criterion: [gini, entropy]
        splitter: [best, random]
        max_features: [sqrt, log2, all]
        min_split_fraction: {uniform: [0, 1]}
        class_weight: [none, balanced]
    forest:
      published: $forest
      base: {type: forest}
      search:
        trees: {integer: [10, 199]}
        criterion: [gini, entropy]
        max_features: [sqrt, log2, all]
        min_split_fraction: {uniform: [0, 1]}
        class_weight: [balanced, balanced_subsample]
    svm:
      published: {type: svm, kernel: poly, degree: 1, C: 21.234911067828, gamma: 617.482509627716}
      base: {type: svm}
      search:
        C: {uniform: [0.001, 100]}
        gamma: {uniform: [0.001, 1000]}
        kernel: [rbf, poly, sigmoid]
        degree: {integer: [1, 3]}
    mlp:
      published: {type: mlp, hidden: 200, activation: relu, alpha: 0.0174366429, learning_rate: 0.0001, batch_size: 32, epochs: 123}
      base: {type: mlp, learning_rate: 0.0001}
      search:
        hidden: [50, 100, 200]
        alpha: {uniform: [0, 0.1]}
        activation: [logistic, tanh, relu]
        batch_size: [32, 64, 128]
        epochs: {integer: [20, 199]}

stages:
  # The data: 1,109 samples of 5 biomes, and 107 taxa as proportions of the original sum.
  pollen:
    uses: ingest
    url: https://raw.githubusercontent.com/Betelgesse/PredictiveBiomeModelling/f79129befb64a778301dfaf3b4061d60772e671c/OlsenVeg.csv
    sha256: e5b05749d67d228082af0d9f33359d7e7959a4809bdf8884b01919a66ae3a93b
    credit: Sobol & Finkelstein (2018), PLOS ONE 13, e0202214, with pollen from Gajewski et al. (2002)
    id: OSN
    lon: LONG
    lat: LAT
    taxa: {from: ACANTHACEA}
    units: percent
  common_biomes:
    uses: filter_samples
    data: pollen
    min_class_size: {BIO_N: 10}
  common_taxa:
    uses: filter_taxa
    data: common_biomes
    min_peak: $min_peak
  samples:
    uses: normalize
    data: common_taxa
    to: proportion
    resum: false
  map:
    uses: sample_map
    data: samples
    colour: BIO_N
  ordination:
    uses: ordinate
    data: samples
    method: dca
    colour: BIO_N

  # The paper's settings, on the 111 samples that its script holds out.
  published_holdout:
    uses: split
    data: samples
    method: column
    column: sample
    test: [2, 15, 24, 31, 52, 59, 74, 85, 86, 90, 106, 127, 151, 158, 183, 186, 189, 240, 246, 259, 267, 268,
           283, 284, 286, 289, 294, 316, 346, 348, 350, 375, 382, 401, 402, 413, 416, 418, 423, 424, 428, 430,
           434, 447, 474, 483, 496, 517, 532, 539, 546, 551, 565, 587, 589, 598, 615, 616, 624, 629, 666, 669,
           676, 682, 686, 692, 712, 764, 790, 792, 836, 838, 845, 850, 853, 857, 872, 874, 876, 885, 887, 890,
           916, 927, 942, 943, 956, 959, 987, 989, 993, 1005, 1012, 1013, 1016, 1050, 1052, 1075, 1081, 1084,
           1086, 1090, 1101, 1115, 1132, 1134, 1146, 1167, 1181, 1184, 1192]
  published_fit:
    uses: train
    data: samples
    target: BIO_N
    learner: $learner.published
  published_scores:
    uses: evaluate
    model: published_fit
    split: published_holdout
  published_ranking:
    uses: compare
    scores: published_scores
    over: learner

  # The paper's procedure, from the start.
  holdout:
    uses: split
    data: samples
    method: holdout
    test_fraction: 0.1
    stratify: BIO_N
  search:
    uses: tune
    data: samples
    target: BIO_N
    split: holdout
    learner: $learner.base
    search: $learner.search
    draws: $draws
    folds: 10
  fit:
    uses: train
    data: samples
    tuned: search
  scores:
    uses: evaluate
    model: fit
    split: holdout
  ranking:
    uses: compare
    scores: scores
    over: learner
  drivers:
    uses: importance
    model: fit
    split: holdout
    top: 10

  # What the paper does not ask. Half of the samples share their coordinates with another, so random test
  # samples have close relatives in the training part. Blocks of 556 km are 5 degrees high; those on whole
  # degrees, which scikit-learn was given, have other edges and part the samples more harshly.
  forest: {uses: train, data: samples, target: BIO_N, learner: $forest}
  leakage: {uses: spatial_leakage, model: forest, sizes_km: [139, 278, 556]}
  coordinates_only: {uses: train, data: samples, target: BIO_N, predictors: [LONG, LAT], learner: $forest}
  coordinates_leakage: {uses: spatial_leakage, model: coordinates_only, sizes_km: [139, 278, 556]}
  with_squares: {uses: derive, data: samples, columns: {square: 100 * floor(LONG / 5) + floor(LAT / 5)}}
  five_degrees: {uses: split, data: with_squares, method: group, column: square, k: 10}
  five_degree_scores: {uses: evaluate, model: forest, split: five_degrees}
  coordinates_five_degree_scores: {uses: evaluate, model: coordinates_only, split: five_degrees}
  audit: {uses: audit, model: forest, checks: {spatial_leakage: leakage}}

  # The classical method, as the paper scores it: the confusion matrix of Jolly et al. (1998).
  jolly:
    uses: score_confusion
    classes: [DESE, STEP, SAVA, XERO, WAMF, TDFO, TSFO, TRFO]
    counts:
      - [5, 7, 0, 1, 0, 0, 0, 0]
      - [0, 126, 25, 14, 0, 1, 0, 0]
      - [0, 27, 206, 25, 3, 7, 3, 0]
      - [0, 2, 3, 98, 6, 0, 0, 0]
      - [0, 2, 2, 54, 140, 1, 0, 0]
      - [0, 3, 41, 8, 7, 21, 8, 2]
      - [0, 0, 2, 0, 4, 0, 32, 0]
      - [0, 0, 0, 0, 0, 0, 8, 13]

  report:
    uses: report
    sections:
      - {stage: map, title: The samples}
      - {stage: ordination, title: Their main gradients}
      - {stage: published_scores, title: The paper's settings on its test samples}
      - {stage: published_ranking, title: Which of those can be told apart}
      - {stage: search, title: A new search}
      - {stage: scores, title: Its settings on a new test tenth, show: [scores, metrics]}
      - {stage: ranking, title: Which of those can be told apart, show: [differences]}
      - {stage: drivers, title: The taxa that matter most, show: [importance]}
      - stage: leakage
        title: The forest far from its training samples
        caption: Half of the samples share their coordinates with another, which flatters a random test set.
        show: [designs]
      - {stage: coordinates_leakage, title: A forest that knows only the coordinates, show: [designs]}
      - {stage: jolly, title: The classical method}
    hide: [published_holdout, five_degrees, five_degree_scores, coordinates_five_degree_scores]
    labels: {BIO_N: Biome}

expect:
  # On the paper's test samples. Without randomness, the tolerance is the paper's rounding.
  - {stage: published_scores, row: {learner: lda}, column: accuracy, value: 0.77, tolerance: 0.005, source: $paper}
  - {stage: published_scores, row: {learner: lda}, column: precision, value: 0.80, tolerance: 0.005, source: $paper}
  - {stage: published_scores, row: {learner: lda}, column: f1, value: 0.79, tolerance: 0.005, source: $paper}
  - {stage: published_scores, row: {learner: lda}, column: kappa, value: 0.69, tolerance: 0.005, source: $paper}
  - {stage: published_scores, row: {learner: bayes}, column: accuracy, value: 0.78, tolerance: 0.005, source: $paper}
  - {stage: published_scores, row: {learner: bayes}, column: precision, value: 0.81, tolerance: 0.005, source: $paper}
  - {stage: published_scores, row: {learner: bayes}, column: f1, value: 0.78, tolerance: 0.005, source: $paper}
  - {stage: published_scores, row: {learner: bayes}, column: kappa, value: 0.71, tolerance: 0.005, source: $paper}
  - {stage: published_scores, row: {learner: knn}, column: accuracy, value: 0.79, tolerance: 0.005, source: $paper}
  - {stage: published_scores, row: {learner: knn}, column: precision, value: 0.80, tolerance: 0.005, source: $paper}
  - {stage: published_scores, row: {learner: knn}, column: f1, value: 0.79, tolerance: 0.005, source: $paper}
  - {stage: published_scores, row: {learner: knn}, column: kappa, value: 0.71, tolerance: 0.005, source: $paper}
  # With randomness, the paper's figure and ours are two draws. The tolerance is that rounding plus two standard
  # deviations of their difference: 2.83 times the SD over seeds 1 to 20 (in accuracy 0.054, 0.013 and 0.002).
  - {stage: published_scores, row: {learner: tree}, column: accuracy, value: 0.76, tolerance: 0.157, source: $paper}
  - {stage: published_scores, row: {learner: tree}, column: precision, value: 0.77, tolerance: 0.137, source: $paper}
  - {stage: published_scores, row: {learner: tree}, column: f1, value: 0.75, tolerance: 0.15, source: $paper}
  - {stage: published_scores, row: {learner: tree}, column: kappa, value: 0.66, tolerance: 0.207, source: $paper}
  - {stage: published_scores, row: {learner: forest}, column: accuracy, value: 0.86, tolerance: 0.04, source: $paper}
  - {stage: published_scores, row: {learner: forest}, column: precision, value: 0.85, tolerance: 0.038, source: $paper}
  - {stage: published_scores, row: {learner: forest}, column: f1, value: 0.85, tolerance: 0.039, source: $paper}
  - {stage: published_scores, row: {learner: forest}, column: kappa, value: 0.80, tolerance: 0.054, source: $paper}
  - {stage: published_scores, row: {learner: mlp}, column: accuracy, value: 0.77, tolerance: 0.011, source: $paper}
  - {stage: published_scores, row: {learner: mlp}, column: precision, value: 0.75, tolerance: 0.011, source: $paper}
  - {stage: published_scores, row: {learner: mlp}, column: f1, value: 0.76, tolerance: 0.011, source: $paper}
  - {stage: published_scores, row: {learner: mlp}, column: kappa, value: 0.67, tolerance: 0.013, source: $paper}
  # These two have no randomness, and get one or two more test samples right than in the paper.
  - {stage: published_scores, row: {learner: logistic}, column: accuracy, value: 0.82, tolerance: 0.001,
     differs: $solver, ours: 0.838, source: $paper}
  - {stage: published_scores, row: {learner: logistic}, column: precision, value: 0.82, tolerance: 0.001,
     differs: $solver, ours: 0.831, source: $paper}
  - {stage: published_scores, row: {learner: logistic}, column: f1, value: 0.81, tolerance: 0.001,
     differs: $solver, ours: 0.831, source: $paper}
  - {stage: published_scores, row: {learner: logistic}, column: kappa, value: 0.74, tolerance: 0.001,
     differs: $solver, ours: 0.770, source: $paper}
  - {stage: published_scores, row: {learner: svm}, column: accuracy, value: 0.77, tolerance: 0.001,
     differs: $solver, ours: 0.784, source: $paper}
  - {stage: published_scores, row: {learner: svm}, column: precision, value: 0.79, tolerance: 0.001,
     differs: $solver, ours: 0.806, source: $paper}
  - {stage: published_scores, row: {learner: svm}, column: f1, value: 0.75, tolerance: 0.001,
     differs: $solver, ours: 0.790, source: $paper}
  - {stage: published_scores, row: {learner: svm}, column: kappa, value: 0.67, tolerance: 0.001,
     differs: $solver, ours: 0.704, source: $paper}
  # With another test tenth and another search. Over seeds 1 to 20 the SD of accuracy is 0.040, pooled over the
  # learners, so by the same rule the tolerance is 0.118. That width is the finding: 111 samples say little.
  - {stage: scores, row: {learner: lda}, column: accuracy, value: 0.77, tolerance: 0.118, source: $paper}
  - {stage: scores, row: {learner: logistic}, column: accuracy, value: 0.82, tolerance: 0.118, source: $paper}
  - {stage: scores, row: {learner: bayes}, column: accuracy, value: 0.78, tolerance: 0.118, source: $paper}
  - {stage: scores, row: {learner: knn}, column: accuracy, value: 0.79, tolerance: 0.118, source: $paper}
  - {stage: scores, row: {learner: tree}, column: accuracy, value: 0.76, tolerance: 0.118, source: $paper}
  - {stage: scores, row: {learner: forest}, column: accuracy, value: 0.86, tolerance: 0.118, source: $paper}
  - {stage: scores, row: {learner: svm}, column: accuracy, value: 0.77, tolerance: 0.118, source: $paper}
  - {stage: scores, row: {learner: mlp}, column: accuracy, value: 0.77, tolerance: 0.118, source: $paper}
  - {stage: jolly, column: accuracy, value: 0.71, tolerance: 0.005, source: $paper}
  - {stage: jolly, column: kappa, value: 0.63, tolerance: 0.005, source: $paper}
  # Not the paper's figures: the forest under three designs of folds. By the same rule, the SDs are 0.005, 0.007 and
  # 0.012 from pollen, and 0.003, 0.008 and 0.015 from coordinates.
  - {stage: leakage, table: designs, row: {folds: random}, column: accuracy,
     value: 0.807, tolerance: 0.015, source: scikit-learn}
  - {stage: leakage, table: designs, row: {folds: places}, column: accuracy,
     value: 0.768, tolerance: 0.02, source: scikit-learn}
  - {stage: five_degree_scores, column: accuracy, value: 0.605, tolerance: 0.034, source: scikit-learn}
  - {stage: coordinates_leakage, table: designs, row: {folds: random}, column: accuracy,
     value: 0.936, tolerance: 0.009, source: scikit-learn}
  - {stage: coordinates_leakage, table: designs, row: {folds: places}, column: accuracy,
     value: 0.899, tolerance: 0.023, source: scikit-learn}
  - {stage: coordinates_five_degree_scores, column: accuracy, value: 0.542, tolerance: 0.043, source: scikit-learn}

# Settings that have parsers or checks of their own, for the fuzzer to start from.
varve: 1
sweep:
  learner:
    - {type: forest, trees: 9, max_features: sqrt}
    - {type: wapls, components: auto}
    - {type: svm, kernel: poly, degree: 2}
    - {type: mlp, hidden: [4, 2]}
    - knn
stages:
  all: {uses: simulate}
  merged: {uses: amalgamate, data: all, rules: {match: '^Pinus', into: Pines}}
  more: {uses: derive, data: merged, columns: {root: sqrt(a + 9) / -2}}
  folds: {uses: split, data: more, method: holdout, test_fraction: 0.3}
  fit: {uses: train, data: more, target: root, learner: $learner, preprocess: [sqrt]}
  scores: {uses: evaluate, model: fit, split: folds}
  rank: {uses: compare, scores: scores, over: learner}
  search: {uses: tune, data: more, target: root, learner: knn, search: {k: {integer: [1, 9]}, p: {uniform: [1, 2]}, weights: [distance]}}
  listed: {uses: tune, data: more, target: root, learner: svm, candidates: [{C: 2}]}
  report: {uses: report}

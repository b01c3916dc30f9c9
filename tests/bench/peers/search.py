"""Scores candidates with scikit-learn. Arguments: the pollen, the split, a learner, its candidates as JSON."""

import csv
import json
import sys
import time
import warnings

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier


def typed(text):
    try:
        return json.loads(text)
    except ValueError:
        return None if text in ("none", "all") else text


def estimator(learner, s):
    if learner == "bayes":
        counts = {"bernoulli": BernoulliNB, "multinomial": MultinomialNB}.get(s["distribution"])
        return counts(alpha=s["alpha"], fit_prior=s["fit_prior"]) if counts else GaussianNB()
    if learner == "knn":
        return KNeighborsClassifier(s["k"], weights=s["weights"], p=s["p"])
    if learner == "logistic":
        model = LogisticRegression(C=s["C"], fit_intercept=s["intercept"], class_weight=s["class_weight"])
        return OneVsRestClassifier(model) if s["multiclass"] == "ovr" else model
    if learner == "svm":
        return SVC(C=s["C"], gamma=s["gamma"], kernel=s["kernel"], degree=s["degree"], max_iter=10_000_000)
    if learner == "mlp":
        return MLPClassifier((s["hidden"],), s["activation"], alpha=s["alpha"], batch_size=s["batch_size"],
                             learning_rate_init=s["learning_rate"], max_iter=s["epochs"], random_state=0)
    growth = dict(criterion=s["criterion"], max_features=s["max_features"], class_weight=s["class_weight"],
                  min_samples_split=s["min_split_fraction"], random_state=0)
    if learner == "tree":
        return DecisionTreeClassifier(splitter=s["splitter"], **growth)
    return RandomForestClassifier(s["trees"], **growth)


def main(pollen, split, learner, candidates):
    with open(split) as file:
        folds = {row["OSN"]: int(row["fold"] or -1) for row in csv.DictReader(file)}
    with open(pollen, encoding="latin-1") as file:
        header, *rows = csv.reader(file)
    rows = [row for row in rows if row[0] in folds]
    x = np.array([row[header.index("ACANTHACEA"):] for row in rows], dtype=float)
    x = x[:, x.max(axis=0) > 3] / 100
    y = np.unique([row[header.index("BIO_N")] for row in rows], return_inverse=True)[1]
    fold = np.array([folds[row[0]] for row in rows])
    parts = [((fold >= 0) & (fold != f), fold == f) for f in np.unique(fold[fold >= 0])]
    parts = [(x[train], y[train], x[test], y[test]) for train, test in parts]

    warnings.simplefilter("ignore")
    start, best = time.perf_counter(), 0
    for candidate in json.loads(candidates):
        settings = {name: typed(value) for name, value in candidate.items()}
        scores = [np.mean(estimator(learner, settings).fit(a, b).predict(c) == d) for a, b, c, d in parts]
        best = max(best, np.mean(scores))
    print(json.dumps({"seconds": time.perf_counter() - start, "best": best}))


main(*sys.argv[1:])

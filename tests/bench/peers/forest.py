"""Fits scikit-learn's forest, or Intel's, and prints the seconds of fitting alone and the held-out score.

Arguments: sklearn or sklearnex, the folder of train.csv and test.csv, trees, features for each split, repeats.
"""

import importlib
import sys
import time

import numpy
import pandas

package, folder = sys.argv[1:3]
trees, features, repeats = map(int, sys.argv[3:])
ensemble = importlib.import_module(f"{package}.ensemble")
train, test = (pandas.read_csv(f"{folder}/{part}.csv", index_col="id") for part in ("train", "test"))
target, truth = train.pop("target").to_numpy(), test.pop("target").to_numpy()
classes = target.dtype == object
if classes:
    codes = numpy.unique(numpy.concatenate([target, truth]), return_inverse=True)[1]
    target, truth = codes[: len(target)], codes[len(target) :]
# Both work in single precision, so they are spared the conversion.
x = numpy.ascontiguousarray(train, dtype=numpy.float32)

kind = ensemble.RandomForestClassifier if classes else ensemble.RandomForestRegressor
seconds = []
for _ in range(repeats):
    forest = kind(n_estimators=trees, max_features=features, n_jobs=1, random_state=1)
    start = time.perf_counter()
    forest.fit(x, target)
    seconds.append(time.perf_counter() - start)

predicted = forest.predict(test.to_numpy(dtype=numpy.float32))
print(min(seconds), numpy.mean(predicted == truth) if classes else numpy.sqrt(numpy.mean((predicted - truth) ** 2)))

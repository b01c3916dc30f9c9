"""Maxent beside R's maxnet, both with their defaults, on one thread.

Varve's time is that of the whole command, which loads the cached dataset, fits and stores the model. maxnet's
is that of fitting alone. Both then predict the same further samples. Name cases as arguments to run only those.
"""

import csv
import io
import math
import random
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

import harness

RECIPE = """varve: 1
stages:
  samples: {uses: ingest, file: train.csv, id: id, taxa: {after: presence}, units: other}
  further: {uses: ingest, file: test.csv, id: id, taxa: {after: presence}, units: other}
  fit: {uses: train, data: samples, target: presence, learner: {type: maxent}}
  predicted: {uses: predict, model: fit, data: further}
"""


@dataclass
class Case:
    title: str
    train: list  # of (presence, values)
    test: list
    with_peer: bool = True


def oak():
    with open(harness.shared("reference/sdm/oak_h11_table.csv")) as file:
        rows = list(csv.DictReader(file))
    bands = [name for name in rows[0] if name.startswith("bio")]
    samples = [(row["fold"], (int(row["presence"]), [float(row[band]) for band in bands])) for row in rows]
    train = [sample for fold, sample in samples if fold != "1"]
    return Case("Oak", train, [sample for fold, sample in samples if fold == "1"])


def climates(presences, background, predictors):
    """A species with an optimum, among correlated and partly skewed predictors."""
    rng = random.Random(predictors)
    loadings = [[rng.gauss(0, 1) for _ in range(4)] for _ in range(predictors)]

    def site(presence):
        while True:
            a, b, c, d = gradients = [rng.gauss(0, 1) for _ in range(4)]
            if not presence or rng.random() < 1 / (1 + math.exp(3 * (a - 0.5) ** 2 + 2 * b * b - c * d)):
                break
        values = [sum(map(math.prod, zip(row, gradients))) + rng.gauss(0, 0.5) for row in loadings]
        return presence, [300 * math.exp(value / 4) if j % 2 else 10 + 3 * value for j, value in enumerate(values)]

    train = [site(1) for _ in range(presences)] + [site(0) for _ in range(background)]
    return train, [site(number % 2) for number in range(1000)]


def usual():
    return Case("Simulated climates", *climates(300, 10_000, 7))


def bioclim():
    return Case("Simulated climates", *climates(1000, 10_000, 19))


def tenfold():
    return Case("Simulated climates", *climates(3000, 100_000, 7), with_peer=False)


def write_case(folder, case):
    for part, samples in (("train", case.train), ("test", case.test)):
        with open(folder / f"{part}.csv", "w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["id", "presence", *(f"x{column}" for column in range(len(samples[0][1])))])
            for number, (presence, values) in enumerate(samples):
                writer.writerow([f"{part}{number}", presence, *(f"{value:.9g}" for value in values)])
    (folder / "recipe.yaml").write_text(RECIPE)


def run(case, installed):
    with harness.scratch() as name:
        folder = Path(name)
        write_case(folder, case)
        ours = harness.varve_stage(folder, "fit", ready=["samples"])
        shown = harness.varve(folder, "show", "recipe.yaml", "predicted").output
        seconds, theirs = None, []
        if installed and case.with_peer:
            output = harness.timed([harness.RSCRIPT, harness.HERE / "peers" / "maxent.R", folder]).output
            seconds, *theirs = map(float, output.split())
    presences = sum(presence for presence, _ in case.train)
    background = len(case.train) - presences
    shape = f"{presences:,} presences, {background:,} background, {len(case.train[0][1])} predictors"
    peers = {"maxnet": seconds} if case.with_peer else {}
    harness.compare(f"{case.title} ({shape})", ours.wall, peers, target=20)
    print(f"  varve's peak memory: {ours.megabytes:.0f} MB")
    if theirs:
        estimates = [float(row["estimate"]) for row in csv.DictReader(io.StringIO(shown))]
        print(f"  correlation of predictions: {statistics.correlation(estimates, theirs):.5f}")


CASES = {make.__name__: make for make in (oak, usual, bioclim, tenfold)}

if __name__ == "__main__":
    has_maxnet = harness.has_r("maxnet")
    for chosen in sys.argv[1:] or CASES:
        run(CASES[chosen](), has_maxnet)

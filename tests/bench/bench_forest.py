"""The forest beside scikit-learn, scikit-learn-intelex and ranger, on one thread.

Varve's time is that of the whole command, which loads the cached dataset, fits and stores the model. The
peers' is that of fitting alone. All grow the same number of full trees, try the same number of predictors at
each split, and are scored on the same held-out samples. Name cases as arguments to run only those.
"""

import csv
import gzip
import io
import math
import random
import sys
from dataclasses import dataclass
from pathlib import Path

import harness


@dataclass
class Case:
    title: str
    train: list  # of (target, values)
    test: list
    trees: int
    features: int
    units: str = "proportion"
    repeats: int = 3


def hold_out(samples):
    random.Random(1).shuffle(samples)
    return samples[len(samples) // 10 :], samples[: len(samples) // 10]


def africa():
    with open(harness.shared("reference/biome-classifiers/split.csv")) as file:
        parts = {row["OSN"]: row["set"] for row in csv.DictReader(file)}
    with open(harness.shared("data/africa/OlsenVeg.csv"), encoding="latin-1") as file:
        rows = [row for row in csv.DictReader(file) if row["OSN"] in parts]
    names = list(rows[0])
    taxa = [name for name in names[names.index("ACANTHACEA") :] if any(float(row[name]) > 3 for row in rows)]
    samples = {"train": [], "test": []}
    for row in rows:
        samples[parts[row["OSN"]]].append((row["BIO_N"], [float(row[name]) / 100 for name in taxa]))
    return Case("African biomes", samples["train"], samples["test"], trees=500, features=10)


def smpds(classes):
    with gzip.open(harness.shared("data/smpds/smpds_195.csv.gz"), "rt", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    first = header.index("Abies")
    samples = [(float(row[header.index("MTCO")]), [float(value) for value in row[first:]]) for row in rows]
    if classes:
        ordered = sorted(mtco for mtco, _ in samples)
        limits = [ordered[len(ordered) * fifth // 5] for fifth in range(1, 5)]
        samples = [("abcde"[sum(mtco >= limit for limit in limits)], values) for mtco, values in samples]
    return hold_out(samples)


def smpds_classes():
    return Case("SMPDS, five classes of MTCO", *smpds(classes=True), trees=100, features=13)


def smpds_quantity():
    return Case("SMPDS, MTCO", *smpds(classes=False), trees=100, features=65, repeats=2)


def smpds_tenfold():
    rng = random.Random(2)

    def recount(values):
        grains = [0] * len(values)
        for taxon in rng.choices(range(len(values)), weights=values, k=rng.randrange(300, 900)):
            grains[taxon] += 1
        total = sum(grains)
        return [count / total for count in grains]

    train, test = smpds(classes=True)
    train = [(target, recount(values)) for _ in range(10) for target, values in train]
    return Case("SMPDS classes, each sample recounted ten times", train, test, trees=100, features=13, repeats=1)


def climates(count):
    """Presence of a species along 19 correlated variables of either sign, none of them ever zero."""
    rng = random.Random(3)
    loadings = [[rng.gauss(0, 1) for _ in range(4)] for _ in range(19)]
    samples = []
    for _ in range(count):
        a, b, c, d = gradients = [rng.gauss(0, 1) for _ in range(4)]
        values = [sum(map(math.prod, zip(row, gradients))) + rng.gauss(0, 0.5) for row in loadings]
        chance = 1 / (1 + math.exp(-3 + 3 * (a - 0.3) ** 2 + 2 * b * b - 2 * c * d))
        samples.append(("present" if rng.random() < chance else "absent", values))
    return hold_out(samples)


def dense():
    return Case("Simulated climates", *climates(10_000), trees=100, features=4, units="other")


def dense_tenfold():
    return Case("Simulated climates", *climates(100_000), trees=100, features=4, units="other", repeats=1)


def write_case(folder, case):
    for part, samples in (("train", case.train), ("test", case.test)):
        with open(folder / f"{part}.csv", "w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["id", "target", *(f"x{column}" for column in range(len(samples[0][1])))])
            for number, (target, values) in enumerate(samples):
                writer.writerow([f"{part}{number}", target, *(f"{value:.9g}" for value in values)])
    columns = f"id: id, taxa: {{after: target}}, units: {case.units}"
    (folder / "recipe.yaml").write_text(f"""varve: 1
seed: 1
stages:
  samples: {{uses: ingest, file: train.csv, {columns}}}
  held_out: {{uses: ingest, file: test.csv, {columns}}}
  fit:
    uses: train
    data: samples
    target: target
    learner: {{type: forest, trees: {case.trees}, max_features: {case.features}, min_split: 2}}
  predicted: {{uses: predict, model: fit, data: held_out}}
""")


def our_score(folder, classes):
    rows = list(csv.DictReader(io.StringIO(harness.varve(folder, "show", "recipe.yaml", "predicted").output)))
    if classes:
        return sum(row["estimate"] == row["target"] for row in rows) / len(rows)
    return math.sqrt(sum((float(row["estimate"]) - float(row["target"])) ** 2 for row in rows) / len(rows))


def installed_peers():
    """The start of each peer's command, or None."""
    python = [harness.PYTHON, harness.HERE / "peers" / "forest.py"]
    return {
        "scikit-learn": [*python, "sklearn"] if harness.has_python("sklearn, pandas") else None,
        "scikit-learn-intelex": [*python, "sklearnex"] if harness.has_python("sklearnex, pandas") else None,
        "ranger": [harness.RSCRIPT, harness.HERE / "peers" / "forest.R"] if harness.has_r("ranger") else None,
    }


def run(case, peers):
    classes = isinstance(case.train[0][0], str)
    with harness.scratch() as name:
        folder = Path(name)
        write_case(folder, case)
        ours = harness.varve_stage(folder, "fit", ready=["samples"])
        seconds, scores = dict.fromkeys(peers), {"varve": our_score(folder, classes)}
        for peer, command in peers.items():
            if command:
                output = harness.timed([*command, folder, case.trees, case.features, case.repeats]).output
                seconds[peer], scores[peer] = map(float, output.split())
    shape = f"{len(case.train):,} x {len(case.train[0][1])}, {case.trees} trees, {case.features} features a split"
    harness.compare(f"{case.title} ({shape})", ours.wall, seconds, target=4)
    listed = ", ".join(f"{name} {score:.3f}" for name, score in scores.items())
    print(f"  held-out {'accuracy' if classes else 'RMSE'}: {listed}")


CASES = {make.__name__: make for make in (africa, smpds_classes, smpds_quantity, smpds_tenfold, dense, dense_tenfold)}

if __name__ == "__main__":
    installed = installed_peers()
    for chosen in sys.argv[1:] or CASES:
        run(CASES[chosen](), installed)

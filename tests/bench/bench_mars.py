"""mars beside earth, cross-validated on the same folds, on one thread.

Varve's time is that of the whole command, with balanced weights; its time without weights is printed too.
earth's is that of fitting and predicting alone, without weights, which would slow it greatly. Both clip their
predictions to 0-1 before they are scored. Name cases as arguments to run only those.
"""

import csv
import io
import sys
from dataclasses import dataclass
from pathlib import Path

import harness
from bench_forest import climates


@dataclass
class Case:
    title: str
    samples: list  # of (presence, fold, values)
    repeats: int = 3


def oak():
    with open(harness.shared("reference/sdm/oak_h11_table.csv")) as file:
        rows = list(csv.DictReader(file))
    bands = [name for name in rows[0] if name.startswith("bio")]
    return Case("Oak", [(row["presence"], row["fold"], [float(row[band]) for band in bands]) for row in rows])


def simulated(count, **settings):
    train, test = climates(count)
    samples = [(int(kind == "present"), 1 + number % 3, values) for number, (kind, values) in enumerate(train + test)]
    return Case("Simulated climates", samples, **settings)


def dense():
    return simulated(10_000)


def dense_tenfold():
    return simulated(100_000, repeats=1)


def write_samples(folder, case):
    with open(folder / "samples.csv", "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "presence", "fold", *(f"x{column}" for column in range(len(case.samples[0][2])))])
        for number, (presence, fold, values) in enumerate(case.samples):
            writer.writerow([f"s{number}", presence, fold, *(f"{value:.9g}" for value in values)])


def ours(folder, degree, weighted):
    """The seconds, and the mean AUC of the folds."""
    (folder / "recipe.yaml").write_text(f"""varve: 1
stages:
  samples: {{uses: ingest, file: samples.csv, id: id, taxa: {{after: fold}}, units: other}}
  folds: {{uses: split, data: samples, method: column, column: fold}}
  fit:
    uses: train
    data: samples
    target: presence
    learner: {{type: mars, degree: {degree}}}
    {"weights: balanced" if weighted else ""}
  scores: {{uses: evaluate, model: fit, split: folds, bootstrap: 0}}
""")
    seconds = harness.varve_stage(folder, "scores", ready=["fit", "folds"]).wall
    metrics = harness.varve(folder, "show", "recipe.yaml", "scores", "metrics").output
    return seconds, float(next(csv.DictReader(io.StringIO(metrics)))["auc"])


def run(case, has_earth):
    folds = len({fold for _, fold, _ in case.samples})
    with harness.scratch() as name:
        folder = Path(name)
        write_samples(folder, case)
        for degree in (1, 2):
            weighted, weighted_auc = ours(folder, degree, weighted=True)
            plain, plain_auc = ours(folder, degree, weighted=False)
            earth, earth_auc = None, None
            if has_earth:
                script = harness.HERE / "peers" / "mars_earth.R"
                output = harness.timed([harness.RSCRIPT, script, folder / "samples.csv", degree, case.repeats]).output
                earth, earth_auc = map(float, output.split())
            shape = f"{len(case.samples):,} x {len(case.samples[0][2])}, {folds} folds, degree {degree}"
            harness.compare(f"{case.title} ({shape})", weighted, {"earth, unweighted": earth}, target=3)
            print(f"  varve without weights: {plain:.4f} s")
            theirs = f", earth {earth_auc:.3f}" if has_earth else ""
            print(f"  held-out AUC: varve {weighted_auc:.3f}, without weights {plain_auc:.3f}{theirs}")


CASES = {make.__name__: make for make in (oak, dense, dense_tenfold)}

if __name__ == "__main__":
    installed = harness.has_r("earth")
    for chosen in sys.argv[1:] or CASES:
        run(CASES[chosen](), installed)

"""Transfer functions on SMPDS (6,458 samples, 195 taxa), on one thread, beside rioja.

Varve's times are whole commands, with the data read and the model trained; rioja's leave out starting R and
reading. rioja's WA-PLS times are scaled from BENCH_REFITS refits (200 unless set).
"""

import csv
import gzip
import os
import random
from pathlib import Path

from harness import HERE, RSCRIPT, compare, has_r, scratch, shared, timed, varve_stage

REFITS = int(os.environ.get("BENCH_REFITS", 200))
SAMPLES = 6458
BOOTSTRAPS = 1000
MODERN = shared("data/smpds/smpds_195.csv.gz")
CORE = shared("data/smpds/fossil_ioannina_i.csv")

RECIPE = """varve: 1
stages:
  modern: {{uses: ingest, file: '{modern}', id: id, taxa: {{from: Abies}}, units: proportion}}
  core: {{uses: ingest, file: '{core}', id: sample, age: age, taxa: {{after: age}}, units: counts}}
  each: {{uses: split, data: modern, method: loo}}
  wapls: {{uses: train, data: modern, target: MTCO, learner: {{type: wapls, components: 5}}}}
  mat: {{uses: train, data: modern, target: MTCO, learner: {{type: mat, k: 10}}}}
  wapls_scores: {{uses: evaluate, model: wapls, split: each}}
  winters: {{uses: predict, model: wapls, data: core, bootstrap: {bootstraps}}}
  mat_scores: {{uses: evaluate, model: mat, split: each}}
"""

# The stage that is timed, and those that are cached before.
CASES = {
    "WA-PLS leave-one-out": ("wapls_scores", ["wapls", "each"]),
    "WA-PLS bootstraps": ("winters", ["wapls", "core"]),
    "MAT leave-one-out": ("mat_scores", ["mat", "each"]),
}


def time_varve(folder, modern, repeats):
    (Path(folder) / "recipe.yaml").write_text(RECIPE.format(modern=modern, core=CORE, bootstraps=BOOTSTRAPS))
    return {case: varve_stage(folder, stage, ready, repeats=repeats) for case, (stage, ready) in CASES.items()}


def rioja(task):
    return timed([RSCRIPT, HERE / "peers" / "transfer_rioja.R", task, REFITS, MODERN, CORE])


def write_tenfold(path):
    """Each sample ten times over, with its abundances disturbed so that no two are alike."""
    draw = random.Random(1).uniform
    with gzip.open(MODERN, "rt", newline="") as source, open(path, "w", newline="") as out:
        rows, writer = csv.reader(source), csv.writer(out)
        header = next(rows)
        first = header.index("Abies")
        writer.writerow(header)
        for row in rows:
            for copy in range(10):
                values = [0 if cell == "0" else float(cell) * draw(0.5, 1.5) for cell in row[first:]]
                total = sum(values)
                shares = [value and f"{value / total:.6g}" for value in values]
                writer.writerow([f"{row[0]}-{copy}", *row[1:first], *shares])


def beside_rioja(ours):
    installed = has_r("rioja")
    for case, task, refits, target in (
        ("WA-PLS leave-one-out", "leave-out", SAMPLES, 1000),
        ("WA-PLS bootstraps", "bootstrap", BOOTSTRAPS, 200),
    ):
        seconds = float(rioja(task).output) * refits / REFITS if installed else None
        title = f"{case}: {refits} refits of 5 components"
        compare(title, ours[case].wall, {f"rioja, scaled from {REFITS}": seconds}, target)
    mat, peer = ours["MAT leave-one-out"], rioja("mat") if installed else None
    compare("MAT leave-one-out: 1 to 10 analogues", mat.wall, {"rioja": peer and float(peer.output)}, 50)
    if peer:
        share = mat.megabytes / peer.megabytes
        print(f"  memory: {mat.megabytes:.0f} MB against {peer.megabytes:.0f} MB, target a tenth:", end=" ")
        print("met" if share <= 0.1 else "MISSED")


def main():
    with scratch() as folder:
        usual = time_varve(folder, MODERN, repeats=5)
        beside_rioja(usual)
        write_tenfold(Path(folder) / "tenfold.csv")
        tenfold = time_varve(folder, "tenfold.csv", repeats=1)
    print("At ten times the samples")
    for case, large in tenfold.items():
        small = usual[case]
        print(
            f"  {case:28}{large.wall:10.4f} s {large.wall / small.wall:6.1f} x"
            f"{large.megabytes:8.0f} MB {large.megabytes / small.megabytes:6.1f} x"
        )


main()

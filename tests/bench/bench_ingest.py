"""Reading a wide CSV of 65,000 samples by 2,000 taxa, beside data.table::fread and libcsv's bare parsing; and two
dense tables of measurements.

Varve's time is that of a whole command, which also hashes the file and stores the dataset. fread's is that of
the call alone, without starting R.
"""

import random
import subprocess
from pathlib import Path

from harness import HERE, RSCRIPT, best, compare, has_r, let_files_settle, scratch, timed, varve_stage

SAMPLES, TAXA, PRESENT = 65_000, 2_000, 0.13
RECIPE = "varve: 1\nstages:\n  data: {uses: ingest, file: wide.csv}\n"


def write_table(path, as_percent):
    """Rows are drawn from a stock and rotated, which is quick and still too varied for a branch predictor."""
    rng = random.Random(1)
    stock = []
    for _ in range(1000):
        counts = [int(rng.lognormvariate(1, 1.3)) + 1 if rng.random() < PRESENT else 0 for _ in range(TAXA)]
        total = sum(counts)
        stock.append([f"{100 * count / total:.6g}" if as_percent else str(count) for count in counts])
    with open(path, "w") as file:
        file.write("sample,lon,lat," + ",".join(f"Taxon{i}" for i in range(TAXA)) + "\n")
        for row in range(SAMPLES):
            cells, turn = rng.choice(stock), rng.randrange(TAXA)
            place = f"S{row},{rng.uniform(-180, 180):.4f},{rng.uniform(-90, 90):.4f},"
            file.write(place + ",".join(cells[turn:] + cells[:turn]) + "\n")


def write_measurements(path, samples, columns):
    rng = random.Random(2)
    with open(path, "w") as file:
        file.write("sample," + ",".join(f"x{i}" for i in range(columns)) + "\n")
        for row in range(samples):
            file.write(f"S{row}," + ",".join(f"{rng.gauss(0, 3):.5f}" for _ in range(columns)) + "\n")


def fread_seconds(path, threads):
    if not has_r("data.table"):
        return None
    runs = (timed([RSCRIPT, HERE / "peers" / "ingest_fread.R", path, threads], threads=threads) for _ in range(3))
    return min(float(run.output) for run in runs)


with scratch() as name:
    folder = Path(name)
    (folder / "recipe.yaml").write_text(RECIPE)
    subprocess.run(["cc", "-O2", "-o", folder / "bare", HERE / "peers" / "ingest_libcsv.c", "-lcsv"], check=True)
    for units in ("counts", "percentages"):
        write_table(folder / "wide.csv", units == "percentages")
        let_files_settle()
        bare = best(lambda: timed([folder / "bare", folder / "wide.csv"])).wall
        fread = {threads: fread_seconds(folder / "wide.csv", threads) for threads in (1, 2)}
        for threads in (1, 2):
            ours = varve_stage(folder, "data", threads=threads)
            case = f"{SAMPLES} x {TAXA} {units}, Varve on {threads} thread(s)"
            compare(case, ours.wall, {f"fread, {threads} thread(s)": fread[threads]})
            print(f"  libcsv's bare parsing takes {bare:.4f} s; Varve takes {ours.wall / bare:.2f} x that")
            ratio = ours.megabytes / (SAMPLES * TAXA * 8 / 2**20)
            print(f"  peak memory {ratio:.2f} x the matrix, target under 2: {'met' if ratio < 2 else 'MISSED'}")
    for samples, columns in (50_000, 19), (15_000, 100):
        write_measurements(folder / "wide.csv", samples, columns)
        let_files_settle()
        for threads in (1, 2):
            peers = {f"fread, {threads} thread(s)": fread_seconds(folder / "wide.csv", threads)}
            ours = varve_stage(folder, "data", threads=threads)
            compare(f"{samples} x {columns} with five decimals, Varve on {threads} thread(s)", ours.wall, peers)

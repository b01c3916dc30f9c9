"""Every learner and ordination beside its fastest peer, at a usual size and at ten times the samples, on one thread.

The jobs are fitting, validation, and predicting as many further samples, as a table and as a grid. Each is compared twice:
  call    Varve's whole command on cached input, against the peer's call alone on data in memory. This favours the peer.
  script  Varve's commands from the CSV file on, against the sum of the peer's start, its reading and its call.
A job is judged by `call`, unless the peer's call takes under 20 ms: starting a program and storing a result are then
most of Varve's time, and it is judged by `script`.

To save time, a peer's validation is one fold times the number of folds; and the peers that a case calls `slow` are
left out at ten times the samples.

Arguments: learners to run (`ordinate` is one), and `--cpu` to compare CPU time, as on a busy machine.
"""

import contextlib
import csv
import functools
import itertools
import math
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import harness
from learner_cases import CASES, HEADER, dense_samples, sparse_samples

CLOCK = "cpu" if "--cpu" in sys.argv else "wall"
BRIEF, TARGET = 0.02, 2
# What a script of each Python peer would import.
IMPORTS = {"sklearn": "pandas, sklearn.base", "sklearnex": "pandas, sklearnex"}
# For each job, the stages that read its input, and those that are cached before it.
JOBS = {"fit": (["samples"], []), "validate": (["samples"], ["fit", "folds"]), "predict": (["further"], ["fit"]),
        "grid": (["layers"], ["fit"])}


def seconds(timing):
    return getattr(timing, CLOCK)


@functools.cache
def start_of(package):
    """The seconds that a peer takes to start, or None if it is not installed."""
    if package in IMPORTS:
        command = [harness.PYTHON, "-c", f"import {IMPORTS[package]}"]
    else:
        command = [harness.RSCRIPT, "-e", f"library(data.table); library({package})"]
    return seconds(harness.timed(command)) if harness.succeeds(command) else None


@functools.cache
def peer_process(in_python):
    program, script = (harness.PYTHON, "learners.py") if in_python else (harness.RSCRIPT, "learners.R")
    command = [program, harness.HERE / "peers" / script, CLOCK]
    with harness.pinned(1):
        return subprocess.Popen(command, env=harness.environment(command, 1), text=True, stdin=subprocess.PIPE,
                                stdout=subprocess.PIPE)


@dataclass
class Reply:
    reading: dict  # seconds for each job
    call: dict
    score: float


def ask(package, case, folder, rows):
    """A request is a line of these fields; the reply is a line of five times and the score."""
    process = peer_process(package in IMPORTS)
    request = (package, case.peers[package], folder / "samples.csv", folder / "further.csv", case.target,
               rows if case.folds == "loo" else 5)
    print(*request, sep="\t", file=process.stdin, flush=True)
    samples, further, fit, validate, predict, score = map(float, process.stdout.readline().split())
    return Reply(dict(zip(JOBS, (samples, samples, further, further))), dict(zip(JOBS, (fit, validate, predict, predict))), score)


@functools.cache
def samples_of(root, shape, rows):
    """A folder with the training samples, and as many further ones in a table and, if they are dense, in grids."""
    folder = root / f"{shape.name}-{rows}-{shape.columns}"
    folder.mkdir()
    made = sparse_samples(2 * rows, shape.columns, folder) if shape.sparse else dense_samples(2 * rows, shape.columns)
    names = [f"x{j}" for j in range(shape.columns)]
    with contextlib.ExitStack() as files:
        tables = [files.enter_context(open(folder / f"{name}.csv", "w")) for name in ("samples", "further")]
        layers = [files.enter_context(open(folder / f"{name}.asc", "w")) for name in names if not shape.sparse]
        for table in tables:
            print(*HEADER, *names, sep=",", file=table)
        for layer in layers:
            layer.write(f"ncols 250\nnrows {rows // 250}\nxllcorner 0\nyllcorner 0\ncellsize 0.1\n")
        for number, cells in enumerate(made):
            tables[number % 2].write(f"s{number},{','.join(cells)}\n")
            for layer, value in zip(layers, cells[3:] if number % 2 else ()):
                layer.write(value + "\n")
    harness.let_files_settle()
    return folder


def write_recipe(folder, case):
    columns = f"id: id, taxa: {{after: biome}}, units: {'proportion' if case.shape.sparse else 'other'}"
    stages = {name: f"uses: ingest, file: {name}.csv, {columns}" for name in ("samples", "further")}
    if case.learner == "ordinate":
        stages["fit"] = f"uses: ordinate, data: samples, {case.settings}"
    else:
        stages["fit"] = f"uses: train, data: samples, target: {case.target}, learner: {{type: {case.learner}, {case.settings}}}"
        stages["folds"] = f"uses: split, data: samples, method: {'loo' if case.folds == 'loo' else 'kfold, k: 5'}"
        stages["validate"] = "uses: evaluate, model: fit, split: folds, bootstrap: 0"
        stages["predict"] = "uses: predict, model: fit, data: further"
    if has_grid(case):
        stages["layers"] = f"uses: ingest_grid, files: [{', '.join(f'x{j}.asc' for j in range(case.shape.columns))}]"
        stages["grid"] = "uses: predict, model: fit, data: layers"
    (folder / "recipe.yaml").write_text("varve: 1\nstages:\n" + "".join(f"  {name}: {{{text}}}\n" for name, text in stages.items()))


def has_grid(case):
    return case.target == "presence" and "predict" in case.jobs


def time_stage(folder, stage, threads=1):
    """The best of up to five runs, each from the cache as it is now. The cache is left holding the stage."""
    cache, kept = folder / ".varve", folder / "kept"
    cache.mkdir(exist_ok=True)
    cache.rename(kept)
    runs = []
    while len(runs) < 5 and sum(map(seconds, runs)) < 0.15:
        for made in (cache, folder / "results"):
            shutil.rmtree(made, ignore_errors=True)
        shutil.copytree(kept, cache, copy_function=os.link)
        runs.append(harness.varve(folder, "run", "recipe.yaml", stage, threads=threads))
    shutil.rmtree(kept)
    return min(runs, key=seconds)


def time_job(folder, job, on_two_cores):
    """The job's timing on one core, and its wall seconds on two or None."""
    harness.varve(folder, "run", "recipe.yaml", *itertools.chain(*JOBS[job]))
    two = None
    if on_two_cores:
        shutil.copytree(folder / ".varve", folder / "before", copy_function=os.link)
        two = time_stage(folder, job, threads=2).wall
        shutil.rmtree(folder / ".varve")
        (folder / "before").rename(folder / ".varve")
    return time_stage(folder, job), two


def our_score(folder, case):
    """Accuracy or RMSE on the further samples, or an ordination's first eigenvalue."""
    with harness.lines_shown(folder, "recipe.yaml", "fit" if case.learner == "ordinate" else "predict") as lines:
        rows = csv.DictReader(lines)
        if case.learner == "ordinate":
            return float(next(rows)["eigenvalue"])
        pairs = [(row["estimate"], row[case.target]) for row in rows]
    if case.target == "quantity":
        return math.sqrt(sum((float(ours) - float(truth)) ** 2 for ours, truth in pairs) / len(pairs))
    if case.target == "presence":
        pairs = [(str(int(float(ours) > 0.5)), truth) for ours, truth in pairs]
    return sum(ours == truth for ours, truth in pairs) / len(pairs)


@dataclass
class Result:
    timing: harness.Timing
    two_cores: float
    peer: str = None
    call: float = math.nan
    script: float = math.nan
    by_script: bool = False

    def ratio(self):
        return math.inf if not self.peer else self.script if self.by_script else self.call

    def ratios(self):
        call, script = (f"{ratio:,.{1 if ratio < 10 else 0}f}" for ratio in (self.call, self.script))
        return "" if not self.peer else f"{call} / **{script}**" if self.by_script else f"**{call}** / {script}"


@functools.cache
def reading_time(folder, stage):
    return seconds(time_stage(folder, stage))


def measure(root, case, rows, packages):
    """A Result for each job, each peer's Reply, and Varve's score."""
    folder = samples_of(root, case.shape, rows)
    write_recipe(folder, case)
    jobs = [*case.jobs, *["grid"] * has_grid(case)]
    reading = {job: reading_time(folder, JOBS[job][0][0]) for job in ["fit", *jobs]}
    replies = {package: ask(package, case, folder, rows) for package in packages}
    results = {}
    for job in jobs:
        timing, two = time_job(folder, job, rows > case.shape.rows and CLOCK == "wall")
        results[job] = result = Result(timing, two)
        if replies:
            result.peer = min(replies, key=lambda package: replies[package].call[job])
            result.by_script = replies[result.peer].call[job] < BRIEF
            result.call = replies[result.peer].call[job] / seconds(timing)
            script = min(start_of(package) + reply.reading[job] + reply.call[job] for package, reply in replies.items())
            result.script = script / (reading[job] + seconds(timing))
    return results, replies, our_score(folder, case)


def compare_scores(name, case, ours, replies):
    """Warns if Varve is worse than every peer, by 0.02 in accuracy or by 3% otherwise."""
    theirs = [reply.score for reply in replies.values()]
    if case.learner == "ordinate":
        agree = all(math.isclose(ours, score, rel_tol=1e-3) for score in theirs)
    else:
        agree = any(ours <= 1.03 * score if case.target == "quantity" else ours >= score - 0.02 for score in theirs)
    listed = ", ".join(f"{package} {reply.score:.3f}" for package, reply in replies.items())
    print(f"{name}: scores varve {ours:.3f}, {listed or 'no peer'}{'' if agree or not theirs else '  WORSE'}", flush=True)


def run(root, case):
    """The worst ratio and the table's row, for each job."""
    shape = case.shape
    learner = case.settings.split()[1].strip(",") if case.learner == "ordinate" else case.learner
    name = f"{learner}, {shape.name} {shape.rows:,} × {shape.columns:,}" + ("" if case.learner == "ordinate" else f", {case.target}")
    usual, replies, score = measure(root, case, shape.rows, [package for package in case.peers if start_of(package)])
    compare_scores(name, case, score, replies)
    tenfold, replies, score = measure(root, case, 10 * shape.rows, [peer for peer in replies if peer not in case.slow])
    compare_scores("  at ten times", case, score, replies)
    for job, small in usual.items():
        large = tenfold[job]
        peer = (large.peer or small.peer or "not installed") + " (floor)" * case.floor
        cells = (name, "leave-one-out" if case.folds == "loo" else job, peer, f"{seconds(small.timing):.3f}", small.ratios(),
                 f"{seconds(large.timing):.3f}", large.ratios(), f"{seconds(large.timing) / seconds(small.timing):.0f}",
                 f"{large.timing.megabytes:.0f}", f"{large.timing.wall / large.two_cores:.1f}" if large.two_cores else "")
        print(f"  {cells[1]}: {small.ratio():.1f} x and {large.ratio():.1f} x", flush=True)
        yield min(small.ratio(), large.ratio()), f"| {' | '.join(cells)} |"


def main():
    chosen = [word for word in sys.argv[1:] if word != "--cpu"]
    with harness.scratch() as root:
        rows = [row for case in CASES if case.learner in chosen or not chosen for row in run(Path(root), case)]
    print("\nRatios are call / script; the one in bold is judged. Memory and the gain from two cores are at ten times.\n")
    print("| case | job | peer | seconds | ratios | at ten times | ratios | growth | MB | two cores |\n" + "|---" * 10 + "|")
    print(*(row for _, row in sorted(rows, reverse=True)), sep="\n")
    print(f"\n{sum(ratio < TARGET for ratio, _ in rows)} of {len(rows)} jobs are under {TARGET} times their fastest peer.")


if __name__ == "__main__":
    main()

"""The engine beside Snakemake and R's targets: a sweep of 1,000 trivial tasks, cold and with nothing to do.

Each time is that of the whole command, on the same two cores. Varve's tasks each simulate two samples of one
taxon; the peers' each store one number. Snakemake's outputs are laid down beforehand, as running its 1,000
jobs takes minutes and only its time with nothing to do is compared.
"""

import os
import shutil
from pathlib import Path

import harness

TASKS = 1000
THREADS = min(2, len(os.sched_getaffinity(0)))

RECIPE = """varve: 1
sweep: {{i: {{from: 1, to: {tasks}}}}}
stages:
  one: {{uses: simulate, samples: 2, taxa: 1, gradients: 1, classes: 2, count: $i}}
"""
SNAKEFILE = f"""rule all:
    input: expand("out/{{i}}.txt", i=range({TASKS}))
rule one:
    input: "input.txt"
    output: "out/{{i}}.txt"
    shell: "echo {{wildcards.i}} > {{output}}"
"""
TARGETS = f"""library(targets)
list(tar_target(i, seq_len({TASKS})), tar_target(one, i * 2, pattern = map(i)))
"""


def varve_times(folder, tasks):
    (folder / "recipe.yaml").write_text(RECIPE.format(tasks=tasks))
    cold = harness.varve_stage(folder, "one", threads=THREADS, repeats=5)
    idle = harness.best(lambda: harness.varve(folder, "run", "recipe.yaml", threads=THREADS), 20)
    assert cold.output == f"{tasks} ran, 0 cached, 0 failed\n" and idle.output.startswith("0 ran")
    return cold, idle


def snakemake_idle(folder):
    if not shutil.which("snakemake"):
        return None
    (folder / "Snakefile").write_text(SNAKEFILE)
    (folder / "input.txt").touch()
    (folder / "out").mkdir()
    for i in range(TASKS):
        (folder / "out" / f"{i}.txt").write_text(f"{i}\n")
    return harness.best(lambda: harness.timed(["snakemake", "--cores", THREADS], folder, THREADS), 5).wall


def targets_times(folder):
    if not harness.has_r("targets"):
        return None, None
    (folder / "_targets.R").write_text(TARGETS)
    command = [harness.RSCRIPT, "-e", "targets::tar_make(reporter = 'silent', callr_function = NULL)"]

    def cold():
        shutil.rmtree(folder / "_targets", ignore_errors=True)
        return harness.timed(command, folder, THREADS)

    return harness.best(cold).wall, harness.best(lambda: harness.timed(command, folder, THREADS)).wall


def main():
    with harness.scratch() as name:
        folder = Path(name)
        cold, idle = varve_times(folder, TASKS)
        targets_cold, targets_idle = targets_times(folder)
        harness.compare("1,000 tasks, nothing to do", idle.wall, {"Snakemake": snakemake_idle(folder)}, target=50)
        harness.compare("1,000 tasks, nothing to do", idle.wall, {"targets": targets_idle})
        harness.compare("1,000 tasks, cold", cold.wall, {"targets": targets_cold}, target=10)
        for tasks, (cold, idle) in [(TASKS, (cold, idle)), (10 * TASKS, varve_times(folder, 10 * TASKS))]:
            print(f"{tasks:,} tasks: cold {cold.wall:.3f} s and {cold.megabytes:.0f} MB, nothing to do {idle.wall:.3f} s")


if __name__ == "__main__":
    main()

"""What the benchmarks share: running Varve and its peers on the same cores, and printing them side by side.

Peers run under the `python3` and `Rscript` on PATH, or those named by BENCH_PYTHON and BENCH_RSCRIPT.
A peer that is not installed is reported as such.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HERE = Path(__file__).resolve().parent
VARVE = os.environ.get("VARVE_PROGRAM", str(ROOT / "build" / "varve"))
PYTHON = os.environ.get("BENCH_PYTHON", "python3")
RSCRIPT = os.environ.get("BENCH_RSCRIPT", "Rscript")
SHARED = ROOT.parent / "shared"


@dataclass
class Timing:
    wall: float
    cpu: float
    megabytes: float
    output: str
    moved: int  # bytes read and written


def shared(relative):
    """A file of the shared data. Without it the benchmark ends, and says why."""
    path = SHARED / relative
    if not path.exists():
        print(f"skipped: {path} is absent")
        sys.exit(0)
    return path


def scratch():
    """A temporary folder, for a `with` statement."""
    return tempfile.TemporaryDirectory(prefix="varve-bench-")


def let_files_settle():
    """Varve does not trust the times of a file that was written in the last two seconds, and hashes it again and again."""
    time.sleep(2)


def succeeds(command):
    return bool(shutil.which(command[0])) and subprocess.run(command, capture_output=True).returncode == 0


def has_python(module):
    return succeeds([PYTHON, "-c", f"import {module}"])


def has_r(package):
    return succeeds([RSCRIPT, "-e", f"library({package})"])


def environment(command, threads):
    env = dict(os.environ, VARVE_OFFLINE="1", VARVE_DATA=str(SHARED / "data"))
    env.update(dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], str(threads)))
    if command[0] != VARVE:
        # Settings that hold an old OpenBLAS to safe routines would only slow a peer's newer one.
        env = {name: value for name, value in env.items() if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
    return env


@contextlib.contextmanager
def pinned(threads):
    """Processes that start within this keep to that many cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(before)[:threads])
    yield
    os.sched_setaffinity(0, before)


def timed(command, cwd=None, threads=1):
    """Runs a command, which must succeed, on that many cores."""
    env = environment(command, threads)
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err, pinned(threads):
        start = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], cwd=cwd, env=env, stdout=out, stderr=err)
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        wall = time.perf_counter() - start
        traffic = dict(line.split(": ") for line in Path(f"/proc/{process.pid}/io").read_text().splitlines())
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode != 0:
            sys.exit(f"{command} failed:\n{err.read()}")
        return Timing(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, out.read(),
                      int(traffic["rchar"]) + int(traffic["wchar"]))


def varve(folder, *arguments, threads=1):
    return timed([VARVE, *arguments, "-j", threads], cwd=folder, threads=threads)


@contextlib.contextmanager
def lines_shown(folder, recipe, stage):
    """The lines of a stage's first table, one at a time: a child's peak memory counts that of this process."""
    with tempfile.TemporaryFile("w+") as out:
        subprocess.run([VARVE, "show", recipe, stage], cwd=folder, stdout=out, stderr=subprocess.DEVNULL, check=True)
        out.seek(0)
        yield out


def varve_stage(folder, stage, ready=(), threads=1, repeats=3):
    """The best time of a whole command that computes one stage of recipe.yaml, with the `ready` ones cached."""

    def once():
        for made in (".varve", "results"):
            shutil.rmtree(Path(folder) / made, ignore_errors=True)
        if ready:
            varve(folder, "run", "recipe.yaml", *ready, threads=threads)
        return varve(folder, "run", "recipe.yaml", stage, threads=threads)

    return best(once, repeats)


def best(measure, repeats=3):
    return min((measure() for _ in range(repeats)), key=lambda timing: timing.wall)


def compare(case, ours, peers, target=2):
    """Prints Varve's seconds beside each peer's, which are None for one that is not installed."""
    print(f"{case}\n  {'varve':28}{ours:10.4f} s")
    for name, seconds in peers.items():
        print(f"  {name:28}" + ("  not installed" if seconds is None else f"{seconds:10.4f} s {seconds / ours:8.1f} x"))
    measured = [seconds for seconds in peers.values() if seconds is not None]
    if measured:
        ratio = min(measured) / ours
        print(f"  against the fastest: {ratio:.1f} x, target {target} x: {'met' if ratio >= target else 'MISSED'}")
    sys.stdout.flush()

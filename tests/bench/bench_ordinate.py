"""DCA, PCA and CCA beside vegan, on one thread.

Varve's time is that of a whole command, which starts, loads the cached samples and writes its tables. vegan's is
that of the call alone, without starting R or reading the file.
"""

import csv
import io
from pathlib import Path

from harness import HERE, RSCRIPT, best, compare, has_r, scratch, shared, timed, varve, varve_stage

METHODS = {
    "dca": "method: dca",
    "pca": "method: pca",
    "cca": "method: cca, constraints: {constraints}, permutations: 0",
    "test": "method: cca, constraints: {constraints}, permutations: 199",
}
SIMULATED = """varve: 1
stages:
  counts: {uses: simulate, samples: 65000, taxa: 200, gradients: 3, tolerance: 0.5}
  data: {uses: normalize, data: counts, to: percent}
"""


def measure(folder, title, path, first, units, constraints, methods):
    for method in methods:
        settings = METHODS[method].format(constraints=f"[{', '.join(constraints)}]")
        (folder / "recipe.yaml").write_text(
            f"varve: 1\nstages:\n  data: {{uses: ingest, file: '{path}', taxa: {{from: {first}}}, units: {units}}}\n"
            f"  axes: {{uses: ordinate, data: data, {settings}}}\n"
        )
        ours = varve_stage(folder, "axes", ready=["data"])
        idle = best(lambda: varve(folder, "run", "recipe.yaml", "axes"))
        axes = csv.DictReader(io.StringIO(varve(folder, "show", "recipe.yaml", "axes").output))
        eigenvalue, seconds = float(next(axes)["eigenvalue"]), None
        if has_r("vegan"):
            peer = timed([RSCRIPT, HERE / "peers" / "ordinate_vegan.R", path, first, method, *constraints])
            seconds, theirs = map(float, peer.output.split())
            assert abs(eigenvalue / theirs - 1) < 1e-3, f"the first eigenvalues differ: {eigenvalue} and {theirs}"
        name = "CCA with 199 permutations" if method == "test" else method.upper()
        compare(f"{name}, {title}", ours.wall, {"vegan": seconds})
        print(f"  a varve command with nothing to do takes {idle.wall:.4f} s")


with scratch() as name:
    folder = Path(name)
    africa, smpds = shared("data/africa/OlsenVeg.csv"), shared("data/smpds/smpds_195.csv.gz")
    measure(folder, "Africa, 1125 x 119", africa, "ACANTHACEA", "percent", ["LAT", "LONG"], METHODS)
    measure(folder, "SMPDS, 6458 x 195", smpds, "Abies", "proportion", ["MTCO", "GDD0", "MI"], METHODS)
    (folder / "recipe.yaml").write_text(SIMULATED)
    large = folder / "large.csv"
    large.write_text(varve(folder, "show", "recipe.yaml", "data").output)
    measure(folder, "simulated, 65000 x 200", large, "taxon001", "percent", ["gradient1", "gradient2"], ["dca", "pca", "cca"])

"""regrid, extract and bioclim beside terra and gdalwarp, on one thread, on invented global layers that are a third land.

Varve's time is that of a whole command, which starts, reads the cached layers and stores its result. terra's is that of
the call alone, on layers already in memory. gdalwarp's is a whole command, on an uncompressed file.
"""

import csv
import io
import random
import shutil
import statistics
from pathlib import Path

from harness import HERE, RSCRIPT, best, compare, has_r, let_files_settle, scratch, timed, varve

LAND = "sin(lon / 17) * cos(lat / 11) + sin(lon / 2) * sin(lat / 3) / 4 > 0.2"
STAGES = {
    "mean": ("regrid, mean to N96", "uses: regrid, data: grid, cell_size: [1.875, 1.25]"),
    "aggregate": ("regrid, mean of 6 x 6 cells", "uses: regrid, data: grid, cell_size: {six}"),
    "project": ("regrid, mean to EPSG:3035", "uses: regrid, data: grid, like: like"),
    "extract": ("extract at 100,000 points", "uses: extract, data: points, grid: grid"),
    "bioclim": ("bioclim", "uses: bioclim, tmin: grid, tmax: grid, prec: grid"),
}
HAS_TERRA = has_r("terra")


def layer(name, level):
    return f"{name}: 'ifelse({LAND}, {level} + 9 * cos(lat / 40) + sin({level} * lon), missing)'"


def make_grid(folder, per_degree, layers):
    """Writes grid.tif in single precision, as published layers are."""
    (folder / "one.asc").write_text("ncols 2\nnrows 1\nxllcorner -180\nyllcorner -90\ncellsize 180\n1 1\n")
    (folder / "make.yaml").write_text(
        "varve: 1\nstages:\n  one: {uses: ingest_grid, file: one.asc}\n"
        f"  cells: {{uses: regrid, data: one, cell_size: {1 / per_degree}}}\n"
        f"  like: {{uses: regrid, data: one, crs: 'EPSG:3035', cell_size: {120000 // per_degree}, export: true,\n"
        "         extent: {west: 2000000, east: 6800000, south: 1000000, north: 5800000}}\n"
        f"  made: {{uses: derive, data: cells, export: true, keep: [{', '.join(name for name, _ in layers)}],\n"
        f"         layers: {{{', '.join(layer(*each) for each in layers)}}}}}\n"
    )
    varve(folder, "run", "make.yaml", "--out", "made", "--cache", "made/cache", threads=2)
    for stage, name in ("made", "grid.tif"), ("like", "like.tif"):
        made = next((folder / "made" / stage).glob("*.tif"))
        timed(["gdal_translate", "-q", "-ot", "Float32", "-co", "INTERLEAVE=BAND", made, folder / name])
    shutil.rmtree(folder / "made")
    let_files_settle()


def gdalwarp(folder, job, per_degree):
    target = {
        "mean": ["-ts", 192, 144],
        "aggregate": ["-tr", 6 / per_degree, 6 / per_degree],
        "project": ["-t_srs", "EPSG:3035", "-te", 2e6, 1e6, 6.8e6, 5.8e6, "-tr", *[120000 // per_degree] * 2],
    }
    command = ["gdalwarp", "-q", "-overwrite", "-r", "average", *target.get(job, []), "grid.tif", "warped.tif"]
    return {"gdalwarp": timed(command, cwd=folder).wall} if job in target else {}


def measure(folder, job, per_degree, layers):
    title, settings = STAGES[job]
    (folder / "recipe.yaml").write_text(
        "varve: 1\nstages:\n  grid: {uses: ingest_grid, file: grid.tif}\n  like: {uses: ingest_grid, file: like.tif}\n"
        f"  points: {{uses: ingest, file: points.csv, taxa: none}}\n  out: {{{settings.format(six=6 / per_degree)}}}\n"
    )

    def once():
        shutil.rmtree(folder / ".varve", ignore_errors=True)
        varve(folder, "run", "recipe.yaml", "grid", "like", "points")
        return varve(folder, "run", "recipe.yaml", "out")

    ours = best(once, 2)
    rows = list(csv.DictReader(io.StringIO(varve(folder, "show", "recipe.yaml", "out", "samples" if job == "extract" else "layers").output)))
    mean = statistics.fmean(float(row[layers[0][0]]) for row in rows) if job == "extract" else float(rows[0]["mean"])
    seconds = reading = None
    if HAS_TERRA:
        reading, seconds, theirs = map(float, timed([RSCRIPT, HERE / "peers" / "grid_operations_terra.R", job, folder]).output.split())
        # terra's means do not allow for latitude, and it draws coasts a little differently.
        assert abs(mean / theirs - 1) < (1e-9 if job in ("extract", "bioclim") else 1e-2), f"{job}: {mean} and {theirs}"
    peer = "R, on whole columns" if job == "bioclim" else "terra"
    case = f"{title}, {len(layers)} layers of {360 * per_degree} x {180 * per_degree}"
    compare(case, ours.wall, {peer: seconds, **gdalwarp(folder, job, per_degree)})
    print(f"  varve took {ours.cpu:.3f} CPU s and {ours.megabytes:.0f} MB" + (f"; terra first read the layers in {reading} s" if HAS_TERRA else ""))


with scratch() as name:
    folder = Path(name)
    draw = random.Random(1)
    points = "".join(f"{draw.uniform(-180, 180):.6f},{draw.uniform(-90, 90):.6f}\n" for _ in range(100000))
    (folder / "points.csv").write_text("lon,lat\n" + points)
    few = [(f"layer{i}", i) for i in range(1, 5)]
    monthly = [(f"{kind}{month}", base + month) for kind, base in (("tmin", 0), ("tmax", 10), ("prec", 50)) for month in range(1, 13)]
    for layers, jobs, sizes in (few, ["mean", "aggregate", "project", "extract"], [4, 12]), (monthly, ["bioclim"], [1, 3]):
        for per_degree in sizes:
            make_grid(folder, per_degree, layers)
            for job in jobs:
                measure(folder, job, per_degree, layers)

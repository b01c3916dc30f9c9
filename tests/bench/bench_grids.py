"""Getting grids in and out, beside gdal_translate and terra.

Reading means making a stored, uncompressed copy with its statistics, which is what `ingest_grid` does; Varve also
hashes the file and every tile. terra's time is that of the calls alone, without starting R.
"""

import array
import math
import random
import shutil
import subprocess
import sys
from pathlib import Path

from harness import HERE, RSCRIPT, best, compare, let_files_settle, scratch, shared, succeeds, timed, varve, varve_stage

COLUMNS, ROWS, LAYERS = 4000, 2000, 3
DEFLATE = ["-co", "COMPRESS=DEFLATE", "-co", "ZLEVEL=1"]
FORMS = {
    "strips.tif": [*DEFLATE, "-co", "INTERLEAVE=BAND"],
    "tiled.tif": [*DEFLATE, "-co", "TILED=YES"],
    "one.nc": ["-b", "1", "-co", "FORMAT=NC4", *DEFLATE],
    "one.asc": ["-b", "1", "-co", "DECIMAL_PRECISION=2"],
}


def write_raw(folder):
    """Smooth values with noise and a third without data. Rows are turned copies of a stock, and no tile repeats."""
    rng = random.Random(1)

    def value(column):
        return round(10 * math.sin(column / 300) + rng.random(), 2) if column > COLUMNS / 3 else -9999

    stock = [array.array("f", map(value, range(COLUMNS))) for _ in range(200)]
    with open(folder / "grid.raw", "wb") as file:
        for _ in range(ROWS * LAYERS):
            row, turn = rng.choice(stock), rng.randrange(200)
            (row[turn:] + row[:turn]).tofile(file)
    header = f"ENVI\nsamples = {COLUMNS}\nlines = {ROWS}\nbands = {LAYERS}\ndata type = 4\ninterleave = bsq\n"
    (folder / "grid.hdr").write_text(header)


def terra(task, path, folder):
    """None without terra, or if its GDAL lacks the driver."""
    command = [RSCRIPT, HERE / "peers" / "grids_terra.R", task, path, folder / "out.tif"]
    return float(timed(command).output) if succeeds(command) else None


def translate(path, folder, *options):
    return best(lambda: timed(["gdal_translate", "-q", *options, path, folder / "out.tif"]), 2).wall


def set_recipe(folder, *stages):
    (folder / "recipe.yaml").write_text("varve: 1\nstages:\n" + "".join(f"  {stage}\n" for stage in stages))


if not shutil.which("gdal_translate"):
    print("skipped: gdal_translate (Debian's gdal-bin) is not installed")
    sys.exit(0)

with scratch() as name:
    folder = Path(name)
    write_raw(folder)
    place = ["-a_nodata", "-9999", "-a_srs", "EPSG:4326", "-a_ullr", "0", "60", "40", "40"]
    for form, options in FORMS.items():
        subprocess.run(["gdal_translate", "-q", *place, *options, "grid.raw", form], cwd=folder, check=True)
        let_files_settle()
        set_recipe(folder, f"grid: {{uses: ingest_grid, file: {form}}}")
        ours = varve_stage(folder, "grid", repeats=2)
        path = folder / form
        peers = {"gdal_translate -stats": translate(path, folder, "-stats"), "terra": terra("read", path, folder)}
        compare(f"reading {form}, {COLUMNS} x {ROWS} cells, in {ours.megabytes:.0f} MB", ours.wall, peers)

    set_recipe(folder, "grid: {uses: ingest_grid, file: strips.tif}")
    varve(folder, "run", "recipe.yaml")
    set_recipe(folder, "grid: {uses: ingest_grid, file: strips.tif, export: true}")
    peers = {"gdal_translate": translate(folder / "grid.raw", folder, *FORMS["strips.tif"])}
    compare("writing a compressed GeoTIFF", varve(folder, "run", "recipe.yaml").wall, peers)

    table = shared("data/published/bioclim_gswp3-w5e5_obsclim_1995_landonly.rda")
    set_recipe(folder, f"table: {{uses: ingest, file: {table}}}", "grid: {uses: rasterize, data: table}")
    peers = {"load and terra": terra("table", table, folder)}
    compare("67,420 x 21 in R data to a grid", varve_stage(folder, "grid").wall, peers)

/* Properties of rasters, tiles, cells, polygons and the copying of files, on seeded random cases. */
#include "tests/support/grid_files.h"

#include "engine/base/file.h"
#include "engine/cache/store.h"
#include "stages/data/grid/cells.h"
#include "stages/data/grid/geotiff.h"
#include "stages/data/grid/picture.h"
#include "stages/data/grid/polygons.h"
#include "stages/data/grid/projection.h"
#include "stages/data/grid/read/copy.h"
#include "stages/numerics/sphere.h"

static Grid grid_on(Arena *arena, Raster raster)
{
    return (Grid){.raster = raster,
                  .store = COPY(arena, Store, &(Store){.folder = scratch_folder(arena)}, 1)};
}

/* Runs of no data of every length, so that some words of a tile are full and some empty. */
static double *random_layer(Arena *arena, Rng *rng, size_t cells, bool single)
{
    double *values = NEW(arena, double, cells);
    bool gap = false;
    for (size_t i = 0; i < cells; i++) {
        gap ^= rng_below(rng, 90) == 0;
        values[i] = gap      ? (double)NAN
                    : single ? (double)rng_below(rng, 2000) / 8 - 100
                             : rng_uniform(rng) - 0.5;
    }
    return values;
}

static void assert_layer(Arena *arena, const Grid *grid, size_t layer, const double *values)
{
    Error err;
    const double *back = grid_read_rows(arena, grid, layer, 0, grid->raster.rows, &err);
    assert_non_null(back);
    for (size_t i = 0; i < raster_cells(&grid->raster); i++)
        if (back[i] != values[i] && !(isnan(back[i]) && isnan(values[i])))
            fail_msg("cell %zu of layer %zu is %g, not %g", i, layer, back[i], values[i]);
}

TEST(tiles_give_back_what_was_written)
{
    static const size_t shapes[][2] = {{1, 1}, {63, 1}, {8, 8}, {65, 3}, {1, 65537}, {700, 190}, {70000, 2}};
    Rng rng = rng_seeded(1);
    for (size_t trial = 0; trial < 2 * COUNT_OF(shapes); trial++) {
        Grid grid = grid_on(
            arena, (Raster){shapes[trial / 2][0], shapes[trial / 2][1], .width = 1e-3, .height = 1e-3});
        const size_t cells = raster_cells(&grid.raster);
        double *values = random_layer(arena, &rng, cells, trial % 2);
        values[cells / 2] = INFINITY;
        grid_add_layer(arena, &grid, "a");
        Error err;
        assert_ok(grid_write_layer(&grid, 0, values, &err), err);
        values[cells / 2] = NAN;
        assert_layer(arena, &grid, 0, values);
        CellSummary wanted = {0, NAN, NAN, 0};
        for (size_t i = 0; i < cells; i++)
            if (!isnan(values[i]))
                wanted = (CellSummary){wanted.cells + 1, fmin(wanted.least, values[i]),
                                       fmax(wanted.greatest, values[i]), wanted.sum + values[i]};
        const CellSummary summary = grid_layer_summary(&grid, 0);
        assert_int_equal(summary.cells, wanted.cells);
        assert_near(summary.least, wanted.least, 0);
        assert_near(summary.greatest, wanted.greatest, 0);
        assert_near(summary.sum, wanted.sum, 1e-10);
        const size_t row = grid.raster.rows - 1;
        assert_near(grid_read_rows(arena, &grid, 0, row, 1, &err)[0], values[row * grid.raster.columns], 0);
    }
}

TEST(a_cell_holds_its_own_centre)
{
    Error err;
    const char *europe;
    assert_ok(projection_parse(arena, "EPSG:3035", &europe, &err), err);
    const Raster rasters[] = {{36, 18, -180, 90, 10, 10, NULL},
                              {40, 9, 170, 3, 0.7, 0.1, NULL},
                              {30, 30, 3e6, 4e6, 5e4, 5e4, europe}};
    for (const Raster *raster = rasters; raster < rasters + COUNT_OF(rasters); raster++) {
        const size_t count = raster_cells(raster);
        double *lon = NEW(arena, double, count), *lat = NEW(arena, double, count);
        size_t *cells = NEW(arena, size_t, count);
        assert_ok(raster_centres(raster, 0, NULL, count, lon, lat, &err) &&
                      raster_locate(raster, lon, lat, count, cells, &err),
                  err);
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(cells[i], i);
            assert_true(fabs(lon[i]) <= 180);
        }
        assert_ok(raster_locate(raster, (double[]){NAN, 0}, (double[]){0, NAN}, 2, cells, &err), err);
        assert_true(cells[0] == NOT_FOUND && cells[1] == NOT_FOUND);
    }
    size_t edges[3];
    assert_ok(raster_locate(&rasters[0], (double[]){-170, 180, 190}, (double[]){80, -90, 90}, 3, edges, &err),
              err);
    assert_memory_equal(edges, ((size_t[]){37, 647, 1}), sizeof edges);
    double total = 0;
    const double *areas = raster_areas(arena, &rasters[0], raster_tile(&rasters[0], 0), &err);
    for (size_t i = 0; i < raster_cells(&rasters[0]); i++)
        total += areas[i];
    assert_near(total, 4 * M_PI * EARTH_RADIUS_KM * EARTH_RADIUS_KM, 1e-12);
    /* The projection keeps areas on the ellipsoid, which the sphere follows to under 1%. */
    assert_near(raster_areas(arena, &rasters[2], raster_tile(&rasters[2], 0), &err)[899], 2500, 0.01);
}

TEST(systems_match_however_they_are_written)
{
    const char *const texts[] = {
        "EPSG:3035", "+proj=laea +lat_0=52 +lon_0=10 +x_0=4321000 +y_0=3210000 +ellps=GRS80",
        "+proj=laea +lat_0=52 +lon_0=10 +x_0=4321001 +y_0=3210000 +ellps=GRS80", "EPSG:32632", "EPSG:23032"};
    const char *systems[COUNT_OF(texts)];
    Error err;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_ok(projection_parse(arena, texts[i], &systems[i], &err), err);
    assert_true(projections_match(systems[0], systems[1]));
    assert_false(projections_match(systems[0], systems[2]));
    assert_false(projections_match(systems[3], systems[4])); /* only their datums differ */
}

TEST(recentring_keeps_every_place_in_its_column)
{
    static const double wests[] = {0, -5, -180, -185, 20, 180, -360, -270};
    for (size_t i = 0; i < COUNT_OF(wests); i++) {
        const Raster before = {36, 1, wests[i], 10, 10, 10, NULL};
        Raster after = before;
        const size_t turn = raster_recentre(&after);
        assert_true(after.west >= -185 && after.west < -175);
        for (int lon = -178; lon < 180; lon += 10)
            assert_int_equal((raster_cell_holding(&after, lon, 5) + turn) % 36,
                             raster_cell_holding(&before, lon, 5));
    }
}

TEST(cells_become_rows_of_predictors)
{
    Rng rng = rng_seeded(2);
    Grid grid = grid_on(arena, (Raster){500, 150, .width = 0.1, .height = 0.1});
    const size_t count = raster_cells(&grid.raster);
    double *heat = random_layer(arena, &rng, count, false), *soil = random_layer(arena, &rng, count, true);
    for (size_t i = 0; i < count; i++)
        soil[i] = isnan(soil[i]) ? soil[i] : soil[i] > 0 ? 7 : 3;
    grid_add_layer(arena, &grid, "heat");
    grid_add_layer(arena, &grid, "soil");
    grid_add_layer(arena, &grid, "copy");
    Error err;
    assert_ok(grid_write_layer(&grid, 0, heat, &err) && grid_write_layer(&grid, 1, soil, &err) &&
                  layer_categorise(arena, &grid, 1, (Categories){0}, false, NULL, &err),
              err);
    assert_string_equal(names_join(arena, cell_predictors_all(arena, &grid).names, 9),
                        "heat, soil=3, soil=7, copy");
    CellPredictors predictors;
    assert_false(cell_predictors_find(arena, &grid, "it", names_from(WORDS("soil")), &predictors, &err));
    assert_ok(cell_predictors_find(arena, &grid, "it", names_from(WORDS("soil=7", "heat", "soil=5")),
                                   &predictors, &err),
              err);
    for (size_t index = 0; index < raster_tile_count(&grid.raster); index++) {
        const Tile tile = raster_tile(&grid.raster, index);
        CompleteCells cells;
        assert_ok(cells_complete(arena, &grid, &predictors, tile, &cells, &err) &&
                      cells_write(&grid, 2, tile, cells.offsets, cells.values.values + 1, 3, &err),
                  err);
    }
    size_t picked[200] = {NOT_FOUND};
    for (size_t i = 1; i < COUNT_OF(picked); i++)
        picked[i] = rng_below(&rng, count);
    Matrix rows;
    assert_ok(cells_at(arena, &grid, &predictors, picked, COUNT_OF(picked), &rows, &err), err);
    assert_near(rows.values[1], NAN, 0);
    for (size_t i = 1; i < COUNT_OF(picked); i++) {
        const double code = soil[picked[i]];
        assert_near(matrix_row(&rows, i)[0], (code - 3) / 4, 0);
        assert_near(matrix_row(&rows, i)[1], heat[picked[i]], 0);
        assert_near(matrix_row(&rows, i)[2], 0 * code, 0);
    }
    for (size_t i = 0; i < count; i++)
        heat[i] += 0 * soil[i];
    assert_layer(arena, &grid, 2, heat);
}

typedef struct {
    Arena *arena;
    Grid grid;
    FileCopy copy;
    const char *export;
    bool ok;
    Error err;
} Copying;

static void copy_and_export(void *context)
{
    Copying *job = context;
    job->ok = files_copy(job->arena, &job->grid, &job->copy, 1, &job->err) &&
              (!job->export || geotiff_write(&job->grid, job->export, &job->err));
}

/* Its bands become the layers in reverse. */
static Grid copied(Arena *arena, const char *path, size_t threads, const char *export)
{
    Copying job = {arena, .copy.called = "it", .export = export};
    job.copy.file = grid_file_open(arena, path, (Names){0}, &job.err);
    assert_ok(job.copy.file, job.err);
    job.grid = grid_on(arena, job.copy.file->raster);
    job.copy.turn = raster_recentre(&job.grid.raster);
    for (size_t i = 0, bands = job.copy.file->bands.count; i < bands; i++) {
        grid_add_layer(arena, &job.grid, text_format(arena, "layer%zu", i));
        PUSH(arena, &job.copy.bands, bands - 1 - i);
        PUSH(arena, &job.copy.layers, i);
    }
    run_in_pool(threads, copy_and_export, &job);
    assert_ok(job.ok, job.err);
    return job.grid;
}

TEST(files_of_any_layout_give_the_same_cells)
{
    const char *const *layouts[] = {WORDS("TILED=YES", "BLOCKXSIZE=48", "BLOCKYSIZE=112"),
                                    WORDS("BLOCKYSIZE=7", "INTERLEAVE=BAND"),
                                    WORDS("BLOCKYSIZE=100000", "COMPRESS=LZW")};
    Rng rng = rng_seeded(3);
    const char *path = path_join(arena, scratch_folder(arena), "in.tif");
    for (size_t trial = 0; trial < 8; trial++) {
        /* The first takes more than one window. */
        const size_t columns = trial ? 2 + 2 * rng_below(&rng, 300) : 1500,
                     rows = trial ? 1 + rng_below(&rng, 400) : 1500, cells = columns * rows;
        const bool south_first = trial % 2 == 0, east_first = trial % 4 > 1, single = trial < 5;
        const double *stored = random_layer(arena, &rng, 2 * cells, single), width = 360.0 / (double)columns;
        const double place[] = {east_first ? 360 : 0,      east_first ? -width : width, 0, 0, 0,
                                south_first ? 0.01 : -0.01};
        tiff_write(path, (TiffPlan){(int)columns, (int)rows, 2, single ? GDT_Float32 : GDT_Float64, place,
                                    NULL, layouts[trial % 3], stored});
        const Grid grid = copied(arena, path, 3, NULL);
        assert_near(grid.raster.west, -180, 1e-12);
        double *wanted = NEW(arena, double, cells);
        for (size_t layer = 0; layer < 2; layer++) {
            for (size_t i = 0; i < cells; i++) {
                const size_t row = i / columns, column = (i + columns / 2) % columns;
                wanted[i] = stored[(1 - layer) * cells + (south_first ? rows - 1 - row : row) * columns +
                                   (east_first ? columns - 1 - column : column)];
            }
            assert_layer(arena, &grid, layer, wanted);
        }
    }
}

TEST(an_export_has_the_same_bytes_on_any_threads)
{
    enum { COLUMNS = 33000, ROWS = 40 }; /* a tile for each row */
    Rng rng = rng_seeded(4);
    const char *folder = scratch_folder(arena), *in = path_join(arena, folder, "in"),
               *out = path_join(arena, folder, "out");
    const double *values = random_layer(arena, &rng, (size_t)COLUMNS * ROWS, true);
    tiff_write(
        in, (TiffPlan){COLUMNS, ROWS, 1, GDT_Float32, (double[]){0, 0.001, 0, 0, 0, -1}, .values = values});
    Hash hashes[2];
    Error err;
    for (size_t i = 0; i < 2; i++) {
        copied(arena, in, 1 + 3 * i, out);
        assert_ok(hash_file(out, &hashes[i], &err), err);
    }
    assert_true(hash_equal(hashes[0], hashes[1]));
    assert_layer(arena, (Grid[]){copied(arena, out, 1, NULL)}, 0, values);
}

TEST(long_ascii_files_are_cut_between_numbers)
{
    enum { COLUMNS = 431, ROWS = 503 };
    Rng rng = rng_seeded(5);
    const double *values = random_layer(arena, &rng, (size_t)COLUMNS * ROWS, true);
    Buffer text = {0};
    buffer_format(&text, "ncols %d nrows %d xllcorner 0 yllcorner 0 cellsize 0.1", COLUMNS, ROWS);
    for (size_t i = 0; i < (size_t)COLUMNS * ROWS; i++)
        buffer_format(&text, "%s%g", rng_below(&rng, 9) ? " " : " \r\n", values[i]);
    const char *path = path_join(arena, scratch_folder(arena), "in");
    write_text_file(path, buffer_finish(&text, arena));
    assert_layer(arena, (Grid[]){copied(arena, path, 2, NULL)}, 0, values);
}

TEST(stretching_keeps_the_mean)
{
    Rng rng = rng_seeded(6);
    double pixels[37 * 23], mean = 0;
    for (size_t i = 0; i < COUNT_OF(pixels); i++)
        mean += (pixels[i] = (double)rng_below(&rng, 256)) / (37 * 23);
    const char *path = path_join(arena, scratch_folder(arena), "in");
    tiff_write(path, (TiffPlan){37, 23, 1, GDT_Byte, .values = pixels});
    for (size_t trial = 0; trial < 20; trial++) {
        const size_t columns = 1 + rng_below(&rng, 90), rows = 1 + rng_below(&rng, 90);
        double *grey, sum = 0;
        Error err;
        assert_ok(picture_read(arena, path, columns, rows, &grey, &err), err);
        for (size_t i = 0; i < columns * rows; i++)
            sum += grey[i];
        assert_near(sum / (double)(columns * rows), mean, 1e-12);
    }
}

TEST(polygons_have_holes_and_parts)
{
    const char *path = path_join(arena, scratch_folder(arena), "in");
    write_text_file(path, "{\"features\": [{\"properties\": {\"NAME\": \"ring\", \"id\": 4}, \"geometry\": "
                          "{\"type\": \"Polygon\", \"coordinates\":"
                          "[[[0,0],[0,10],[10,10],[10,0],[0,0]], [[2,2],[2,5],[5,5],[5,2],[2,2]]]}},"
                          "{\"id\": \"two\", \"geometry\": {\"type\": \"MultiPolygon\", \"coordinates\":"
                          "[[[[178,0,9],[182,0,9],[182,1,9],[178,1,9]]], "
                          "[[[179,0],[181,0],[181,2],[179,2]]], [[[20,0],[24.1,0],[20,4.1]]]]}}]}");
    Polygons polygons;
    Error err;
    assert_ok(polygons_read(arena, path, NULL, &polygons, &err), err);
    assert_int_equal(polygons.count, 2);
    assert_string_equal(polygons.items[0].name, "ring");
    assert_string_equal(polygons.items[1].name, "two");
    const Raster globe = {360, 180, -180, 90, 1, 1, NULL};
    /* Its edges pass through centres. */
    PUSH(arena, &polygons, polygon_box(arena, "box", (Extent){178.5, -178.5, 0.5, 2.5}));
    static const size_t wanted[] = {100 - 9, 4 + 2 + 10, 3 * 2UL};
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        Rows inside;
        assert_ok(polygon_cells(arena, &polygons.items[i], &globe, raster_tile(&globe, 0), &inside, &err),
                  err);
        assert_int_equal(inside.count, wanted[i]);
    }
    assert_false(polygons_read(arena, path, "id", &polygons, &err));
    assert_contains(err.message, "feature 2 has no property 'id'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(tiles_give_back_what_was_written),
        CASE(a_cell_holds_its_own_centre),
        CASE(systems_match_however_they_are_written),
        CASE(recentring_keeps_every_place_in_its_column),
        CASE(cells_become_rows_of_predictors),
        CASE(files_of_any_layout_give_the_same_cells),
        CASE(an_export_has_the_same_bytes_on_any_threads),
        CASE(long_ascii_files_are_cut_between_numbers),
        CASE(stretching_keeps_the_mean),
        CASE(polygons_have_holes_and_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

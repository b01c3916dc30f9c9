/* Reading grids in each format. */
#include "stages/numerics/matrix.h"
#include "tests/support/grid_files.h"
#include "tests/support/project.h"

#include "engine/stage/param.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADER "ncols 3\nnrows 2\nxllcorner 10\nyllcorner 40\ncellsize 1\nNODATA_value -1\n"

static void set_stage(const Project *project, const char *settings)
{
    project_set_recipe(project,
                       text_format(project->arena, "stages:\n  g: {uses: ingest_grid, %s}\n", settings));
}

static Table cells_of(const Project *project, const char *settings)
{
    set_stage(project, settings);
    assert_lacks(project_run(project).err, "ERROR");
    return project_show(project, "g", NULL);
}

static const char *refusal_of(const Project *project, const char *settings)
{
    set_stage(project, settings);
    const char *message = project_run_failing(project, 1);
    assert_lacks(message, "ERROR");
    assert_lacks(message, "HDF5");
    return message;
}

#define assert_column(table, name, ...) \
    do { \
        const double wanted_[] = {__VA_ARGS__}; \
        assert_int_equal((table).rows, COUNT_OF(wanted_)); \
        for (size_t i_ = 0; i_ < COUNT_OF(wanted_); i_++) \
            assert_near(numbers_of(&(table), name)[i_], wanted_[i_], 1e-9); \
    } while (0)

TEST(three_forms_of_one_layer_agree_and_a_shifted_one_stops)
{
    const char *in = shared_path(arena, "inputs");
    const Project project = project_new(arena, "");
    const Table cells = cells_of(
        &project,
        text_format(arena, "files: [%s/bio1.asc, {file: %s/bio1.tif, name: tif}, %s/bio1_center.asc]", in, in,
                    in));
    assert_int_equal(cells.rows, 28);
    assert_near(numbers_of(&cells, "lon")[0], -3.75, 0);
    assert_near(numbers_of(&cells, "lat")[0], 42.25, 0);
    assert_memory_equal(numbers_of(&cells, "bio1"), numbers_of(&cells, "tif"), 28 * sizeof(double));
    assert_memory_equal(numbers_of(&cells, "bio1"), numbers_of(&cells, "bio1_center"), 28 * sizeof(double));
    const char *message =
        refusal_of(&project, text_format(arena, "files: [%s/bio1.asc, %s/fault_bio12_shifted.asc]", in, in));
    assert_contains(message, "(-4, 42.5)");
    assert_contains(message, "(-3.75, 42.5)");
}

TEST(ascii_is_read_exactly_or_refused)
{
    const Project project = project_new(arena, "");
    project_write(&project, "a.asc", "\xEF\xBB\xBF" HEADER "0.1 16777217\r\n-1 2,5\tNaN 6");
    const Table cells = cells_of(&project, "file: a.asc");
    assert_column(cells, "a", 0.1, 16777217, 2.5, 6);
    assert_column(cells, "lat", 41.5, 41.5, 40.5, 40.5);
    static const char *const faults[][2] = {
        {HEADER "1 2 3\n4 5\n", "holds 5 values"},
        {HEADER "1 2 3\n4 5 6 7\n", "holds 7 values"},
        {HEADER "1 2 3\n4 five 6\n", "row 2, column 2 holds 'five'"},
        {HEADER "1 2 3\n4 -9999 6\n", "missing: -9999"},
        {"ncols 3\nnrows 2\n1 2 3\n4 5 6\n", "its header must give"},
        {"<VRTDataset rasterXSize='1' rasterYSize='1'/>", "it is not GeoTIFF"},
        {"II*", "damaged or cut short"},
        {"\x89HDF\r\n", "damaged or cut short"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        project_write(&project, "a.asc", faults[i][0]);
        assert_contains(refusal_of(&project, "file: a.asc"), faults[i][1]);
    }
    project_write(&project, "a.asc", HEADER "1 2 3\n4 -9999 6\n");
    assert_int_equal(cells_of(&project, "file: a.asc, missing: [-9999, 2]").rows, 4);
    assert_int_equal(cells_of(&project, "file: a.asc, missing: []").rows, 6);
}

TEST(categories_take_labels_from_a_mapping_or_a_table)
{
    const Project project = project_new(arena, "");
    project_write(&project, "cover.asc", HEADER "1 2 2\n7 -1 1\n");
    project_write(&project, "codes.csv", "Name,Code\r\n\"wood, dry\",1\r\nheath,2\r\nice,9");
    Table cells = cells_of(&project, "file: cover.asc, labels: {cover: codes.csv}");
    assert_string_equal(text_at(arena, &cells, "cover", 0), "wood, dry");
    assert_string_equal(text_at(arena, &cells, "cover", 3), "7");
    assert_contains(project_notes(&project, "g"), "have no label");
    cells = cells_of(&project, "file: cover.asc, name: c, labels: {c: {1: wood, 2: wood, 7: bog}}");
    assert_string_equal(text_at(arena, &cells, "c", 1), "wood (2)");
    assert_contains(refusal_of(&project, "file: cover.asc, categorical: covr"), "did you mean 'cover'");
}

/* Two variables of 4 x 2 cells: `tas` has two steps and is packed, and `height` has x before y. */
static void write_climate(const char *path, int format, const double lons[4])
{
    const NetcdfWriter file = netcdf_create(path, format);
    const int time = netcdf_add_axis(&file, "time", "days since 2000-01-01", 2, (double[]){0, 31}),
              lat = netcdf_add_axis(&file, "row", "degrees_north", 2, (double[]){-45, 45}),
              lon = netcdf_add_axis(&file, "column", "degrees_east", 4, lons);
    const int tas = netcdf_add_variable(&file, "tas", NC_SHORT, 3, (int[]){time, lat, lon},
                                        (double[]){1, 2, 3, 4, 5, 6, 7, 8, 11, 12, 13, 14, 15, 99, 17, 500});
    netcdf_add_number(&file, tas, "scale_factor", NC_DOUBLE, 0.5);
    netcdf_add_number(&file, tas, "add_offset", NC_DOUBLE, 100);
    netcdf_add_number(&file, tas, "missing_value", NC_SHORT, 99);
    netcdf_add_number(&file, tas, "valid_max", NC_SHORT, 400);
    netcdf_add_variable(&file, "height", NC_FLOAT, 2, (int[]){lon, lat},
                        (double[]){1, 5, 2, 6, 3, 7, NC_FILL_FLOAT, 8});
    file.nc_close(file.id);
}

TEST(netcdf_is_unpacked_turned_and_named)
{
    const Project project = project_new(arena, "");
    for (int format = 0; format <= NC_NETCDF4; format += NC_NETCDF4) {
        write_climate(project_path(&project, "climate"), format, (double[]){45, 135, 225, 315});
        const Table cells = cells_of(&project, "file: climate, layers: {z: height, t: tas}");
        assert_string_equal(names_join(arena, table_names(arena, &cells), 9), "lon, lat, z, t_1, t_2");
        assert_column(cells, "lon", -135, -45, 45, 135, -135, -45, 45, 135);
        assert_column(cells, "z", 7, 8, 5, 6, 3, NAN, 1, 2);
        assert_column(cells, "t_2", 108.5, NAN, 107.5, NAN, 106.5, 107, 105.5, 106);
        struct stat whole;
        assert_int_equal(stat(project_path(&project, "climate"), &whole), 0);
        assert_int_equal(truncate(project_path(&project, "climate"), whole.st_size - 1), 0);
        assert_contains(refusal_of(&project, "file: climate"), "cut short");
    }
    write_climate(project_path(&project, "climate"), 0, (double[]){0, 120, 240, 360});
    const Table cyclic = cells_of(&project, "file: climate, layers: [height]");
    assert_column(cyclic, "height", 7, 5, 6, 3, 1, 2);
    assert_contains(refusal_of(&project, "file: climate, layers: [tas_3]"), "has no layer 'tas_3'");
    write_climate(project_path(&project, "climate"), 0, (double[]){1, 2, 4, 5});
    assert_contains(refusal_of(&project, "file: climate"), "x axis is uneven");
}

/* Of every type, shuffled or not, in chunks that overhang; some are big-endian, and some have a last row
 * unwritten. */
TEST(deflated_netcdf_gives_the_numbers_that_were_written)
{
    enum { ROWS = 7, COLUMNS = 5, CELLS = ROWS * COLUMNS, STEPS = 2 };
    static const nc_type types[] = {NC_DOUBLE, NC_FLOAT, NC_INT,   NC_SHORT,
                                    NC_USHORT, NC_BYTE,  NC_UBYTE, NC_INT64};
    const Project project = project_new(arena, "stages:\n  grid: {uses: ingest_grid, file: a.nc}\n");
    const NetcdfWriter file = netcdf_create(project_path(&project, "a.nc"), NC_NETCDF4);
    const int axes[] = {netcdf_add_axis(&file, "time", "days", STEPS, (double[]){0, 1}),
                        netcdf_add_axis(&file, "lat", "degrees_north", ROWS, (double[]){6, 5, 4, 3, 2, 1, 0}),
                        netcdf_add_axis(&file, "lon", "degrees_east", COLUMNS, (double[]){0, 1, 2, 3, 4})};
    const Matrix written = matrix_zeroed(arena, 4 * COUNT_OF(types), (size_t)STEPS * CELLS);
    for (size_t i = 0; i < written.rows; i++) {
        const nc_type type = types[i / 4];
        const size_t form = i % 4, rows = form == 3 && type != NC_BYTE && type != NC_UBYTE ? ROWS - 1 : ROWS;
        int id;
        file.nc_def_var(file.id, text_format(arena, "v%zu", i), type, 3, axes, &id);
        file.nc_def_var_chunking(file.id, id, NC_CHUNKED, (size_t[]){1, 3, 2 + form});
        file.nc_def_var_deflate(file.id, id, form == 1, 1, 1);
        file.nc_def_var_endian(file.id, id, form == 2 ? NC_ENDIAN_BIG : NC_ENDIAN_LITTLE);
        const double least = type == NC_UBYTE ? 150 : type == NC_USHORT ? 40000 : -40;
        double *values = matrix_row(&written, i);
        for (size_t j = 0; j < written.columns; j++)
            values[j] = j % CELLS < rows * COLUMNS ? least + (double)j : (double)NAN;
        for (size_t step = 0; step < STEPS; step++)
            assert_int_equal(file.nc_put_vara_double(file.id, id, (size_t[]){step, 0, 0},
                                                     (size_t[]){1, rows, COLUMNS}, values + step * CELLS),
                             NC_NOERR);
    }
    file.nc_close(file.id);
    const Table cells = project_show(&project, "grid", "cells");
    for (size_t i = 0; i < written.rows * STEPS; i++) {
        const double *read = numbers_of(&cells, text_format(arena, "v%zu_%zu", i / STEPS, i % STEPS + 1));
        for (size_t j = 0; j < CELLS; j++)
            assert_true(read[j] == written.values[i * CELLS + j] ||
                        (isnan(read[j]) && isnan(written.values[i * CELLS + j])));
    }
}

TEST(netcdf_that_leads_to_another_file_is_refused)
{
    const Project project = project_new(arena, "");
    const char *path = project_path(&project, "a.nc");
    write_climate(path, NC_NETCDF4, (double[]){1, 2, 3, 4});
    write_climate(project_path(&project, "b.nc"), NC_NETCDF4, (double[]){1, 2, 3, 4});
    int64_t (*open_file)(const char *, unsigned, int64_t);
    int (*add_link)(const char *, const char *, int64_t, const char *, int64_t, int64_t),
        (*close_file)(int64_t);
    void *library = library_open("libnetcdf.so");
    library_bind(library, "H5Fopen", &open_file);
    library_bind(library, "H5Lcreate_external", &add_link);
    library_bind(library, "H5Fclose", &close_file);
    const int64_t file = open_file(path, 1, 0);
    assert_int_equal(add_link("b.nc", "height", file, "other", 0, 0), 0);
    close_file(file);
    assert_contains(refusal_of(&project, "file: a.nc"), "takes data from other files");
}

/* In each, the first cell's centre is the origin of EPSG:3035, at 10 E, 52 N. */
TEST(projected_grids_stay_in_their_system)
{
    const Project project = project_new(arena, "");
    const double place[] = {4320500, 1000, 0, 3210500, 0, -1000}, values[] = {1, 2, 3, 4};
    tiff_write(project_path(&project, "t.tif"),
               (TiffPlan){2, 2, 1, GDT_Int16, place, "EPSG:3035", .values = values});
    project_write(&project, "a.asc",
                  "ncols 2\nnrows 2\nxllcorner 4320500\nyllcorner 3208500\ncellsize 1000\n1 2 3 4");
    const NetcdfWriter file = netcdf_create(project_path(&project, "n.nc"), 0);
    const int y = netcdf_add_axis(&file, "y", "km", 2, (double[]){0, -1}),
              x = netcdf_add_axis(&file, "x", "km", 2, (double[]){0, 1});
    netcdf_add_text(&file, netcdf_add_variable(&file, "n", NC_INT, 2, (int[]){y, x}, values), "grid_mapping",
                    "map");
    const int map = netcdf_add_variable(&file, "map", NC_INT, 0, NULL, values);
    netcdf_add_text(&file, map, "grid_mapping_name", "lambert_azimuthal_equal_area");
    netcdf_add_number(&file, map, "longitude_of_projection_origin", NC_DOUBLE, 10);
    netcdf_add_number(&file, map, "latitude_of_projection_origin", NC_DOUBLE, 52);
    file.nc_close(file.id);
    for (const char *const *settings = WORDS("files: [t.tif, a.asc], crs: 'EPSG:3035'", "file: n.nc");
         *settings; settings++) {
        const Table cells = cells_of(&project, *settings);
        assert_near(numbers_of(&cells, "lon")[0], 10, 1e-8);
        assert_near(numbers_of(&cells, "lat")[0], 52, 1e-8);
        assert_near(numbers_of(&cells, "lat")[2], 52 - 1 / 111.27, 1e-6);
    }
    assert_contains(refusal_of(&project, "file: a.asc"), "cannot be degrees");
    assert_contains(refusal_of(&project, "file: t.tif, crs: 'EPSG:32632'"), "another coordinate system");
    project_write(&project, "system.txt", "+proj=moll");
    assert_contains(refusal_of(&project, "file: a.asc, crs: system.txt"), "no known coordinate system");
    tiff_write(project_path(&project, "t.tif"),
               (TiffPlan){2, 2, 1, GDT_Int16, (double[]){0, 1, 0.2, 0, 0.2, -1}, .values = values});
    assert_contains(refusal_of(&project, "file: t.tif"), "rotation");
}

TEST(side_cars_and_names_are_in_the_key)
{
    const Project project = project_new(arena, "");
    project_write(&project, "a.asc", HEADER "1 2 3 4 5 6");
    project_write(&project, "b.asc", HEADER "1 2 3 4 5 6");
    assert_non_null(table_find((Table[]){cells_of(&project, "file: a.asc")}, "a"));
    assert_non_null(table_find((Table[]){cells_of(&project, "file: b.asc")}, "b"));
    for (int lon = 20; lon <= 30; lon += 10) {
        project_write(&project, "b.PRJ", text_format(arena, "+proj=laea +lon_0=%d +datum=WGS84", lon));
        const Table cells = cells_of(&project, "file: b.asc");
        assert_near(numbers_of(&cells, "lon")[0], lon, 1e-4);
    }
    tiff_write(project_path(&project, "p.tif"), (TiffPlan){1, 1, 1, GDT_Byte, .values = (double[]){1}});
    project_write(&project, "p.tifw", "1\n0\n0\n-1\n5\n6\n");
    project_write(&project, "p.tif.aux.xml",
                  "<PAMDataset><PAMRasterBand "
                  "band='1'><CategoryNames><Category/><Category>fen</Category></CategoryNames></"
                  "PAMRasterBand></PAMDataset>");
    const Table cells = cells_of(&project, "file: p.tif");
    assert_column(cells, "lon", 5);
    assert_string_equal(text_at(arena, &cells, "p", 0), "fen");
    /* GDAL would take this mask if it saw the folder. */
    GDALDatasetH mask = tiff_create(project_path(&project, "p.tif.msk"),
                                    (TiffPlan){1, 1, 1, GDT_Byte, .values = (double[]){0}});
    gdal.GDALSetMetadataItem(mask, "INTERNAL_MASK_FLAGS_1", "2", NULL);
    gdal.GDALClose(mask);
    assert_int_equal(cells_of(&project, "file: p.tif, name: again").rows, 1);
}

TEST(pictures_turn_grey_and_are_stretched_by_area)
{
    const Project project = project_new(arena, "");
    /* Red, green, blue and a transparent pixel, above four greys. */
    const double pixels[] = {200, 0, 0,   9, 10, 20, 30, 40, 0,   200, 0,   9, 10,  20,  30,  40,
                             0,   0, 200, 9, 10, 20, 30, 40, 255, 255, 255, 0, 255, 255, 255, 255};
    tiff_write(project_path(&project, "p.tif"), (TiffPlan){4, 2, 4, GDT_Byte, .values = pixels});
    picture_convert(project_path(&project, "p.tif"), "PNG", project_path(&project, "p.png"));
    assert_contains(refusal_of(&project, "file: p.png"), "give 'like' or 'extent'");
    const Table cells = cells_of(
        &project, "files: [p.png, {file: p.tif, name: t}], extent: {west: 0, east: 8, south: 0, north: 2}");
    assert_column(cells, "p", 59.8, 117.4, 22.8, 10, 20, 30, 40);
    assert_column(cells, "t", 59.8, 117.4, 22.8, 10, 20, 30, 40);
    assert_column(cells, "lon", 1, 3, 5, 1, 3, 5, 7);
    project_write(&project, "a.asc", HEADER "-1 2 3 4 5 6");
    project_set_recipe(&project, "stages:\n  land: {uses: ingest_grid, file: a.asc}\n  g: {uses: "
                                 "ingest_grid, file: p.png, like: land}\n");
    project_run(&project);
    const Table stretched = project_show(&project, "g", NULL);
    assert_column(stretched, "p", (117.4 + 22.8) / 2, 22.8, 12.5, 25, 37.5);
}

TEST(the_global_layers_have_their_published_totals)
{
    const char *in = shared_path(arena, "data/global");
    const Project project = project_new(
        arena,
        text_format(
            arena,
            "stages:\n  people: {uses: ingest_grid, file: %s/gpw_v4_population_count_rev11_2020_1_deg.asc}\n"
            "  g: {uses: ingest_grid, files: [%s/cru_cl1_MAP.nc, %s/cru_cl1_SW.nc, %s/treecov.nc, "
            "%s/isimip2b_crop_2005.tif]}\n",
            in, in, in, in, in));
    project_run(&project);
    const Table people = project_show(&project, "people", "layers"),
                layers = project_show(&project, "g", "layers");
    assert_near(numbers_of(&people, "cells")[0] * numbers_of(&people, "mean")[0], 7969444595, 1e-10);
    assert_near(numbers_of(&layers, "cells")[0], 67419, 0);
    assert_near(numbers_of(&layers, "cells")[1], 62483, 0);
}

TEST(netcdf_axes_may_be_packed_and_wide_integers_unwritten)
{
    const Project project = project_new(arena, "");
    const NetcdfWriter file = netcdf_create(project_path(&project, "a.nc"), NC_64BIT_DATA);
    const int axes[] = {netcdf_add_axis(&file, "lat", "degrees_north", 2, (double[]){15, 5}),
                        netcdf_add_axis(&file, "lon", "degrees_east", 2, (double[]){1, 2})};
    netcdf_add_number(&file, 0, "scale_factor", NC_DOUBLE, 0.1);
    netcdf_add_number(&file, 0, "add_offset", NC_DOUBLE, 40);
    netcdf_add_variable(&file, "n", NC_UINT, 2, axes, (double[]){1, NC_FILL_UINT, 3, 4});
    file.nc_close(file.id);
    const Table cells = cells_of(&project, "file: a.nc");
    assert_column(cells, "n", 1, 3, 4);
    assert_column(cells, "lat", 41.5, 40.5, 40.5);
}

TEST(settings_meant_for_other_programs_that_use_gdal_change_nothing)
{
    const Project project = project_new(arena, "");
    tiff_write(project_path(&project, "p.tif"), (TiffPlan){1, 1, 1, GDT_Byte, .values = (double[]){1}});
    project_write(&project, "p.tfw", "1000\n0\n0\n-1000\n4321000\n3210000\n");
    project_write(&project, "gdalrc", "[configoptions]\nGDAL_GEOREF_SOURCES=INTERNAL\n");
    project_write(&project, "proj.db", "that of another version");
    const char *const settings[][2] = {{"GDAL_DISABLE_READDIR_ON_OPEN", "EMPTY_DIR"},
                                       {"GDAL_CONFIG_FILE", project_path(&project, "gdalrc")},
                                       {"PROJ_DATA", project.folder}};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        setenv(settings[i][0], settings[i][1], 1);
        const Table cells =
            cells_of(&project, text_format(arena, "file: p.tif, crs: 'EPSG:3035', name: n%zu", i));
        unsetenv(settings[i][0]);
        assert_column(cells, "lat", 52);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(three_forms_of_one_layer_agree_and_a_shifted_one_stops),
        CASE(ascii_is_read_exactly_or_refused),
        CASE(categories_take_labels_from_a_mapping_or_a_table),
        CASE(netcdf_is_unpacked_turned_and_named),
        CASE(deflated_netcdf_gives_the_numbers_that_were_written),
        CASE(netcdf_that_leads_to_another_file_is_refused),
        CASE(projected_grids_stay_in_their_system),
        CASE(side_cars_and_names_are_in_the_key),
        CASE(pictures_turn_grey_and_are_stretched_by_area),
        CASE(the_global_layers_have_their_published_totals),
        CASE(netcdf_axes_may_be_packed_and_wide_integers_unwritten),
        CASE(settings_meant_for_other_programs_that_use_gdal_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

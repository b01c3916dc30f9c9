/* The parts of regridding that take short cuts, against the long way, on seeded random cases. */
#include "tests/support/test.h"

#include "engine/cache/store.h"
#include "stages/data/grid/packed_tile.h"
#include "stages/data/grid/projection.h"
#include "stages/data/grid/resample/sketch.h"

TEST(packed_cells_are_found_and_added_where_they_lie)
{
    enum { CELLS = 1000 };
    Grid grid = {.raster = {CELLS, 1, .width = 0.1, .height = 0.1},
                 .store = COPY(arena, Store, &(Store){.folder = scratch_folder(arena)}, 1)};
    grid_add_layer(arena, &grid, "a");
    const Tile tile = raster_tile(&grid.raster, 0);
    Rng rng = rng_seeded(1);
    for (size_t trial = 0; trial < 40; trial++) {
        double values[CELLS], sums[CELLS] = {0}, covers[CELLS] = {0};
        bool gap = trial % 3 == 0;
        for (size_t i = 0; i < CELLS; i++) {
            gap ^= rng_below(&rng, 2 + trial * trial) == 0;
            values[i] = gap ? (double)NAN : trial % 2 ? (double)i : rng_uniform(&rng);
        }
        PackedTile packed;
        Error err;
        assert_ok(grid_write(&grid, 0, tile, values, &err), err);
        assert_ok(grid_read_packed(arena, &grid, 0, tile, &packed, &err), err);
        const size_t first = rng_below(&rng, CELLS),
                     count = trial % 4 ? rng_below(&rng, CELLS - first) : CELLS - first;
        packed_add(&packed, first, count, 2, 3, sums, covers);
        for (size_t i = 0; i < CELLS; i++) {
            const bool added = i < count && !isnan(values[first + i]);
            assert_true(isnan(values[i]) ? isnan(packed_cell(&packed, i))
                                         : packed_cell(&packed, i) == values[i]);
            assert_near(sums[i], added ? 2 * values[first + i] : 0, 0);
            assert_near(covers[i], added ? 3 : 0, 0);
        }
    }
}

/* Of a convex shape, by a lattice of points. */
static double sampled_cover(const Point2 corners[4], Point2 square)
{
    enum { SIDE = 50 };
    double inside = 0;
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++) {
            const Point2 at = {square.x + (column + 0.5) / SIDE, square.y + (row + 0.5) / SIDE};
            int lefts = 0;
            for (size_t i = 0; i < 4; i++) {
                const Point2 a = corners[i], b = corners[(i + 1) % 4];
                lefts += (b.x - a.x) * (at.y - a.y) > (b.y - a.y) * (at.x - a.x);
            }
            inside += lefts % 4 == 0;
        }
    return inside / (SIDE * SIDE);
}

TEST(coverage_is_that_of_a_lattice_of_points)
{
    enum { SIDE = 8 };
    Rng rng = rng_seeded(2);
    for (int trial = 0; trial < 100; trial++) {
        /* Some have level sides, and some reach past the lattice. */
        const Point2 start = {SIDE * rng_uniform(&rng), SIDE * rng_uniform(&rng)},
                     along = {6 * rng_uniform(&rng) - 3, trial % 3 ? 6 * rng_uniform(&rng) - 3 : 0},
                     across = {trial % 4 ? 6 * rng_uniform(&rng) - 3 : 0, 6 * rng_uniform(&rng) - 3};
        const Point2 corners[] = {start,
                                  {start.x + along.x, start.y + along.y},
                                  {start.x + along.x + across.x, start.y + along.y + across.y},
                                  {start.x + across.x, start.y + across.y}};
        const Squares box = quadrilateral_squares(corners, SIDE, SIDE);
        double areas[SIDE * SIDE];
        quadrilateral_coverage(corners, box, areas);
        for (size_t row = 0; row < box.rows; row++)
            for (size_t column = 0; column < box.columns; column++) {
                const double wanted =
                    sampled_cover(corners, (Point2){(double)(box.left + column), (double)(box.top + row)});
                assert_true(fabs(areas[row * box.columns + column] -
                                 copysign(wanted, quadrilateral_area(corners))) < 0.04);
            }
    }
}

static void assert_sketched_well(Arena *arena, Sketch *sketch, double y, bool centred)
{
    const size_t columns = sketch->resampler->to.columns;
    Line sketched, exact;
    Error err;
    assert_ok(sketch_line(sketch, (Point2){0, y}, columns, centred, &sketched, &err), err);
    assert_ok(line_carry(arena, sketch->resampler, (Point2){centred ? 0.5 : 0, y}, 1, columns, &exact, &err),
              err);
    for (size_t i = 0; i < columns; i++)
        assert_true(isnan(exact.x[i]) ? isnan(sketched.x[i])
                                      : fabs(sketched.x[i] - exact.x[i]) + fabs(sketched.y[i] - exact.y[i]) <
                                            MOST_BEND / 5);
}

/* Over a pole, a seam, tears and the edge of the world. */
TEST(sketched_points_lie_near_the_true_ones)
{
    static const struct {
        const char *system;
        Raster raster;
    } cases[] = {{"EPSG:3413", {150, 150, -2.01e6, 1.97e6, 25e3, 25e3, NULL}},
                 {"EPSG:3035", {150, 150, 2e6, 5.8e6, 1e4, 1e4, NULL}},
                 {"ESRI:54052", {200, 100, -2e7, 9e6, 2e5, 2e5, NULL}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Raster to = cases[i].raster;
        Error err;
        assert_ok(projection_parse(arena, cases[i].system, &to.projection, &err), err);
        Sketch sketch = {arena,
                         resampler_create(arena, &(Raster){1440, 720, -180, 90, 0.25, 0.25, NULL}, &to),
                         .tall = true};
        for (size_t half = 0; half <= 2 * to.rows; half++)
            assert_sketched_well(arena, &sketch, (double)half / 2, half % 2);
    }
}

TEST(only_degrees_from_greenwich_are_plain)
{
#define GEOGRAPHIC(shift, meridian, unit) \
    "GEOGCS[\"g\",DATUM[\"d\",SPHEROID[\"s\",6378388,297]" shift "],PRIMEM[" meridian "],UNIT[" unit "]]"
    assert_true(projection_is_degrees(GEOGRAPHIC("", "\"Greenwich\",0", "\"Degree\",0.0174532925199433")));
    assert_true(projection_is_degrees(
        GEOGRAPHIC(",TOWGS84[-87,-98,-121,0,0,0,0]", "\"Greenwich\",0", "\"Degree\",0.0174532925199433")));
    assert_false(
        projection_is_degrees(GEOGRAPHIC("", "\"Paris\",2.33722917", "\"Degree\",0.0174532925199433")));
    assert_false(projection_is_degrees(GEOGRAPHIC("", "\"Greenwich\",0", "\"grad\",0.015707963267949")));
    assert_false(projection_is_degrees("GEOGCS["));
    (void)arena;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(packed_cells_are_found_and_added_where_they_lie),
        CASE(coverage_is_that_of_a_lattice_of_points),
        CASE(sketched_points_lie_near_the_true_ones),
        CASE(only_degrees_from_greenwich_are_plain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

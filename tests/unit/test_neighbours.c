/* The search against the definitions of the distances, on data that is awkward for its screen. */
#include "engine/base/rng.h"
#include "stages/numerics/neighbours.h"
#include "tests/support/test.h"

#include <math.h>
#include <stdlib.h>

static double defined_distance(DistanceMetric metric, const double *first, const double *second, size_t count)
{
    double sum = 0, total = 0;
    for (size_t j = 0; j < count; j++) {
        const double a = first[j] / (metric.percent ? 100 : 1), b = second[j] / (metric.percent ? 100 : 1);
        total += a + b;
        if (metric.distance <= DISTANCE_CHORD)
            sum += pow(sqrt(a) - sqrt(b), 2);
        else if (metric.distance <= DISTANCE_EUCLIDEAN)
            sum += (a - b) * (a - b);
        else if (metric.distance == DISTANCE_MANHATTAN || metric.distance == DISTANCE_BRAY)
            sum += fabs(a - b);
        else if (a != b)
            sum += metric.distance == DISTANCE_MINKOWSKI ? pow(fabs(a - b), metric.p)
                                                         : (a - b) * (a - b) / (a + b);
    }
    if (metric.distance == DISTANCE_CHORD || metric.distance == DISTANCE_EUCLIDEAN ||
        metric.distance == DISTANCE_CHI_SQUARED)
        return sqrt(sum);
    if (metric.distance == DISTANCE_BRAY)
        return sum > 0 ? sum / total : 0;
    return metric.distance == DISTANCE_MINKOWSKI ? pow(sum, 1 / metric.p) : sum;
}

typedef enum {
    SPARSE,
    DENSE,
    FAR_FROM_ZERO,
    UNEVEN_SCALES,
    TIGHT_CLUSTERS,
    FEW_VALUES,
    TINY,
    FLAT,
    SHAPES
} Shape;

static double draw_value(Shape shape, size_t row, size_t column, Rng *rng)
{
    const double u = rng_uniform(rng);
    switch (shape) {
    case SPARSE:
        return rng_below(rng, 5) ? 0 : u * u * u;
    case FAR_FROM_ZERO:
        return 1e6 + u;
    case UNEVEN_SCALES:
        return u * pow(1e3, (double)(column % 5) - 2);
    case TIGHT_CLUSTERS: /* closer than single precision can tell */
        return (double)((row + column) % 3) + 1e-8 * u;
    case FEW_VALUES:
        return floor(3 * u);
    case FLAT: /* near a plane, where the tree on the axes rules out most */
        return 3 + sin((double)row + 1) * sin((double)column) + sin(2.7 * (double)row) * cos((double)column) +
               u / 100;
    default:
        return shape == TINY ? 1e-25 * u : u;
    }
}

static Matrix draw_matrix(Arena *arena, Shape shape, size_t rows, size_t columns, Rng *rng)
{
    const Matrix matrix = matrix_unset(arena, rows, columns);
    for (size_t i = 0; i < rows * columns; i++)
        matrix.values[i] = draw_value(shape, i / columns, i % columns, rng);
    return matrix;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* `points` and `query` include the unknown columns. */
static void check_list(Arena *arena, DistanceMetric metric, const Matrix *points, const double *query,
                       const NeighbourSearch *search, Neighbours list)
{
    double *distances = NEW(arena, double, points->rows);
    size_t count = 0;
    for (size_t i = 0; i < points->rows; i++)
        if (!search->allowed || search->allowed[i])
            distances[count++] = defined_distance(metric, query, matrix_row(points, i), points->columns);
    qsort(distances, count, sizeof *distances, by_value);
    assert_int_equal(list.count, count < search->k ? count : search->k);
    for (size_t i = 0; i < list.count; i++) {
        const Neighbour found = list.items[i];
        const double own = defined_distance(metric, query, matrix_row(points, found.row), points->columns);
        assert_true(!search->allowed || search->allowed[found.row]);
        assert_true(fabs(found.distance - distances[i]) <= 1e-12 * distances[i]);
        assert_true(fabs(found.distance - own) <= 1e-12 * own);
    }
}

static void check_random_search(Arena *arena, DistanceMetric metric, Shape shape, size_t least_rows, Rng *rng)
{
    enum { QUERIES = 6 };
    const size_t rows = least_rows + rng_below(rng, 400),
                 known = 1 + rng_below(rng, rng_below(rng, 2) ? 4 : 40);
    const size_t unknown = metric.distance == DISTANCE_MINKOWSKI ? 0 : rng_below(rng, 3);
    size_t *columns = NEW(arena, size_t, known + unknown), *padded = NEW(arena, size_t, known + unknown);
    for (size_t j = 0; j < known + unknown; j++) {
        columns[j] = j;
        padded[j] = j < known ? j : NOT_FOUND;
    }
    const Matrix points = draw_matrix(arena, shape, rows, known, rng);
    const Matrix queries = draw_matrix(arena, shape, QUERIES, known + unknown, rng);
    queries.values[0] *= 1e20; /* far outside the points */
    for (size_t j = 0; j < known; j++)
        matrix_row(&queries, 1)[j] = points.values[j];
    uint32_t *allowed = NEW(arena, uint32_t, rows);
    for (size_t i = 0; i < rows; i++)
        allowed[i] = (uint32_t)rng_below(rng, 3);

    const NeighbourSearch search = {matrix_take_columns(arena, &queries, columns, known),
                                    matrix_take_columns(arena, &queries, columns + known, unknown),
                                    1 + rng_below(rng, 12), .allowed = rng_below(rng, 2) ? allowed : NULL};
    const Neighbours *lists = neighbours_find(arena, neighbours_index(arena, &points, metric), &search);
    const Matrix whole = matrix_take_columns(arena, &points, padded, known + unknown);
    for (size_t i = 0; i < QUERIES; i++)
        check_list(arena, metric, &whole, matrix_row(&queries, i), &search, lists[i]);
}

TEST(every_distance_finds_the_true_neighbours)
{
    static const double powers[] = {1, 2, 3, 0.5, 1.5, 2.5, 7};
    Rng rng = rng_seeded(1);
    for (size_t round = 0; round < 6; round++)
        for (Shape shape = SPARSE; shape < SHAPES; shape++) {
            for (Distance distance = DISTANCE_SQ_CHORD; distance < DISTANCE_MINKOWSKI; distance++)
                check_random_search(arena, (DistanceMetric){distance, .percent = round % 2}, shape, 1, &rng);
            for (size_t i = 0; i < COUNT_OF(powers); i++)
                check_random_search(arena, (DistanceMetric){DISTANCE_MINKOWSKI, .p = powers[i]}, shape, 1,
                                    &rng);
        }
}

TEST(the_trees_of_many_points_lose_no_neighbour)
{
    static const DistanceMetric metrics[] = {
        {.distance = DISTANCE_SQ_CHORD}, {.distance = DISTANCE_EUCLIDEAN}, {DISTANCE_MINKOWSKI, .p = 1.5}};
    Rng rng = rng_seeded(3);
    for (size_t round = 0; round < 3; round++)
        for (Shape shape = SPARSE; shape < SHAPES; shape++)
            for (size_t i = 0; i < COUNT_OF(metrics); i++)
                check_random_search(arena, metrics[i], shape, 2100, &rng);
}

TEST(ties_go_to_the_earlier_row)
{
    Rng rng = rng_seeded(2);
    for (size_t columns = 2; columns <= 16; columns *= 8) { /* with the tree, and without */
        const Matrix points = draw_matrix(arena, FEW_VALUES, 700, columns, &rng);
        const NeighbourIndex *index =
            neighbours_index(arena, &points, (DistanceMetric){.distance = DISTANCE_MANHATTAN});
        const Neighbours *few = neighbours_find(arena, index, &(NeighbourSearch){points, .k = 5});
        const Neighbours *all = neighbours_find(arena, index, &(NeighbourSearch){points, .k = 1000});
        for (size_t i = 0; i < points.rows; i++) {
            assert_int_equal(all[i].count, points.rows);
            for (const Neighbour *next = all[i].items + 1; next < all[i].items + points.rows; next++)
                assert_true(next[-1].distance < next->distance || next[-1].row < next->row);
            for (size_t rank = 0; rank < 5; rank++)
                assert_int_equal(few[i].items[rank].row, all[i].items[rank].row);
        }
    }
}

/* Whole regions are closed, as by spatial folds, and there are more tiles than are screened at once. */
TEST(points_find_their_own_neighbours_outside_a_closed_region)
{
    enum { ROWS = 4500, QUERIES = 12 };
    static const DistanceMetric metrics[] = {{.distance = DISTANCE_SQ_CHORD}, {.distance = DISTANCE_BRAY}};
    Rng rng = rng_seeded(4);
    for (size_t turn = 0; turn < 12; turn++) {
        const DistanceMetric metric = metrics[turn % 2];
        const Matrix points = draw_matrix(arena, turn % 3 ? FLAT : DENSE, ROWS, turn % 4 < 2 ? 2 : 14, &rng);
        uint32_t *allowed = NEW(arena, uint32_t, ROWS), rows[QUERIES];
        const double edge = matrix_row(&points, rng_below(&rng, ROWS))[0];
        for (size_t i = 0; i < ROWS; i++)
            allowed[i] = matrix_row(&points, i)[0] >= edge;
        for (size_t i = 0; i < QUERIES; i++)
            rows[i] = (uint32_t)rng_below(&rng, ROWS);
        const NeighbourSearch search = {points, .k = turn % 5 ? 4 : 300, allowed, {rows, QUERIES}};
        const Matrix spare = matrix_copy(arena, &points);
        const NeighbourIndex *index = turn < 8 ? neighbours_index(arena, &points, metric)
                                               : neighbours_index_in_place(arena, &spare, metric);
        const Neighbours *lists = neighbours_find(arena, index, &search);
        for (size_t i = 0; i < QUERIES; i++)
            check_list(arena, metric, &points, matrix_row(&points, rows[i]), &search, lists[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_distance_finds_the_true_neighbours),
        CASE(the_trees_of_many_points_lose_no_neighbour),
        CASE(points_find_their_own_neighbours_outside_a_closed_region),
        CASE(ties_go_to_the_earlier_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "stages/numerics/kmeans.h"

#include "engine/base/pool.h"
#include "stages/numerics/centre_seeds.h"
#include "stages/numerics/centre_watch.h"
#include "stages/numerics/distance.h"
#include "stages/numerics/row_block.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

enum { USUAL_ROUNDS = 300, TURN_PRODUCTS = 1 << 21 };

/* A round is calm if it moves under one row in so many. */
enum { CALM = 60 };

typedef struct {
    const Matrix *x;
    Matrix blocks;
    Screen screen;
    KmeansSettings settings;
    Rng rng;
    pthread_mutex_t lock; /* guards the rest */
    size_t best_start;
    double least_inertia;
    uint32_t *best_labels;
    bool converged;
} Search;

/* One start. */
typedef struct {
    const Matrix *x;
    const Screen *screen;
    Watch watch;
    Sighting sighting; /* of the rows watched, while that is on */
    Matrix centres, sums;
    size_t *sizes;
    uint32_t *labels;
    uint64_t *moving; /* for each block sighted, the rows that have a nearer centre than their own */
    size_t turn_blocks;
} Run;

static double square_between(const double *a, const double *b, size_t columns)
{
    return term_sum(TERM_SQUARE, a, b, columns);
}

/* Of equals, the row's own. */
static uint32_t nearest_exactly(const Run *run, size_t row)
{
    const double *point = matrix_row(run->x, row);
    uint32_t nearest = run->labels[row];
    double least = square_between(point, matrix_row(&run->centres, nearest), run->x->columns);
    for (uint32_t c = 0; c < run->centres.rows; c++) {
        const double square = square_between(point, matrix_row(&run->centres, c), run->x->columns);
        if (square < least)
            least = square, nearest = c;
    }
    return nearest;
}

static const Screen *rows_in_view(const Run *run)
{
    return run->watch.on ? &run->watch.screen : run->screen;
}

static bool find_nearest(void *context, size_t turn, Arena *scratch, Error *err)
{
    (void)scratch, (void)err;
    const Run *run = context;
    const Sighting *sighting = &run->sighting;
    const Screen *view = rows_in_view(run);
    const uint32_t *labels = run->watch.on ? run->watch.labels : run->labels;
    for (size_t b = turn * run->turn_blocks; b < view->blocks && b < (turn + 1) * run->turn_blocks; b++) {
        run->moving[b] = screen_block(view, sighting, b, labels);
        for (uint64_t bits = run->moving[b]; bits; bits &= bits - 1) {
            const size_t i = b * SCREEN_ROWS + (size_t)__builtin_ctzll(bits);
            if (sighting->first[i] >= sighting->second[i])
                sighting->nearest[i] = nearest_exactly(run, run->watch.on ? run->watch.rows[i] : i);
            if (sighting->nearest[i] == labels[i])
                run->moving[b] ^= bits & -bits;
        }
    }
    return true;
}

ALWAYS_INLINE void move_row(const Run *run, size_t row, uint32_t to)
{
    const uint32_t from = run->labels[row];
    const double *restrict point = matrix_row(run->x, row);
    double *restrict left = matrix_row(&run->sums, from), *restrict joined = matrix_row(&run->sums, to);
    for (size_t j = 0; j < run->x->columns; j++) {
        left[j] -= point[j];
        joined[j] += point[j];
    }
    run->sizes[from]--;
    run->sizes[to]++;
    run->labels[row] = to;
}

/* Gives an empty cluster the row that is furthest from its centre. */
static void refill(const Run *run, uint32_t cluster)
{
    size_t furthest = 0;
    double most = -1;
    for (size_t i = 0; i < run->x->rows; i++) {
        const double square =
            square_between(matrix_row(run->x, i), matrix_row(&run->centres, run->labels[i]), run->x->columns);
        if (run->sizes[run->labels[i]] > 1 && square > most)
            most = square, furthest = i;
    }
    move_row(run, furthest, cluster);
}

ALWAYS_INLINE void move_centre(const Run *run, size_t cluster)
{
    for (size_t j = 0; j < run->centres.columns; j++)
        matrix_row(&run->centres, cluster)[j] =
            matrix_row(&run->sums, cluster)[j] / (double)run->sizes[cluster];
}

/* Takes the rows in view to their nearest centres, and returns how many moved. */
ALWAYS_INLINE size_t move_rows(Run *run)
{
    const size_t blocks = rows_in_view(run)->blocks;
    parallel_for((blocks + run->turn_blocks - 1) / run->turn_blocks, find_nearest, run, NULL);
    size_t moved = 0;
    for (size_t b = 0; b < blocks; b++)
        for (uint64_t bits = run->moving[b]; bits; bits &= bits - 1, moved++) {
            const size_t i = b * SCREEN_ROWS + (size_t)__builtin_ctzll(bits);
            move_row(run, run->watch.on ? run->watch.rows[i] : i, run->sighting.nearest[i]);
            if (run->watch.on)
                run->watch.labels[i] = run->sighting.nearest[i];
        }
    return moved;
}

/* Returns whether any row moved. If none did, the sighting is of all rows. */
VECTORIZED static bool lloyd_round(Run *run)
{
    Watch *watch = &run->watch;
    sighting_aim(&run->sighting, run->screen, &run->centres);
    watch->on = watch_holds(watch, &run->centres);
    size_t moved = watch->on ? move_rows(run) : 0;
    watch->on = moved > 0;
    moved = watch->on ? moved : move_rows(run);
    bool calm = !watch->on && moved > 0 && moved * CALM < run->x->rows;
    for (uint32_t c = 0; c < run->centres.rows; c++)
        if (run->sizes[c] == 0) {
            refill(run, c);
            watch->on = calm = false;
        }
    if (calm)
        memcpy(watch->anchors.values, run->centres.values,
               run->centres.rows * run->centres.columns * sizeof(double));
    for (size_t c = 0; c < run->centres.rows; c++)
        move_centre(run, c);
    if (calm)
        watch_start(watch, run->screen, &run->sighting, run->labels, &run->centres);
    return moved > 0;
}

/* What a row adds to the inertia, for each unit of its squared distance, by joining a cluster of that size.
 */
static double joining_cost(size_t size)
{
    return (double)size / (double)(size + 1);
}

/* The cluster in which a row adds least to the inertia. It must beat the row's own by more than rounding. */
static uint32_t cheapest_cluster(const Run *run, size_t row)
{
    const Matrix *means = &run->centres;
    const double *point = matrix_row(run->x, row);
    uint32_t cheapest = run->labels[row];
    double least = (1 - 1e-9) * square_between(point, matrix_row(means, cheapest), means->columns) /
                   joining_cost(run->sizes[cheapest] - 1);
    for (uint32_t c = 0; c < means->rows; c++) {
        const double cost =
            joining_cost(run->sizes[c]) * square_between(point, matrix_row(means, c), means->columns);
        if (c != run->labels[row] && cost < least)
            least = cost, cheapest = c;
    }
    return cheapest;
}

/* Hartigan's moves, for a run that has settled: a row pulls its own centre towards it, so it may do better
 * with one that is further off. Returns whether any row moved. */
static bool move_singly(const Run *run)
{
    size_t smallest = SIZE_MAX;
    for (size_t c = 0; c < run->centres.rows; c++)
        smallest = run->sizes[c] < smallest ? run->sizes[c] : smallest;
    const double least_cost = joining_cost(smallest);
    bool moved = false;
    for (size_t i = 0; i < run->x->rows; i++) {
        const uint32_t from = run->labels[i];
        const double size = (double)run->sizes[from];
        if (size == 1 || size * run->sighting.first[i] < (size - 1) * least_cost * run->sighting.second[i])
            continue;
        const uint32_t to = cheapest_cluster(run, i);
        if (to == from)
            continue;
        move_row(run, i, to);
        move_centre(run, from);
        move_centre(run, to);
        moved = true;
    }
    return moved;
}

/* Every row begins in the first cluster. */
static Run run_new(Arena *arena, const Search *search, Matrix centres)
{
    const Matrix *x = search->x;
    const size_t padded = search->screen.blocks * SCREEN_ROWS;
    const Run run = {.x = x,
                     .screen = &search->screen,
                     .watch = watch_new(arena, &search->screen, centres.rows),
                     .sighting = sighting_new(arena, &search->screen, centres.rows),
                     .centres = centres,
                     .sums = matrix_zeroed(arena, centres.rows, x->columns),
                     .sizes = NEW(arena, size_t, centres.rows),
                     .labels = NEW(arena, uint32_t, padded),
                     .moving = NEW(arena, uint64_t, search->screen.blocks),
                     .turn_blocks = 1 + TURN_PRODUCTS / (SCREEN_ROWS * centres.rows * (x->columns + 1))};
    run.sizes[0] = x->rows;
    vector_add(run.sums.values, (double)x->rows, search->screen.origin, x->columns);
    return run;
}

static double inertia_of(const Matrix *x, const Matrix *centres, const uint32_t *labels)
{
    double inertia = 0;
    for (size_t i = 0; i < x->rows; i++)
        inertia += square_between(matrix_row(x, i), matrix_row(centres, labels[i]), x->columns);
    return inertia;
}

static bool try_start(void *context, size_t start, Arena *scratch, Error *err)
{
    (void)err;
    Search *search = context;
    const Matrix seeds =
        seed_centres(scratch, search->x, &search->blocks, search->settings.k, rng_derive(search->rng, start));
    Run run = run_new(scratch, search, seeds);
    bool moved = true;
    for (size_t round = 0; moved && round < search->settings.most_rounds; round++)
        moved = lloyd_round(&run) || (search->settings.polish && move_singly(&run));
    const double inertia = inertia_of(run.x, &run.centres, run.labels);

    pthread_mutex_lock(&search->lock);
    if (inertia < search->least_inertia || (inertia == search->least_inertia && start < search->best_start)) {
        search->least_inertia = inertia;
        search->best_start = start;
        search->converged = !moved;
        memcpy(search->best_labels, run.labels, run.x->rows * sizeof *run.labels);
    }
    pthread_mutex_unlock(&search->lock);
    return true;
}

/* The means are summed afresh, so that they follow from the partition alone and not from the way to it. */
Kmeans kmeans_of_labels(Arena *arena, const Matrix *x, const uint32_t *given, size_t k)
{
    uint32_t *labels = COPY(arena, uint32_t, given, x->rows);
    Matrix centres = matrix_zeroed(arena, k, x->columns);
    size_t *sizes = NEW(arena, size_t, k);
    uint32_t *numbers = NEW(arena, uint32_t, k), count = 0; /* from 1 */
    for (size_t i = 0; i < x->rows; i++) {
        if (!numbers[labels[i]])
            numbers[labels[i]] = ++count;
        labels[i] = numbers[labels[i]] - 1;
        sizes[labels[i]]++;
        vector_add(matrix_row(&centres, labels[i]), 1, matrix_row(x, i), x->columns);
    }
    centres.rows = count;
    for (size_t c = 0; c < count; c++)
        for (size_t j = 0; j < x->columns; j++)
            matrix_row(&centres, c)[j] /= (double)sizes[c];
    return (Kmeans){
        .centres = centres, .labels = labels, .sizes = sizes, .inertia = inertia_of(x, &centres, labels)};
}

Kmeans kmeans_fit(Arena *arena, const Matrix *x, KmeansSettings settings, Rng rng)
{
    settings.k = settings.k < x->rows ? settings.k : x->rows;
    settings.most_rounds = settings.most_rounds ? settings.most_rounds : USUAL_ROUNDS;
    Arena *scratch = arena_create();
    Search search = {.x = x,
                     .blocks = row_blocks(scratch, x),
                     .screen = screen_new(scratch, x),
                     .settings = settings,
                     .rng = rng,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .best_start = SIZE_MAX,
                     .least_inertia = INFINITY,
                     .best_labels = NEW(scratch, uint32_t, x->rows)};
    parallel_for(settings.starts ? settings.starts : 1, try_start, &search, NULL);
    Kmeans result = kmeans_of_labels(arena, x, search.best_labels, settings.k);
    arena_destroy(scratch);
    result.converged = search.converged;
    return result;
}

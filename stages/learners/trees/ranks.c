#include "stages/learners/trees/ranks.h"

#include "engine/base/pool.h"
#include "stages/numerics/extremes.h"
#include "stages/numerics/sort.h"

#include <stdlib.h>
#include <string.h>

enum {
    COLUMN_BLOCK = 8, /* a cache line of each row */
    SPARSE_FROM = 8,  /* one sample in this many is on the floor */
};

typedef struct {
    Arena *arena;
    const Matrix *x;
    RankedColumn *columns;
} Ranking;

static void rank_column(Arena *arena, double *values, size_t samples, RankedColumn *out, Arena *scratch)
{
    double least = values[0];
    for (size_t i = 1; i < samples; i++)
        least = values[i] < least ? values[i] : least;
    uint32_t *rows = NEW_UNSET(scratch, uint32_t, samples), listed = 0;
    for (uint32_t i = 0; i < samples; i++) {
        const double value = values[i];
        rows[listed] = i;
        values[listed] = value;
        listed += value > least;
    }
    const uint32_t *order = sort_order(scratch, values, listed);
    uint32_t *places = NEW(arena, uint32_t, samples), place = 0;
    double *distinct = NEW_UNSET(arena, double, (size_t)listed + 1), previous = distinct[0] = least;
    for (uint32_t i = 0; i < listed; i++) {
        place += values[order[i]] != previous;
        places[rows[order[i]]] = place;
        distinct[place] = previous = values[order[i]];
    }
    uint32_t *descending = listed <= SHORT_COLUMN ? NEW_UNSET(arena, uint32_t, listed) : NULL;
    for (size_t i = 0; descending && i < listed; i++)
        descending[i] = rows[order[listed - 1 - i]];
    *out = (RankedColumn){.listed = {descending, listed},
                          .sparse = (samples - listed) * SPARSE_FROM >= samples,
                          .places = places,
                          .values = distinct};
}

static bool rank_block(void *context, size_t block, Arena *scratch, Error *err)
{
    (void)err;
    const Ranking *job = context;
    const size_t samples = job->x->rows, first = block * COLUMN_BLOCK, left = job->x->columns - first;
    const Matrix part = matrix_unset(scratch, fewer(left, COLUMN_BLOCK), samples);
    for (size_t i = 0; i < samples; i++)
        for (size_t c = 0; c < part.rows; c++)
            matrix_row(&part, c)[i] = matrix_row(job->x, i)[first + c];
    Arena *sorting = arena_create();
    for (size_t c = 0; c < part.rows; c++, arena_clear(sorting)) {
        rank_column(job->arena, matrix_row(&part, c), samples, &job->columns[first + c], sorting);
        job->columns[first + c].column = (uint32_t)(first + c);
    }
    arena_destroy(sorting);
    return true;
}

static int by_name(const void *a, const void *b, void *names)
{
    const char *const *items = ((const Names *)names)->items;
    return strcmp(items[((const RankedColumn *)a)->column], items[((const RankedColumn *)b)->column]);
}

VECTORIZED static void add_flags(Arena *arena, Ranks *ranks)
{
    const size_t group_bits = (size_t)64 * FLAG_GROUP, samples = ranks->samples;
    const size_t words = (ranks->count + group_bits - 1) / group_bits * FLAG_GROUP;
    uint64_t *flags = NEW_UNSET(arena, uint64_t, samples * words);
    uint64_t *word = memory_resize(NULL, samples, sizeof *word);
    for (size_t w = 0; w < words; w++) {
        memset(word, 0, samples * sizeof *word);
        for (size_t c = w, bit = 0; c < ranks->count; c += words, bit++) {
            const uint32_t *places = ranks->columns[c].places;
            for (size_t i = 0; i < samples; i++)
                word[i] |= (uint64_t)(places[i] != 0) << bit;
        }
        for (size_t i = 0; i < samples; i++)
            flags[i * words + w] = word[i];
    }
    free(word);
    ranks->flag_words = words;
    ranks->flags = flags;
}

Ranks ranks_make(Arena *arena, const Matrix *x, Names names)
{
    Ranking job = {arena, x, NEW(arena, RankedColumn, x->columns)};
    parallel_for((x->columns + COLUMN_BLOCK - 1) / COLUMN_BLOCK, rank_block, &job, NULL);
    if (names.count == x->columns)
        qsort_r(job.columns, x->columns, sizeof *job.columns, by_name, &names);
    Ranks ranks = {.samples = x->rows, .count = x->columns, .columns = job.columns, .short_columns = true};
    bool any_sparse = false;
    for (size_t c = 0; c < x->columns; c++) {
        any_sparse |= job.columns[c].sparse;
        ranks.short_columns &= job.columns[c].listed.count <= SHORT_COLUMN;
    }
    if (any_sparse)
        add_flags(arena, &ranks);
    return ranks;
}

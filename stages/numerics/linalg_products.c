/* The products of linalg.h. Ours are mostly tall and thin, and done in less time than OpenBLAS takes to load.
 *
 * A tile of the result stays in registers while it gains the products of a few rows of `a`, read where they
 * lie, with a narrow panel copied from `b`. Every element is summed in the same order whatever the size of
 * the tiles, so all processors that fuse multiplying and adding give the same bits. */
#ifndef __clang__
#pragma GCC optimize("fp-contract=fast")
#endif

#include "stages/numerics/linalg.h"

#include "stages/numerics/extremes.h"

#include <string.h>

enum {
    DEPTH = 128,    /* rows of a panel, which stays in the nearest cache */
    BAND = 384,     /* rows of `a` that stay in the next, from one panel to another */
    VECTORS = 3,    /* across a tile */
    MOST_LANES = 8, /* in a vector */
    MOST_ROWS = 8,  /* down a tile */
};

/* A matrix either way round. */
typedef struct {
    const double *values;
    size_t down, across;
} View;

typedef struct {
    View a, b;
    size_t depth;
    double scale, keep;
    Matrix out;
    bool lower; /* only that triangle is wanted */
} Product;

/* Some rows and columns of the result, and some of the terms of their sums. */
typedef struct {
    size_t row, rows, column, columns, term, terms;
} Piece;

/* How many of the piece's columns are wanted in that row of the result. */
ALWAYS_INLINE size_t wanted_in(const Product *product, Piece piece, size_t row)
{
    return !product->lower      ? piece.columns
           : row < piece.column ? 0
                                : fewer(piece.columns, row + 1 - piece.column);
}

ALWAYS_INLINE void copy_panel(View b, Piece piece, size_t width, double *restrict panel)
{
    const double *from = b.values + piece.term * b.down + piece.column * b.across;
    if (piece.columns < width)
        memset(panel, 0, piece.terms * width * sizeof *panel);
    for (size_t k = 0; k < piece.terms; k++, from += b.down, panel += width)
        if (b.across == 1 && piece.columns == width)
            memcpy(panel, from, width * sizeof *panel);
        else if (b.across == 1)
            for (size_t j = 0; j < piece.columns; j++)
                panel[j] = from[j];
        else
            for (size_t j = 0; j < piece.columns; j++)
                panel[j] = from[j * b.across];
}

#define UNROLLED(i, count) _Pragma("GCC unroll 8") for (size_t i = 0; (i) < (count); (i)++)

/* Sets `sums`, which has a row of VECTORS vectors for each of `rows`, to their products with the panel. */
typedef void TileSums(const double *const *rows, size_t step, const double *panel, size_t terms,
                      double *sums);

/* A vector's size must be written in its type, so there is a function for each shape of tile. */
#define TILE_SUMS(name, LANES, ROWS, USED) \
    TARGET static void name(const double *const *rows, size_t step, const double *panel, size_t terms, \
                            double *sums) \
    { \
        typedef double Vector __attribute__((vector_size((LANES) * sizeof(double)), may_alias)); \
        Vector totals[ROWS][USED]; \
        UNROLLED(i, ROWS) UNROLLED(v, USED) totals[i][v] = (Vector){0}; \
        for (size_t k = 0; k < terms; k++) { \
            /* The next tile's rows, if they lie end to end. */ \
            __builtin_prefetch(rows[(ROWS)-1] + terms + k * (ROWS)); \
            const Vector *factors = (const Vector *)panel + k * VECTORS; \
            UNROLLED(i, ROWS) UNROLLED(v, USED) totals[i][v] += rows[i][k * step] * factors[v]; \
        } \
        UNROLLED(i, ROWS) UNROLLED(v, USED)((Vector *)sums)[i * VECTORS + v] = totals[i][v]; \
    }

typedef struct {
    size_t lanes, rows;
    TileSums *by_vectors[VECTORS];
} Tiling;

/* `sums` has the tile's rows `width` apart. */
ALWAYS_INLINE void store_tile(const Product *product, Piece tile, const double *restrict sums, size_t width)
{
    const double scale = product->scale, keep = tile.term ? 1 : product->keep;
    for (size_t i = 0; i < tile.rows; i++, sums += width) {
        double *restrict out = matrix_row(&product->out, tile.row + i) + tile.column;
        const size_t wanted = fewer(wanted_in(product, tile, tile.row + i), width);
        for (size_t j = 0; j < wanted; j++)
            out[j] = scale * sums[j] + (keep == 0 ? 0 : keep * out[j]);
    }
}

/* Does a piece that is no wider than a tile. A tile that overhangs it repeats the last row. */
ALWAYS_INLINE void multiply_panel(const Product *product, Piece piece, Tiling tiling)
{
    _Alignas(64) double panel[DEPTH * VECTORS * MOST_LANES], sums[MOST_ROWS * VECTORS * MOST_LANES];
    const View a = product->a;
    copy_panel(product->b, piece, VECTORS * tiling.lanes, panel);
    for (Piece tile = piece; tile.row < piece.row + piece.rows; tile.row += tiling.rows) {
        tile.rows = fewer(tiling.rows, piece.row + piece.rows - tile.row);
        const size_t wanted = wanted_in(product, tile, tile.row + tile.rows - 1);
        if (wanted == 0)
            continue;
        const double *rows[MOST_ROWS];
        for (size_t i = 0; i < tiling.rows; i++)
            rows[i] = a.values + (tile.row + fewer(i, tile.rows - 1)) * a.down + tile.term * a.across;
        tiling.by_vectors[(wanted - 1) / tiling.lanes](rows, a.across, panel, tile.terms, sums);
        store_tile(product, tile, sums, VECTORS * tiling.lanes);
    }
}

ALWAYS_INLINE void multiply_with(const Product *product, Tiling tiling)
{
    const size_t rows = product->out.rows, columns = product->out.columns, width = VECTORS * tiling.lanes;
    for (size_t row = 0; row < rows; row += BAND) {
        const size_t band = fewer(BAND, rows - row), end = product->lower ? row + band : columns;
        for (size_t term = 0; term == 0 || term < product->depth; term += DEPTH)
            for (size_t column = 0; column < end; column += width)
                multiply_panel(product,
                               (Piece){row, band, column, fewer(width, end - column), term,
                                       fewer(DEPTH, product->depth - term)},
                               tiling);
    }
}

/* Tiles are as large as the registers allow. */
#define MULTIPLIER(name, LANES, ROWS) \
    TILE_SUMS(name##_1, LANES, ROWS, 1) \
    TILE_SUMS(name##_2, LANES, ROWS, 2) \
    TILE_SUMS(name##_3, LANES, ROWS, 3) \
    TARGET static void name(const Product *product) \
    { \
        multiply_with(product, (Tiling){LANES, ROWS, {name##_1, name##_2, name##_3}}); \
    }

#define TARGET
MULTIPLIER(multiply_by_twos, 2, 4)
#ifdef __x86_64__
#undef TARGET
#define TARGET __attribute__((target("avx2,fma")))
MULTIPLIER(multiply_by_fours, 4, 4)
#undef TARGET
#define TARGET __attribute__((target("avx512f,avx512vl,fma")))
MULTIPLIER(multiply_by_eights, 8, 8)
#endif

static void multiply(const Product *product)
{
    void (*widest)(const Product *) = multiply_by_twos;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        widest = __builtin_cpu_supports("avx512vl") ? multiply_by_eights : multiply_by_fours;
#endif
    widest(product);
}

/* Products with a single column would leave most of a tile empty, and so have loops of their own. */

/* There must be four columns or more. The last four overlap the others, where they are multiplied by 0. */
VECTORIZED static void multiply_column(double scale, Matrix a, const double *b, double keep, double *out)
{
    enum { ROWS = 4 };
    const size_t last = a.columns - 4, end = (last + 3) / 4 * 4;
    Four rest;
    UNROLLED(j, 4) rest[j] = last + j < end ? 0 : b[last + j];
    for (size_t first = 0; first < a.rows; first += ROWS) {
        const double *rows[ROWS];
        Four sums[ROWS];
        UNROLLED(i, ROWS) rows[i] = matrix_row(&a, fewer(first + i, a.rows - 1));
        UNROLLED(i, ROWS) sums[i] = *(const Four *)(rows[i] + last) * rest;
        for (size_t j = 0; j < end; j += 4)
            UNROLLED(i, ROWS) sums[i] += *(const Four *)(rows[i] + j) * *(const Four *)(b + j);
        const Four low = __builtin_shufflevector(sums[0], sums[1], 0, 4, 2, 6) +
                         __builtin_shufflevector(sums[0], sums[1], 1, 5, 3, 7);
        const Four high = __builtin_shufflevector(sums[2], sums[3], 0, 4, 2, 6) +
                          __builtin_shufflevector(sums[2], sums[3], 1, 5, 3, 7);
        const Four totals = scale * (__builtin_shufflevector(low, high, 0, 1, 4, 5) +
                                     __builtin_shufflevector(low, high, 2, 3, 6, 7));
        if (first + ROWS <= a.rows && keep == 0)
            *(Four *)(out + first) = totals;
        else
            for (size_t i = 0; i < fewer(ROWS, a.rows - first); i++)
                out[first + i] = totals[i] + (keep == 0 ? 0 : keep * out[first + i]);
    }
}

/* out += scale a' b. */
VECTORIZED static void add_rows(double scale, Matrix a, const double *b, double *restrict out)
{
    enum { ROWS = 8 };
    size_t first = 0;
    for (; first + ROWS <= a.rows; first += ROWS) {
        const double *rows = matrix_row(&a, first);
        for (size_t j = 0; j < a.columns; j++) {
            double sum = b[first] * rows[j];
            UNROLLED(i, ROWS - 1) sum += b[first + 1 + i] * rows[(1 + i) * a.columns + j];
            out[j] += scale * sum;
        }
    }
    for (; first < a.rows; first++)
        vector_add(out, scale * b[first], matrix_row(&a, first), a.columns);
}

static View view_of(const Matrix *matrix, Orientation as)
{
    return as == AS_IS ? (View){matrix->values, matrix->columns, 1}
                       : (View){matrix->values, 1, matrix->columns};
}

void linalg_multiply(double scale, const Matrix *a, Orientation a_as, const Matrix *b, Orientation b_as,
                     double keep, const Matrix *out)
{
    if (out->columns == 1 && a_as == AS_IS && a->columns >= 4)
        multiply_column(scale, *a, b->values, keep, out->values);
    else if (out->columns == 1 && a_as == TRANSPOSED && keep == 1)
        add_rows(scale, *a, b->values, out->values);
    else
        multiply(&(Product){view_of(a, a_as), view_of(b, b_as), a_as == AS_IS ? a->columns : a->rows, scale,
                            keep, *out, .lower = false});
}

Matrix linalg_product(Arena *arena, const Matrix *a, Orientation a_as, const Matrix *b, Orientation b_as)
{
    const Matrix out =
        matrix_unset(arena, a_as == AS_IS ? a->rows : a->columns, b_as == AS_IS ? b->columns : b->rows);
    linalg_multiply(1, a, a_as, b, b_as, 0, &out);
    return out;
}

void linalg_add_column_products(const Matrix *a, const Matrix *sums)
{
    multiply(&(Product){view_of(a, TRANSPOSED), view_of(a, AS_IS), a->rows, 1, 1, *sums, .lower = true});
}

void linalg_add_row_products(const Matrix *a, const Matrix *sums)
{
    multiply(&(Product){view_of(a, AS_IS), view_of(a, TRANSPOSED), a->columns, 1, 1, *sums, .lower = true});
}

Matrix linalg_gram(Arena *arena, const Matrix *a)
{
    const Matrix gram = matrix_zeroed(arena, a->columns, a->columns);
    linalg_add_column_products(a, &gram);
    for (size_t row = 1; row < gram.rows; row++)
        for (size_t column = 0; column < row; column++)
            matrix_row(&gram, column)[row] = matrix_row(&gram, row)[column];
    return gram;
}

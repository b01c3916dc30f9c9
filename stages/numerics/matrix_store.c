/* A matrix in the cache. */
#include "stages/numerics/matrix.h"

#include <string.h>

/* A dense matrix is stored as it is, so that it can be used where it lies. In others, cells are stored in
 * groups: a word that flags those that are not zero, a byte that gives the width of their values, and the
 * values, as doubles or, if all are small counts, in two bytes each. */
enum { GROUP = 64, GROUP_HEAD = sizeof(uint64_t) + 1 };

ALWAYS_INLINE bool is_small_count(double value)
{
    return (value >= 0) & (value <= UINT16_MAX) & (value == (value + 0x1p52) - 0x1p52);
}

ALWAYS_INLINE void save_group(const double *cells, size_t count, Buffer *to)
{
    uint64_t flags = 0, wide = 0;
    for (size_t i = 0; i < count; i++) {
        flags |= (uint64_t)(cells[i] != 0) << i;
        wide |= (uint64_t)!is_small_count(cells[i]);
    }
    const size_t width = wide ? sizeof(double) : sizeof(uint16_t);
    char *out = buffer_extend(to, GROUP_HEAD + (size_t)__builtin_popcountll(flags) * width);
    memcpy(out, &flags, sizeof flags);
    out[sizeof flags] = (char)width;
    for (out += GROUP_HEAD; flags; flags &= flags - 1, out += width) {
        const double value = cells[__builtin_ctzll(flags)];
        if (wide)
            memcpy(out, &value, sizeof value);
        else
            memcpy(out, &(uint16_t){(uint16_t)value}, sizeof(uint16_t));
    }
}

VECTORIZED static void save_cells(const double *cells, size_t count, Buffer *to)
{
    size_t first = 0;
    for (; first + GROUP <= count; first += GROUP) {
        /* The branches of one group end the processor's own reading ahead. */
        for (size_t line = 0; first + (size_t)9 * GROUP <= count && line < GROUP; line += 8)
            __builtin_prefetch(cells + first + (size_t)8 * GROUP + line);
        save_group(cells + first, GROUP, to);
    }
    if (first < count)
        save_group(cells + first, count - first, to);
}

/* Whether packing would save less than a third, judging by some of the cells. */
static bool is_dense(const double *cells, size_t count)
{
    size_t seen = 0, wide = 0;
    for (size_t i = 0; i < count; i += 1 + count / 4096 + seen % 7, seen++)
        wide += !is_small_count(cells[i]);
    return 3 * wide > 2 * seen;
}

void matrix_save(const Matrix *matrix, Writer *to)
{
    write_size(to, matrix->rows);
    write_size(to, matrix->columns);
    const size_t count = matrix->rows * matrix->columns;
    const bool dense = is_dense(matrix->values, count);
    write_size(to, dense);
    if (dense)
        write_doubles(to, matrix->values, count);
    else
        save_cells(matrix->values, count, &to->bytes);
}

VECTORIZED static void load_cells(Reader *from, size_t count, double *cells)
{
    for (size_t first = 0; first < count; first += GROUP) {
        const char *in = read_in_place(from, GROUP_HEAD);
        if (!in)
            break;
        uint64_t flags;
        memcpy(&flags, in, sizeof flags);
        const size_t width = in[sizeof flags] == sizeof(double) ? sizeof(double) : sizeof(uint16_t);
        in = read_in_place(from, (size_t)__builtin_popcountll(flags) * width);
        for (size_t line = 0; first + (size_t)9 * GROUP <= count && line < GROUP; line += 8)
            __builtin_prefetch(cells + first + (size_t)8 * GROUP + line, 1);
        for (; in && flags; flags &= flags - 1, in += width) {
            double *cell = &cells[first + (size_t)__builtin_ctzll(flags)];
            uint16_t small;
            if (width == sizeof *cell) {
                memcpy(cell, in, sizeof *cell);
            } else {
                memcpy(&small, in, sizeof small);
                *cell = small;
            }
        }
    }
}

Matrix matrix_load(Reader *from)
{
    const size_t rows = read_size(from), columns = read_size(from);
    if (read_size(from))
        return (Matrix){rows, columns, (double *)read_doubles(from, rows * columns)};
    const Matrix matrix = matrix_zeroed(from->arena, rows, columns);
    load_cells(from, rows * columns, matrix.values);
    return matrix;
}

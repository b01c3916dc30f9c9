#include "stages/numerics/matrix.h"

#include <math.h>
#include <string.h>

Matrix matrix_zeroed(Arena *arena, size_t rows, size_t columns)
{
    return (Matrix){rows, columns, arena_zeroed(arena, rows, columns * sizeof(double))};
}

Matrix matrix_unset(Arena *arena, size_t rows, size_t columns)
{
    return (Matrix){rows, columns, arena_unset(arena, rows, columns * sizeof(double))};
}

Matrix matrix_copy(Arena *arena, const Matrix *matrix)
{
    return (Matrix){matrix->rows, matrix->columns,
                    COPY(arena, double, matrix->values, matrix->rows * matrix->columns)};
}

Matrix matrix_slice(const Matrix *matrix, size_t first_row, size_t rows)
{
    return (Matrix){rows, matrix->columns, matrix_row(matrix, first_row)};
}

Matrix matrix_take_rows(Arena *arena, const Matrix *matrix, const uint32_t *rows, size_t count)
{
    const Matrix taken = matrix_unset(arena, count, matrix->columns);
    for (size_t i = 0; i < count && matrix->columns > 0; i++)
        memcpy(matrix_row(&taken, i), matrix_row(matrix, rows[i]), matrix->columns * sizeof(double));
    return taken;
}

Matrix matrix_take_columns(Arena *arena, const Matrix *matrix, const size_t *columns, size_t count)
{
    const Matrix taken = matrix_unset(arena, matrix->rows, count);
    for (size_t row = 0; row < matrix->rows; row++) {
        const double *from = matrix_row(matrix, row);
        double *to = matrix_row(&taken, row);
        for (size_t i = 0; i < count; i++)
            to[i] = columns[i] == NOT_FOUND ? 0 : from[columns[i]];
    }
    return taken;
}

Matrix matrix_transposed(Arena *arena, const Matrix *matrix)
{
    enum { BAND = 16 }; /* rows at a time, so that each cache line written is filled at once */
    const Matrix turned = matrix_unset(arena, matrix->columns, matrix->rows);
    for (size_t first = 0; first < matrix->rows; first += BAND)
        for (size_t column = 0; column < matrix->columns; column++)
            for (size_t row = first; row < first + BAND && row < matrix->rows; row++)
                matrix_row(&turned, column)[row] = matrix_row(matrix, row)[column];
    return turned;
}

VECTORIZED static double sum_of(const double *values, size_t count)
{
    enum { LANES = 8 }; /* fixed, so that every processor adds in the same order */
    double lanes[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += values[i + lane];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    for (; i < count; i++)
        sum += values[i];
    return sum;
}

double matrix_row_sum(const Matrix *matrix, size_t row)
{
    return sum_of(matrix_row(matrix, row), matrix->columns);
}

VECTORIZED double vector_dot(const double *a, const double *b, size_t count)
{
    enum { LANES = 16 }; /* fixed, so that every processor adds in the same order */
    double lanes[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += a[i + lane] * b[i + lane];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    for (; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

VECTORIZED void vector_add(double *restrict to, double scale, const double *restrict from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] += scale * from[i];
}

/* Cells are stored in groups: a word that flags those that are not zero, a byte that gives the width of their
 * values, and the values, as doubles or, if all are small counts, in two bytes each. */
enum { GROUP = 64, GROUP_HEAD = sizeof(uint64_t) + 1 };

ALWAYS_INLINE void save_group(const double *cells, size_t count, Buffer *to)
{
    uint64_t flags = 0, wide = 0;
    for (size_t i = 0; i < count; i++) {
        flags |= (uint64_t)(cells[i] != 0) << i;
        wide |= (uint64_t)(cells[i] < 0) | (uint64_t)(cells[i] > UINT16_MAX) |
                (uint64_t)(cells[i] != (cells[i] + 0x1p52) - 0x1p52);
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

void matrix_save(const Matrix *matrix, Writer *to)
{
    write_size(to, matrix->rows);
    write_size(to, matrix->columns);
    save_cells(matrix->values, matrix->rows * matrix->columns, &to->bytes);
}

Matrix matrix_load(Reader *from)
{
    const size_t rows = read_size(from), columns = read_size(from);
    const Matrix matrix = matrix_zeroed(from->arena, rows, columns);
    for (size_t first = 0; first < rows * columns; first += GROUP) {
        const char *in = read_in_place(from, GROUP_HEAD);
        if (!in)
            break;
        uint64_t flags;
        memcpy(&flags, in, sizeof flags);
        const size_t width = in[sizeof flags] == sizeof(double) ? sizeof(double) : sizeof(uint16_t);
        in = read_in_place(from, (size_t)__builtin_popcountll(flags) * width);
        for (; in && flags; flags &= flags - 1, in += width) {
            double *cell = &matrix.values[first + (size_t)__builtin_ctzll(flags)];
            uint16_t small;
            if (width == sizeof *cell) {
                memcpy(cell, in, sizeof *cell);
            } else {
                memcpy(&small, in, sizeof small);
                *cell = small;
            }
        }
    }
    return matrix;
}

void vector_make_largest_positive(double *vector, size_t count)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fabs(vector[i]) > fabs(largest) ? vector[i] : largest;
    for (size_t i = 0; largest < 0 && i < count; i++)
        vector[i] = -vector[i];
}

/* A matrix in the cache: as it is if it is dense, so that it can be used where it lies, and else as packed
 * rows. */
#include "engine/base/huge_pages.h"
#include "stages/numerics/packed_rows.h"

#include <string.h>

/* Whether packing would save less than a third, judging by some of the cells. */
static bool is_dense(const double *cells, size_t count)
{
    size_t seen = 0, wide = 0;
    for (size_t i = 0; i < count; i += 1 + count / 4096 + seen % 7, seen++)
        wide += !is_small_count(cells[i]);
    return 3 * wide > 2 * seen;
}

static void save_head(size_t rows, size_t columns, bool dense, Writer *to)
{
    write_size(to, rows);
    write_size(to, columns);
    write_size(to, dense);
}

void matrix_save(const Matrix *matrix, Writer *to)
{
    const size_t count = matrix->rows * matrix->columns;
    const bool dense = count == 0 || is_dense(matrix->values, count);
    save_head(matrix->rows, matrix->columns, dense, to);
    if (dense) {
        write_doubles(to, matrix->values, count);
        return;
    }
    Arena *scratch = arena_create();
    Nonzeros cells = nonzeros_new(scratch, matrix->columns);
    for (size_t row = 0; row < matrix->rows; row++) {
        nonzeros_gather(&cells, matrix_row(matrix, row));
        const size_t before = to->bytes.size;
        const size_t size =
            nonzeros_pack(&cells, buffer_extend(&to->bytes, packed_row_limit(matrix->columns)));
        buffer_truncate(&to->bytes, before + size);
    }
    arena_destroy(scratch);
}

void packed_rows_save(const PackedRows *packed, Writer *to)
{
    save_head(packed->rows, packed->columns, false, to);
    size_t size = 0;
    for (size_t row = 0; row < packed->rows; row++)
        size += packed->row_bytes[row].size;
    char *out = buffer_extend(&to->bytes, size);
    huge_pages_supply(out, size);
    for (size_t row = 0; row < packed->rows; row++)
        out = mempcpy(out, packed->row_bytes[row].data, packed->row_bytes[row].size);
}

Matrix matrix_load(Reader *from)
{
    const size_t rows = read_size(from), columns = read_size(from);
    if (read_size(from))
        return (Matrix){rows, columns, (double *)read_doubles(from, rows * columns)};
    const Matrix matrix = matrix_zeroed(from->arena, rows, columns);
    Nonzeros cells = nonzeros_new(from->arena, columns);
    for (size_t row = 0; row < rows && !from->broken; row++) {
        const size_t size = nonzeros_unpack(&cells, (Bytes){from->at, (size_t)(from->end - from->at)});
        if (read_in_place(from, size > 0 ? size : SIZE_MAX))
            nonzeros_spread(&cells, matrix_row(&matrix, row));
    }
    return matrix;
}

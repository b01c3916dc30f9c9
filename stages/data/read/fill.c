/* From the cells of a wide table to the matrix: where a large file's time goes. */
#include "engine/base/number.h"
#include "engine/base/number_short.h"
#include "engine/base/pool.h"
#include "stages/data/read/draft.h"

#include <endian.h>
#include <sys/mman.h>
#include <unistd.h>

/* What one block of rows held. */
typedef struct {
    bool zeros, irregular;
    size_t fault_count;
    Fault faults[FAULTS_LISTED];
} Tally;

typedef struct {
    const Draft *draft;
    const Record *rows;
    const bool *is_taxon;
    size_t block_rows;
    Tally *tallies;
} Filling;

/* One row on its way. */
typedef struct {
    const Draft *draft;
    Tally *tally;
    double *values;
    size_t row;
    uint32_t line;
    bool plain; /* a cell that is a number in the usual spelling means just that */
} Target;

static void read_any_cell(const Target *to, size_t taxon, const char *cell, size_t length)
{
    Tally *tally = to->tally;
    double *value = &to->values[taxon];
    if (!(to->plain && number_parse_span(cell, length, value)) && !draft_read_cell(to->draft, cell, value) &&
        tally->fault_count++ < FAULTS_LISTED)
        tally->faults[tally->fault_count - 1] = (Fault){to->row, taxon, to->line, cell};
    tally->zeros |= *value == 0 && (*cell == '0' || *cell == '.');
    tally->irregular |= !is_abundance(*value);
}

/* Most counts have one digit or two, and which cannot be foreseen, so both take the same branch. */
ALWAYS_INLINE void read_cell(const Target *to, size_t taxon, const char *cell, size_t length)
{
    const unsigned first = (unsigned)(cell[0] - '0'), last = (unsigned)(cell[length > 1] - '0');
    double value;
    if (to->plain & (length <= 2) & (first - 1 < 9) & (last < 10)) {
        to->values[taxon] = (int)(10 * first * ((unsigned)length - 1) + last);
    } else if (length == 0 && to->plain) {
        to->values[taxon] = NAN;
        to->tally->irregular = true;
    } else if (to->plain && number_parse_short(cell, length, &value)) {
        to->values[taxon] = value;
        to->tally->zeros |= (value == 0) & (*cell != '-');
        to->tally->irregular |= value < 0;
    } else {
        read_any_cell(to, taxon, cell, length);
    }
}

enum { WINDOW = RECORD_MARGIN };

/* A bit for each byte of the window that is `wanted`. */
ALWAYS_INLINE uint64_t find_bytes(const char *window, char wanted)
{
    unsigned char equal[WINDOW];
    for (size_t i = 0; i < WINDOW; i++)
        equal[i] = window[i] == wanted;
    uint64_t bits = 0;
    for (size_t i = 0; i < WINDOW; i += 8) {
        uint64_t word;
        memcpy(&word, equal + i, sizeof word);
        /* The product gathers the lowest bit of each byte in the highest byte. */
        bits |= (le64toh(word) * 0x0102040810204080 >> 56) << i;
    }
    return bits;
}

/* Reads a run of taxa, and returns the cell after it. Zeros are skipped a window at a time, since the matrix
 * starts as zeros. */
VECTORIZED static const char *fill_run(const Target *to, const char *cell, size_t taxon, size_t end)
{
    uint64_t any_zeros = 0;
    while (taxon < end) {
        uint64_t ends = find_bytes(cell, '\0');
        if (!ends) {
            read_any_cell(to, taxon++, cell, strlen(cell));
            cell = cell_after(cell);
            continue;
        }
        if ((size_t)__builtin_popcountll(ends) > end - taxon) {
            uint64_t beyond = ends;
            for (size_t i = taxon; i < end; i++)
                beyond &= beyond - 1;
            ends ^= beyond;
        }
        const int last = 63 - __builtin_clzll(ends);
        const uint64_t starts = (ends << 1 | 1) & UINT64_MAX >> (63 - last);
        const uint64_t zeros = starts & find_bytes(cell, '0') & ends >> 1;
        for (uint64_t others = starts & ~zeros; others; others &= others - 1) {
            const int at = __builtin_ctzll(others);
            const int before = __builtin_popcountll(ends & (((uint64_t)1 << at) - 1));
            read_cell(to, taxon + (size_t)before, cell + at, (size_t)__builtin_ctzll(ends >> at));
        }
        any_zeros |= zeros;
        taxon += (size_t)__builtin_popcountll(ends);
        cell += last + 1;
    }
    to->tally->zeros |= any_zeros != 0;
    return cell;
}

/* The same for a run of columns whose numbers the frame may hold. */
static const char *copy_run(const Target *to, const double *const *numbers, const char *cell, size_t taxon,
                            size_t end)
{
    for (; taxon < end; taxon++, numbers++, cell = cell_after(cell)) {
        if (!*numbers) {
            read_any_cell(to, taxon, cell, strlen(cell));
            continue;
        }
        const double value = to->values[taxon] = (*numbers)[to->line - 1];
        to->tally->zeros |= value == 0;
        to->tally->irregular |= !is_abundance(value);
    }
    return cell;
}

static void fill_row(const Filling *filling, size_t row, Tally *tally)
{
    const Draft *draft = filling->draft;
    const bool plain = !draft->frame->notation.decimal_comma && draft->options->marks.count == 0;
    const Target to = {draft, tally, matrix_row(&draft->values, row), row, filling->rows[row].line, plain};
    const size_t width = draft->frame->header.count;
    const double *const *numbers = draft->frame->numbers;
    const char *cell = filling->rows[row].cells;
    const Field *field = draft->fields.items;
    for (size_t column = 0, taxon = 0; column < width;) {
        const bool *other = memchr(filling->is_taxon + column, false, width - column);
        const size_t run = other ? (size_t)(other - filling->is_taxon) - column : width - column;
        cell = numbers ? copy_run(&to, numbers + column, cell, taxon, taxon + run)
                       : fill_run(&to, cell, taxon, taxon + run);
        taxon += run;
        for (column += run; column < width && !filling->is_taxon[column];
             column++, field++, cell = cell_after(cell))
            if (numbers && numbers[column])
                field->numbers[row] = numbers[column][to.line - 1];
            else
                field->cells[row] = cell;
    }
}

/* Asking for a block's pages at once costs less than a fault for each. It is only a hint. */
static void claim_pages(Matrix block)
{
#ifdef MADV_POPULATE_WRITE
    const size_t into_page = (uintptr_t)block.values % (size_t)getpagesize();
    madvise((char *)block.values - into_page, into_page + block.rows * block.columns * sizeof(double),
            MADV_POPULATE_WRITE);
#endif
}

static bool fill_block(void *context, size_t block, Arena *scratch, Error *err)
{
    (void)scratch, (void)err;
    const Filling *filling = context;
    const size_t first = block * filling->block_rows, left = filling->draft->rows - first;
    const size_t rows = left < filling->block_rows ? left : filling->block_rows;
    claim_pages(matrix_slice(&filling->draft->values, first, rows));
    Tally tally = {0};
    for (size_t row = first; row < first + rows; row++)
        fill_row(filling, row, &tally);
    filling->tallies[block] = tally;
    return true;
}

void draft_fill(Draft *draft, const Record *rows, const bool *is_taxon)
{
    enum { BLOCK_CELLS = 1 << 16 };
    const Frame *frame = draft->frame;
    const size_t width = frame->header.count;
    Filling filling = {draft, rows, is_taxon, 1 + BLOCK_CELLS / width, NULL};
    draft->fields.count = draft->faults.count = draft->fault_count = 0;
    for (size_t i = 0; i < width; i++)
        if (!is_taxon[i]) {
            Field field = {frame->header.items[i], frame->meanings[i], .place = frame->column_places[i]};
            if (frame->numbers && frame->numbers[i])
                field.numbers = NEW_UNSET(draft->result, double, draft->rows);
            else
                field.cells = NEW_UNSET(draft->arena, const char *, draft->rows);
            PUSH(draft->arena, &draft->fields, field);
        }
    draft->values = matrix_zeroed(draft->result, draft->rows, draft->taxa.count);
    const size_t blocks = (draft->rows + filling.block_rows - 1) / filling.block_rows;
    filling.tallies = NEW(draft->arena, Tally, blocks);
    parallel_for(blocks, fill_block, &filling, NULL);
    for (const Tally *tally = filling.tallies; tally < filling.tallies + blocks; tally++) {
        draft->writes_zeros |= tally->zeros;
        draft->irregular |= tally->irregular;
        draft->fault_count += tally->fault_count;
        for (size_t i = 0; i < tally->fault_count && draft->faults.count < FAULTS_LISTED; i++)
            PUSH(draft->arena, &draft->faults, tally->faults[i]);
    }
}

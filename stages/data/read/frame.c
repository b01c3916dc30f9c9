#include "stages/data/read/frame.h"

enum { ROWS_SAMPLED = 60, CELLS_SAMPLED = 100000 };

typedef struct {
    size_t filled, numbers;
    size_t extent; /* the cells up to the last filled one */
    size_t gaps;   /* cells after the first that are blank, or repeat the one before */
} Shape;

static Shape shape_of(const Notation *notation, Record record, size_t width)
{
    Shape shape = {0};
    const char *cell = record.cells, *before = "";
    for (size_t i = 0; i < record.count; i++, before = cell, cell = cell_after(cell)) {
        double value;
        shape.gaps += i > 0 && i < width && (!*cell || strcmp(cell, before) == 0);
        if (!*cell)
            continue;
        shape.filled++;
        shape.extent = i + 1;
        shape.numbers += cell_read(notation, cell, &value) == CELL_NUMBER;
    }
    shape.gaps += record.count + 1 < width ? width - record.count : 0;
    return shape;
}

static bool is_tilia_header(Record record)
{
    return strcasecmp(record_cell(record, 0), "Code") == 0 && strcasecmp(record_cell(record, 1), "Name") == 0;
}

/* The first row that fills over half the table's width, unless it has gaps and a fuller row of names follows.
 */
static size_t find_header(const Notation *notation, const Record *records, size_t count)
{
    size_t sampled = 0, most = 0, width = 0, last_numbers = 0;
    for (size_t cells = 0;
         sampled < count && sampled < ROWS_SAMPLED && (cells < CELLS_SAMPLED || sampled < 5);
         cells += records[sampled++].count) {
        if (sampled < 3 && is_tilia_header(records[sampled]))
            return sampled;
        const Shape shape = shape_of(notation, records[sampled], 0);
        width = shape.filled > most ? shape.extent : width;
        most = shape.filled > most ? shape.filled : most;
        last_numbers = shape.numbers > 0 ? sampled : last_numbers;
    }
    size_t header = 0;
    while (2 * record_filled(records[header]) <= most)
        header++;
    size_t fullest = 0, gaps = shape_of(notation, records[header], width).gaps;
    for (size_t row = header + 1; row < last_numbers && gaps > 0; row++) {
        const Shape shape = shape_of(notation, records[row], width);
        if (shape.numbers == 0 && shape.gaps < gaps && shape.filled > fullest) {
            header = row;
            gaps = shape.gaps;
        } else if (shape.filled > fullest) {
            fullest = shape.filled;
        }
    }
    return header;
}

static const char *quote_row(Arena *arena, const Sheet *sheet, Record record)
{
    const char *cell = record.cells;
    while (!*cell)
        cell++;
    size_t length = strnlen(cell, 40);
    while ((cell[length] & 0xc0) == 0x80)
        length++;
    return text_format(arena, "%s %u ('%.*s%s')", sheet->line_word, record.line, (int)length, cell,
                       cell[length] ? "..." : "");
}

/* A comment, or a remark under the table. */
static bool is_remark(Record record, size_t width, bool below_table)
{
    if (width < 2 || (*record.cells != '#' && !below_table) || !*record.cells)
        return false;
    return *record.cells == '#' ? record.count < width : record_filled(record) == 1;
}

/* A quoted cell may run over several lines. */
static size_t last_line(Record record)
{
    size_t line = record.line;
    const char *at = record.cells;
    for (size_t ended = 0; ended < record.count; at++) {
        line += *at == '\n';
        ended += *at == '\0';
    }
    return line;
}

/* Remarks under the table follow an empty line, or are sentences. */
static size_t find_table_end(const Record *rows, size_t count, size_t width)
{
    size_t end = count;
    for (size_t row = count; row-- > 1 && is_remark(rows[row], width, true);) {
        const char *space = strchr(rows[row].cells, ' ');
        const bool sentence = space && width > 2 && (rows[row].count == 1 || strchr(rows[row].cells, ':'));
        if (rows[row].line > last_line(rows[row - 1]) + 1 || sentence)
            end = row;
    }
    return end;
}

static bool check_width(const Frame *frame, Record row, size_t written, Error *err)
{
    if (row.count == written || (row.count >= frame->header.count && row.count < written))
        return true;
    /* A separator at the end of each line adds a cell, but so does a stray one, which shifts the rest. */
    if (row.count > written && row.count == frame->rows[0].count &&
        row.count == frame->rows[frame->row_count / 2].count &&
        shape_of(&frame->notation, row, 0).extent <= written)
        return true;
    return fail(err, "%s %u has %u field%s and the header %zu; %s", frame->row_word, row.line, row.count,
                plural(row.count), written,
                row.count == 1 ? "complete it or, if it is a remark, remove it or start it with #"
                : row.count < written
                    ? "a cell may have been deleted, shifting the rest: restore it"
                    : "remove the extra cell, or put quotes around text that holds a separator");
}

/* R's write.table gives its row names no header. */
static bool lacks_first_name(const Frame *frame, Record header)
{
    bool last_filled = false;
    for (size_t row = 0; row < frame->row_count && row < ROWS_SAMPLED; row++) {
        if (frame->rows[row].count != header.count + 1)
            return 2 * row > frame->row_count && last_filled;
        last_filled = last_filled || *record_cell(frame->rows[row], header.count);
    }
    return last_filled;
}

static void name_columns(Arena *arena, Record header, Frame *frame)
{
    const size_t shift = lacks_first_name(frame, header);
    const char **names = NEW(arena, const char *, header.count + shift);
    names[0] = "";
    memcpy(names + shift, record_cells(arena, header, header.count).items, header.count * sizeof *names);
    size_t width = shape_of(&frame->notation, header, 0).extent + shift;
    const size_t written = header.count + shift;
    for (size_t row = 0; row < frame->row_count && width < written; row++) {
        const size_t extent = shape_of(&frame->notation, frame->rows[row], 0).extent;
        width = extent > width && extent <= written ? extent : width;
    }
    /* Beside groups of taxa, the other names may stand a row higher. */
    const bool two_rows =
        record_filled(frame->above) > 1 && shape_of(&frame->notation, frame->above, 0).numbers == 0;
    const Names above = record_cells(arena, frame->above, two_rows ? width : 0);
    for (size_t i = 0; i < above.count; i++)
        names[i] = *names[i] ? names[i] : above.items[i];
    frame->header = (Names){names, width};
}

/* "cm" of "(cm)"; "" for a cell that stands for no unit; NULL for anything else. */
static const char *unit_in(Arena *arena, const char *cell)
{
    const bool bracketed = *cell == '(' || *cell == '[';
    const char *unit = text_slice(arena, cell + bracketed, strcspn(cell + bracketed, ")]"));
    if (names_find(names_from(WORDS("", "-", "unit", "units", "Unit", "Units")), unit) != NOT_FOUND)
        return "";
    const Names known =
        names_from(WORDS("cm", "m", "mm", "%", "#", "count", "counts", "n", "ka", "yr", "deg", "degrees"));
    const bool is_unit = bracketed || strstr(unit, "BP") || text_starts_with(unit, "°") ||
                         names_find(known, unit) != NOT_FOUND;
    return is_unit && !strpbrk(unit, "0123456789") ? unit : NULL;
}

/* Units under the names, as in "depth" over "cm", are joined to them. */
static void join_units_row(Arena *arena, Frame *frame)
{
    if (frame->row_count < 2)
        return;
    const size_t width = frame->header.count;
    const Names cells = record_cells(arena, frame->rows[0], width),
                below = record_cells(arena, frame->rows[1], width);
    const char **names = COPY(arena, const char *, frame->header.items, width);
    for (size_t i = 0; i < width; i++) {
        const char *unit = unit_in(arena, cells.items[i]);
        double value;
        if (!unit || (*unit && cell_read(&frame->notation, below.items[i], &value) == CELL_WORD))
            return;
        names[i] = *unit ? text_format(arena, "%s [%s]", names[i], unit) : names[i];
    }
    frame->header.items = names;
    frame->rows++;
    frame->row_count--;
}

/* Columns that are empty at the left, as where a table starts in column B. */
static size_t find_left_margin(const Record *records, size_t count)
{
    size_t margin = SIZE_MAX;
    for (size_t row = 0; row < count && margin > 0; row++) {
        size_t blanks = 0;
        while (!records[row].cells[blanks])
            blanks++;
        margin = blanks < margin ? blanks : margin;
    }
    return margin;
}

static void drop_left_margin(Record *records, size_t count, size_t margin, Record *above)
{
    for (size_t row = 0; row < count && margin > 0; row++) {
        records[row].cells += margin;
        records[row].count -= (uint32_t)margin;
    }
    for (size_t i = 0; i < margin && above->count > 0; i++, above->count--)
        above->cells = cell_after(above->cells);
}

static bool read_header(Arena *arena, Record header, Frame *frame, Error *err)
{
    const size_t written = header.count + lacks_first_name(frame, header);
    name_columns(arena, header, frame);
    for (size_t row = 0; row < frame->row_count; row++)
        if (!check_width(frame, frame->rows[row], written, err))
            return false;
    join_units_row(arena, frame);
    uint32_t *places = NEW(arena, uint32_t, frame->header.count);
    for (size_t i = 0; i < frame->header.count; i++)
        places[i] = (uint32_t)i + 1;
    frame->column_places = places;
    frame->meanings = names_meanings(arena, frame->header);
    return true;
}

bool frame_find(Arena *arena, const Sheet *sheet, const FormatOptions *options, Notes *notes, Frame *out,
                Error *err)
{
    *out = (Frame){.notation = notation_find(arena, sheet, options),
                   .row_word = sheet->line_word,
                   .column_word = "column"};
    const size_t count = sheet->records.count;
    Record *records = COPY(arena, Record, sheet->records.items, count);
    size_t header = 0;
    while (options->header > 0 && header < count && records[header].line < (size_t)options->header)
        header++;
    if (header == count)
        return fail(err, "it holds no table%s",
                    options->header > 0 ? " from there on; correct 'header'" : "");
    if (options->header <= 0 && records[0].line > 0)
        header = find_header(&out->notation, records, count);
    const size_t margin = find_left_margin(records + header, count - header);
    if (header > 0 || margin > 0 || out->notation.decimal_comma)
        records_spell(arena, sheet->numbers, records, count);
    else
        out->numbers = sheet->numbers;
    NameVector skipped = {0};
    for (size_t row = 0; row < header && !is_tilia_header(records[header]); row++)
        PUSH(arena, &skipped, quote_row(arena, sheet, records[row]));
    out->header_line = records[header].line;
    out->above =
        header > 0 && (records[header - 1].line + 1 == out->header_line || is_tilia_header(records[header]))
            ? records[header - 1]
            : (Record){"", 0, 0};
    drop_left_margin(records + header, count - header, margin, &out->above);

    Record *rows = records + header + 1;
    const size_t width = records[header].count, end = find_table_end(rows, count - header - 1, width);
    for (size_t row = 0; row < count - header - 1; row++)
        if (row >= end || is_remark(rows[row], width, false))
            PUSH(arena, &skipped, quote_row(arena, sheet, rows[row]));
        else
            rows[out->row_count++] = rows[row];
    out->rows = rows;
    if (skipped.count > 0)
        note(notes, "Skipped as titles or remarks: %s.", names_join(arena, NAMES_OF(skipped), 6));

    return read_header(arena, records[header], out, err);
}

void frame_spell(Arena *arena, Frame *frame)
{
    records_spell(arena, frame->numbers, frame->rows, frame->row_count);
    frame->numbers = NULL;
}

const char ***frame_columns(Arena *arena, const Frame *frame, const bool *wanted)
{
    const char ***columns = NEW(arena, const char **, frame->header.count);
    size_t end = 0;
    for (size_t i = 0; i < frame->header.count; i++)
        if (!wanted || wanted[i]) {
            columns[i] = NEW_UNSET(arena, const char *, frame->row_count);
            end = i + 1;
        }
    for (size_t row = 0; row < frame->row_count; row++) {
        const char *cell = frame->rows[row].cells;
        for (size_t i = 0; i < end; i++, cell = cell_after(cell))
            if (columns[i])
                columns[i][row] = cell;
    }
    return columns;
}

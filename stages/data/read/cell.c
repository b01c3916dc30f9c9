#include "stages/data/read/cell.h"

#include "engine/base/number.h"

#include <ctype.h>

/* Cells are too short for strspn() to pay. */
static size_t count_digits(const char *text)
{
    size_t count = 0;
    while (text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

/* 1,234 or 12,345,678.9, where `mark` is the comma. */
static bool is_grouped(const char *cell, char mark)
{
    cell += *cell == '-';
    const size_t lead = count_digits(cell);
    if (lead < 1 || lead > 3 || *cell == '0' || cell[lead] != mark)
        return false;
    for (cell += lead; *cell == mark; cell += 4)
        if (count_digits(cell + 1) != 3)
            return false;
    return true;
}

static bool is_decimal(const char *cell, char mark)
{
    cell += *cell == '-';
    const size_t lead = count_digits(cell);
    const size_t decimals = lead > 0 && cell[lead] == mark ? count_digits(cell + lead + 1) : 0;
    return decimals > 0 && strchr("%eE", cell[lead + 1 + decimals]);
}

Notation notation_find(Arena *arena, const Sheet *sheet, const FormatOptions *options)
{
    enum { CELLS_SAMPLED = 50000 };
    Notation notation = {options->decimal == DECIMAL_COMMA, true, options->missing};
    if (sheet->missing && *sheet->missing) {
        NameVector codes = {0};
        for (size_t i = 0; i < options->missing.count; i++)
            PUSH(arena, &codes, options->missing.items[i]);
        PUSH(arena, &codes, sheet->missing);
        notation.missing = NAMES_OF(codes);
    }
    if (options->decimal != UNSET_CHOICE)
        return notation;
    size_t points = 0, commas = 0, seen = 0;
    for (size_t row = 0; row < sheet->records.count && seen < CELLS_SAMPLED; row++) {
        const char *cell = sheet->records.items[row].cells;
        for (size_t i = 0; i < sheet->records.items[row].count; i++, seen++, cell = cell_after(cell)) {
            /* 1,450 tells nothing, except that semicolons are used where the comma is the decimal mark. */
            points += is_decimal(cell, '.') && !is_grouped(cell, '.');
            commas += is_decimal(cell, ',') && (!is_grouped(cell, ',') || sheet->separator == ';');
        }
    }
    notation.decimal_comma = sheet->separator && commas > points;
    notation.thousands = points > 0 && commas == 0;
    return notation;
}

/* Decimal commas, thousands, a typographic minus and a percent sign. */
static bool parse_dressed(const Notation *notation, const char *cell, double *value)
{
    char plain[64];
    size_t length = 0;
    if (text_starts_with(cell, "\u2212")) {
        plain[length++] = '-';
        cell += strlen("\u2212");
    }
    const char other_mark = notation->decimal_comma ? '.' : ',';
    const bool grouped = notation->thousands && is_grouped(cell, other_mark);
    for (bool whole = true; *cell && strcmp(cell, "%") != 0; cell++) {
        if (length == sizeof plain || (*cell == other_mark && !(grouped && whole)))
            return false;
        if (*cell == other_mark)
            continue;
        whole = whole && *cell != ',' && *cell != '.';
        plain[length++] = (char)(*cell == ',' ? '.' : *cell);
    }
    return number_parse_span(plain, length, value);
}

static bool is_one_of(const char *cell, const char *const *words)
{
    enum { LOWER_CASE = 0x20 };
    for (; *words; words++)
        if ((*cell | LOWER_CASE) == (**words | LOWER_CASE) && strcasecmp(cell, *words) == 0)
            return true;
    return false;
}

static bool is_missing_word(const Notation *notation, const char *cell)
{
    const char *const *words =
        WORDS("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "<NA>", "n.a.", "n.d.");
    for (; *words; words++)
        if (**words == *cell && strcmp(*words, cell) == 0)
            return true;
    return names_find(notation->missing, cell) != NOT_FOUND;
}

static bool is_mark(const char *cell)
{
    return cell[strspn(cell, "0123456789+*<>()?.,' ")] == '\0' ||
           is_one_of(cell, WORDS("x", "-", "\u2013", "\u2022", "tr", "inf", "#DIV/0!", "#VALUE!", "#REF!",
                                 UNCALCULATED_FORMULA));
}

CellKind cell_read(const Notation *notation, const char *cell, double *value)
{
    const bool may_be_number = *cell && !isalpha((unsigned char)*cell);
    if (may_be_number &&
        ((!notation->decimal_comma && number_parse(cell, value)) || parse_dressed(notation, cell, value)))
        return CELL_NUMBER;
    *value = NAN;
    return is_missing_word(notation, cell) ? CELL_MISSING : is_mark(cell) ? CELL_MARK : CELL_WORD;
}

bool is_listed_code(const Notation *notation, double value)
{
    for (size_t i = 0; i < notation->missing.count; i++) {
        double code;
        if (number_parse(notation->missing.items[i], &code) && code == value)
            return true;
    }
    if (notation->missing.items)
        return false;
    static const double usual[] = {-99.9, -99.99,  -999,     -999.9, -999.99, -999.999,
                                   -9999, -9999.9, -9999.99, -32768, -99999,  -999999};
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (value == usual[i])
            return true;
    return false;
}

Column cells_to_texts(Arena *arena, const Notation *notation, const char *name, Names cells)
{
    const char **texts = NEW(arena, const char *, cells.count);
    for (size_t i = 0; i < cells.count; i++)
        if (i > 0 && strcmp(cells.items[i], cells.items[i - 1]) == 0)
            texts[i] = texts[i - 1];
        else if (!is_missing_word(notation, cells.items[i]))
            texts[i] = text_copy(arena, cells.items[i]);
    return (Column){.name = text_copy(arena, name), .texts = texts};
}

/* Digits that a number would not give back. */
static bool is_code(const char *cell)
{
    const size_t digits = count_digits(cell);
    return cell[digits] == '\0' && (digits > 15 || (digits > 1 && *cell == '0'));
}

Column cells_to_column(Arena *arena, const Notation *notation, const char *name, Names cells)
{
    double *numbers = NEW_UNSET(arena, double, cells.count);
    for (size_t i = 0; i < cells.count; i++)
        if (cell_read(notation, cells.items[i], &numbers[i]) > CELL_MISSING || is_code(cells.items[i]))
            return cells_to_texts(arena, notation, name, cells);
    return (Column){.name = text_copy(arena, name), .numbers = numbers};
}

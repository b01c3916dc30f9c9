/* The table within a sheet: its header and the rows under it, without titles, footnotes or empty columns at
 * the side. */
#pragma once

#include "engine/base/notes.h"
#include "stages/data/read/cell.h"
#include "stages/data/read/vocabulary.h"

typedef struct {
    Names header; /* a name may be "" or repeated */
    const Meaning *meanings;
    Record *rows; /* each has at least the header's cells */
    size_t row_count;
    uint32_t header_line;
    Record above; /* the row before the header; it has no cells if there is none */
    Notation notation;
    /* For messages. In a frame that has been turned, rows were columns and columns were lines. */
    const char *row_word, *column_word;
    const uint32_t *column_places;
    const double *const *numbers; /* the sheet's, by column, or NULL if the cells say it all */
} Frame;

bool frame_find(Arena *arena, const Sheet *sheet, const FormatOptions *options, Notes *notes, Frame *out,
                Error *err);

/* Puts its `numbers` in the cells, for whatever reads those alone. */
void frame_spell(Arena *arena, Frame *frame);
/* The cells of each wanted column, by its position; NULL for the others. `wanted` is NULL for all. */
const char ***frame_columns(Arena *arena, const Frame *frame, const bool *wanted);

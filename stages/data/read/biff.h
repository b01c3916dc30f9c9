/* The records of an .xls workbook's stream ([MS-XLS] 2.1.4), and the numbers and strings within them. */
#pragma once

#include "engine/base/text.h"

#include <iconv.h>

/* Takes the stream out of its container. False if the file is damaged, or is no workbook. */
bool biff_read_stream(Arena *arena, Bytes content, Bytes *out);

/* Whatever is read past a record's end is 0 or "", and sets `broken`. */
typedef struct {
    const uint8_t *at, *record_end, *end;
    bool unicode;      /* Excel 97 and later; before, text is in a code page */
    iconv_t converter; /* from UTF-16LE or that page */
    bool broken;
} Biff;

/* Moves to the next record, and returns its type. */
unsigned biff_next(Biff *biff);
/* An integer of up to 8 bytes. */
uint64_t biff_integer(Biff *biff, size_t size);
void biff_skip(Biff *biff, size_t size);
/* A string whose length comes first, in `length_size` bytes. */
const char *biff_string(Arena *arena, Biff *biff, size_t length_size);

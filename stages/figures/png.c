#include "stages/figures/png.h"

#include "engine/base/error.h"

#include <endian.h>
#include <libdeflate.h>
#include <string.h>

enum { TRUE_COLOUR = 2, INDEXED = 3 };

static void put_word(Buffer *out, size_t value)
{
    const uint32_t word = htobe32((uint32_t)value);
    buffer_append(out, &word, sizeof word);
}

/* Empties `content`. */
static void put_chunk(Buffer *out, const char *type, Buffer *content)
{
    put_word(out, content->size);
    const size_t start = out->size;
    buffer_text(out, type);
    buffer_append(out, content->data, content->size);
    put_word(out, libdeflate_crc32(0, out->data + start, out->size - start));
    buffer_free(content);
}

static void put_head(Buffer *out, size_t columns, size_t rows, uint8_t colour_type)
{
    buffer_text(out, "\x89PNG\r\n\x1a\n");
    Buffer head = {0};
    put_word(&head, columns);
    put_word(&head, rows);
    buffer_append(&head, (const uint8_t[]){8, colour_type, 0, 0, 0}, 5);
    put_chunk(out, "IHDR", &head);
}

/* Each line starts with a 0, for no filter: flat colours compress best as they are. Empties `lines`. */
static void put_lines(Buffer *out, Buffer *lines, int effort)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(effort);
    if (!compressor)
        fatal("out of memory");
    Buffer packed = {0};
    const size_t room = libdeflate_zlib_compress_bound(compressor, lines->size);
    buffer_truncate(&packed, libdeflate_zlib_compress(compressor, lines->data, lines->size,
                                                      buffer_extend(&packed, room), room));
    libdeflate_free_compressor(compressor);
    buffer_free(lines);
    put_chunk(out, "IDAT", &packed);
    put_chunk(out, "IEND", lines);
}

VECTORIZED static void split_colours(const Colour *restrict colours, size_t count, uint8_t *restrict channels)
{
    for (size_t i = 0; i < count; i++) {
        channels[3 * i] = (uint8_t)(colours[i] >> 16);
        channels[3 * i + 1] = (uint8_t)(colours[i] >> 8);
        channels[3 * i + 2] = (uint8_t)colours[i];
    }
}

/* Clear is the first entry of the file's palette, so that only one needs a transparency. */
void png_of_image(const Image *image, Buffer *out)
{
    put_head(out, image->columns, image->rows, INDEXED);
    Buffer part = {0};
    split_colours(&(Colour){0xffffff}, 1, buffer_extend(&part, 3));
    split_colours(image->colours, image->colour_count, buffer_extend(&part, 3 * image->colour_count));
    put_chunk(out, "PLTE", &part);
    buffer_char(&part, 0);
    put_chunk(out, "tRNS", &part);
    const uint8_t *pixel = image->pixels;
    for (size_t row = 0; row < image->rows; row++) {
        buffer_char(&part, 0);
        uint8_t *line = buffer_extend(&part, image->columns);
        for (size_t column = 0; column < image->columns; column++)
            line[column] = (uint8_t)(*pixel++ + 1);
    }
    put_lines(out, &part, 6);
}

void png_of_colours(const Colour *pixels, size_t columns, size_t rows, double density, Buffer *out)
{
    put_head(out, columns, rows, TRUE_COLOUR);
    Buffer part = {0};
    const size_t to_the_metre = (size_t)lround(density / 0.0254);
    put_word(&part, to_the_metre);
    put_word(&part, to_the_metre);
    buffer_char(&part, 1);
    put_chunk(out, "pHYs", &part);
    uint8_t *at = buffer_extend(&part, rows * (1 + 3 * columns));
    for (size_t row = 0; row < rows; row++, at += 3 * columns) {
        *at++ = 0;
        split_colours(pixels + row * columns, columns, at);
    }
    put_lines(out, &part, 4); /* on long runs, quicker than level 1 as well as smaller */
}

#include "stages/figures/png.h"

#include "engine/base/error.h"
#include "engine/base/library.h"

#include <endian.h>
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <pthread.h>

#define ISAL_FUNCTIONS(X) X(isal_deflate_init) X(isal_deflate)

/* Each line starts with NO_FILTER: flat colours compress best as they are. */
enum { TRUE_COLOUR = 2, INDEXED = 3, NO_FILTER = 0 };

static struct {
    ISAL_FUNCTIONS(LIBRARY_MEMBER)
} lib;

static void load(void)
{
    void *library = library_open("libisal.so");
    __typeof__(lib) *table = &lib;
    ISAL_FUNCTIONS(LIBRARY_BIND)
}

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

static void put_end(Buffer *out, Buffer *packed)
{
    put_chunk(out, "IDAT", packed);
    put_chunk(out, "IEND", &(Buffer){0});
}

/* For an image within the page, whose size counts. */
static void deflate_tightly(Buffer *lines)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(6);
    if (!compressor)
        fatal("out of memory");
    Buffer packed = {0};
    const size_t room = libdeflate_zlib_compress_bound(compressor, lines->size);
    buffer_truncate(&packed, libdeflate_zlib_compress(compressor, lines->data, lines->size,
                                                      buffer_extend(&packed, room), room));
    libdeflate_free_compressor(compressor);
    buffer_free(lines);
    *lines = packed;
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
        buffer_char(&part, NO_FILTER);
        uint8_t *line = buffer_extend(&part, image->columns);
        for (size_t column = 0; column < image->columns; column++)
            line[column] = (uint8_t)(*pixel++ + 1);
    }
    deflate_tightly(&part);
    put_end(out, &part);
}

/* A figure is megabytes of flat colour, which ISA-L packs in a fifth of libdeflate's time, though half as
 * large again. It stays at level 0: levels 1 and 2 give other bytes now and then, since they hash the
 * stream's address. */
static void deflate_quickly(const Colour *pixels, size_t columns, size_t rows, Buffer *packed)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    Arena *scratch = arena_create();
    struct isal_zstream *stream = NEW(scratch, struct isal_zstream, 1);
    lib.isal_deflate_init(stream);
    stream->gzip_flag = IGZIP_ZLIB;
    const size_t size = 1 + 3 * columns;
    uint8_t *line = NEW(scratch, uint8_t, size), block[1 << 14];
    for (size_t row = 0; row < rows; row++) {
        line[0] = NO_FILTER;
        split_colours(pixels + row * columns, columns, line + 1);
        stream->next_in = line;
        stream->avail_in = (uint32_t)size;
        stream->end_of_stream = row + 1 == rows;
        do {
            stream->next_out = block;
            stream->avail_out = sizeof block;
            if (lib.isal_deflate(stream) != COMP_OK)
                fatal("a fault in Varve: ISA-L refuses its settings");
            buffer_append(packed, block, sizeof block - stream->avail_out);
        } while (stream->end_of_stream ? stream->internal_state.state != ZSTATE_END : stream->avail_in > 0);
    }
    arena_destroy(scratch);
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
    deflate_quickly(pixels, columns, rows, &part);
    put_end(out, &part);
}

#include "stages/data/read/biff.h"

#include "engine/base/library.h"

#include <libolecf.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define OLECF_FUNCTIONS(X) \
    X(libolecf_file_initialize) \
    X(libolecf_file_open) \
    X(libolecf_file_free) \
    X(libolecf_file_get_root_item) \
    X(libolecf_item_get_sub_item_by_utf8_name) \
    X(libolecf_item_get_size) X(libolecf_item_free) X(libolecf_stream_read_buffer)

static struct {
    OLECF_FUNCTIONS(LIBRARY_MEMBER)
} lib;

static void load(void)
{
    void *library = library_open("libolecf.so");
    __typeof__(lib) *table = &lib;
    OLECF_FUNCTIONS(LIBRARY_BIND)
}

static bool read_stream(Arena *arena, const char *path, size_t file_size, Bytes *out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    libolecf_file_t *file = NULL;
    libolecf_item_t *root = NULL, *stream = NULL;
    bool ok = lib.libolecf_file_initialize(&file, NULL) == 1 &&
              lib.libolecf_file_open(file, path, LIBOLECF_OPEN_READ, NULL) == 1 &&
              lib.libolecf_file_get_root_item(file, &root, NULL) == 1;
    static const char *const names[] = {"Workbook", "WORKBOOK", "Book", "BOOK", NULL};
    for (const char *const *name = names; ok && !stream && *name; name++)
        lib.libolecf_item_get_sub_item_by_utf8_name(root, (const uint8_t *)*name, strlen(*name), &stream,
                                                    NULL);
    uint32_t size;
    ok = stream && lib.libolecf_item_get_size(stream, &size, NULL) == 1 && size <= file_size;
    if (ok) {
        uint8_t *data = NEW_UNSET(arena, uint8_t, size);
        ok = lib.libolecf_stream_read_buffer(stream, data, size, NULL) == (ssize_t)size;
        *out = (Bytes){data, size};
    }
    lib.libolecf_item_free(&stream, NULL);
    lib.libolecf_item_free(&root, NULL);
    lib.libolecf_file_free(&file, NULL);
    return ok;
}

/* By way of a file: from memory, libolecf reads past the end of content that is cut short. */
bool biff_read_stream(Arena *arena, Bytes content, Bytes *out)
{
    const int file = memfd_create("workbook", MFD_CLOEXEC);
    if (file < 0)
        return false;
    const bool ok = write(file, content.data, content.size) == (ssize_t)content.size &&
                    read_stream(arena, text_format(arena, "/proc/self/fd/%d", file), content.size, out);
    close(file);
    return ok;
}

enum { HEAD_SIZE = 4, CONTINUE = 0x3c };

unsigned biff_next(Biff *biff)
{
    const uint8_t *head = biff->record_end;
    const size_t left = (size_t)(biff->end - head);
    const size_t size = left < HEAD_SIZE ? 0 : head[2] + 256U * head[3];
    if (HEAD_SIZE + size > left) {
        biff->broken = true;
        return 0;
    }
    biff->at = head + HEAD_SIZE;
    biff->record_end = biff->at + size;
    return head[0] + 256U * head[1];
}

/* What is too long for one record goes on in the next. */
static unsigned next_byte(Biff *biff)
{
    while (!biff->broken && biff->at == biff->record_end)
        if (biff_next(biff) != CONTINUE)
            biff->broken = true;
    return biff->broken ? 0 : *biff->at++;
}

uint64_t biff_integer(Biff *biff, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)next_byte(biff) << 8 * i;
    return value;
}

void biff_skip(Biff *biff, size_t size)
{
    for (; size > 0 && !biff->broken; size--)
        next_byte(biff);
}

const char *biff_string(Arena *arena, Biff *biff, size_t length_size)
{
    enum { WIDE = 1, PHONETIC = 4, STYLED = 8, MOST_BYTES = 3 /* of UTF-8 for one character here */ };
    const size_t length = biff_integer(biff, length_size);
    unsigned flags = biff->unicode ? next_byte(biff) : 0;
    const size_t styles = flags & STYLED ? 4 * biff_integer(biff, 2) : 0;
    const size_t phonetics = flags & PHONETIC ? biff_integer(biff, 4) : 0;
    Buffer written = {0};
    for (size_t i = 0; i < length && !biff->broken; i++) {
        /* Each record says afresh whether the characters' high bytes are left out. */
        if (biff->unicode && biff->at == biff->record_end)
            flags = next_byte(biff);
        buffer_char(&written, (char)next_byte(biff));
        if (biff->unicode)
            buffer_char(&written, (char)(flags & WIDE ? next_byte(biff) : 0));
    }
    biff_skip(biff, styles + phonetics);
    size_t left = written.size, room = MOST_BYTES * length;
    char *from = written.data, *text = NEW(arena, char, room + 1), *to = text;
    biff->broken |= iconv(biff->converter, &from, &left, &to, &room) == (size_t)-1 ||
                    iconv(biff->converter, NULL, NULL, &to, &room) == (size_t)-1;
    buffer_free(&written);
    return text;
}

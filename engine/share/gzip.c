#include "engine/share/gzip.h"

#include "engine/base/library.h"

#include <libdeflate.h>
#include <pthread.h>
#include <zlib.h>

#define ZLIB_FUNCTIONS(X) X(gzopen) X(gzbuffer) X(gzsetparams) X(gzfwrite) X(gzclose)

/* On tables, the usual level of 6 takes three times as long and saves a few percent more. */
enum { LEVEL = 4, SAMPLE = 4096, BUFFER = 1 << 17 };

static struct {
    ZLIB_FUNCTIONS(LIBRARY_MEMBER)
} lib;

struct GzipFile {
    const char *path;
    gzFile stream;
    struct libdeflate_compressor *sampler;
};

static void load(void)
{
    void *library = library_open("libz.so");
    __typeof__(lib) *table = &lib;
    ZLIB_FUNCTIONS(LIBRARY_BIND)
}

GzipFile *gzip_create(Arena *arena, const char *path, Error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    gzFile stream = lib.gzopen(path, "wbe");
    if (!stream) {
        error_set_errno(err, "cannot write %s", path);
        return NULL;
    }
    lib.gzbuffer(stream, BUFFER);
    const GzipFile file = {path, stream, libdeflate_alloc_compressor(1)};
    if (!file.sampler)
        fatal("out of memory");
    return COPY(arena, GzipFile, &file, 1);
}

/* Grids and pictures are most of many archives, and deflating them again gains nothing. */
static bool is_worth_deflating(const GzipFile *file, Bytes block)
{
    char packed[SAMPLE - SAMPLE / 16];
    return block.size < SAMPLE ||
           libdeflate_deflate_compress(file->sampler, (const char *)block.data + (block.size - SAMPLE) / 2,
                                       SAMPLE, packed, sizeof packed) > 0;
}

bool gzip_write(GzipFile *file, Bytes block, Error *err)
{
    const int level = is_worth_deflating(file, block) ? LEVEL : Z_NO_COMPRESSION;
    return (lib.gzsetparams(file->stream, level, Z_DEFAULT_STRATEGY) == Z_OK &&
            lib.gzfwrite(block.data, 1, block.size, file->stream) == block.size) ||
           fail_errno(err, "cannot write %s", file->path);
}

bool gzip_close(GzipFile *file, Error *err)
{
    libdeflate_free_compressor(file->sampler);
    return lib.gzclose(file->stream) == Z_OK || fail_errno(err, "cannot write %s", file->path);
}

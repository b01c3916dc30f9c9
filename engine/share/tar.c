#include "engine/share/tar.h"

#include "engine/base/library.h"
#include "engine/share/gzip.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

// clang-format off
#define TAR_FUNCTIONS(X) \
    X(archive_read_new) X(archive_read_free) X(archive_read_support_filter_gzip) \
    X(archive_read_support_format_tar) X(archive_read_open_filename) X(archive_read_next_header) \
    X(archive_read_data) X(archive_error_string) X(archive_entry_pathname) X(archive_entry_filetype) \
    X(archive_entry_hardlink) X(archive_entry_size) X(archive_write_new) X(archive_write_free) \
    X(archive_write_set_bytes_per_block) X(archive_write_set_format_gnutar) \
    X(archive_write_set_bytes_in_last_block) X(archive_write_open) \
    X(archive_write_header) X(archive_write_data) X(archive_write_close) \
    X(archive_entry_new) X(archive_entry_free) X(archive_entry_set_pathname) X(archive_entry_set_mode) \
    X(archive_entry_set_size) X(archive_set_error)
// clang-format on

enum { BLOCK = 1 << 16 };

static struct {
    TAR_FUNCTIONS(LIBRARY_MEMBER)
} lib;

static void load(void)
{
    void *library = library_open("libarchive.so");
    __typeof__(lib) *table = &lib;
    TAR_FUNCTIONS(LIBRARY_BIND)
}

static struct archive *new_archive(bool to_write)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    struct archive *archive = to_write ? lib.archive_write_new() : lib.archive_read_new();
    if (!archive)
        fatal("out of memory");
    return archive;
}

static bool failed(struct archive *archive, const char *what, Error *err)
{
    const char *reason = lib.archive_error_string(archive);
    return fail(err, "%s (%s)", what, reason ? reason : "no reason given");
}

typedef struct {
    int64_t bytes;
    size_t entries;
} Tally;

static bool admit(Tally *tally, int64_t size, Error *err)
{
    if (++tally->entries > TAR_MOST_ENTRIES || size < 0 || size > TAR_MOST_BYTES - tally->bytes)
        return fail(err, "an archive may hold at most %d entries and %d GB", TAR_MOST_ENTRIES,
                    (int)(TAR_MOST_BYTES / 1000000000));
    tally->bytes += size;
    return true;
}

const char *tar_plain_name(Arena *arena, const char *name)
{
    Buffer plain = {0};
    char *rest = text_copy(arena, name);
    for (const char *part; (part = strsep(&rest, "/"));)
        if (*part && !text_equal(part, "."))
            buffer_format(&plain, "%s%s", plain.size ? "/" : "", part);
    return buffer_finish(&plain, arena);
}

bool tar_is_from_macos(const char *name)
{
    return text_starts_with(path_name(name), "._") || text_equal(path_name(name), ".DS_Store");
}

static bool write_content(struct archive *archive, const char *path, Error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_errno(err, "cannot open %s", path);
    char block[BLOCK];
    bool ok = true;
    for (size_t got; ok && (got = fread(block, 1, sizeof block, file)) > 0;)
        ok = lib.archive_write_data(archive, block, got) == (la_ssize_t)got ||
             failed(archive, "cannot write the archive", err);
    ok = ok && (!ferror(file) || fail_errno(err, "cannot read %s", path));
    fclose(file);
    return ok;
}

static bool write_entry(struct archive *archive, TarEntry entry, Tally *tally, Error *err)
{
    FileStamp stamp;
    if (!file_stamp(entry.path, &stamp, err) || !admit(tally, (int64_t)stamp.size, err))
        return false;
    struct archive_entry *header = lib.archive_entry_new();
    if (!header)
        fatal("out of memory");
    lib.archive_entry_set_pathname(header, entry.name);
    lib.archive_entry_set_mode(header, AE_IFREG | 0644);
    lib.archive_entry_set_size(header, (la_int64_t)stamp.size);
    const bool ok = lib.archive_write_header(archive, header) == ARCHIVE_OK ||
                    failed(archive, "cannot write the archive", err);
    lib.archive_entry_free(header);
    return ok && write_content(archive, entry.path, err);
}

static la_ssize_t pass_to_gzip(struct archive *archive, void *file, const void *block, size_t size)
{
    Error err;
    if (gzip_write(file, (Bytes){block, size}, &err))
        return (la_ssize_t)size;
    lib.archive_set_error(archive, EIO, "%s", err.message);
    return -1;
}

static bool write_entries(Arena *arena, GzipFile *file, const char *top, TarEntries entries, Error *err)
{
    struct archive *archive = new_archive(true);
    /* GNU's format takes names as bytes, whatever the locale, and of any length. */
    bool ok = (lib.archive_write_set_format_gnutar(archive) == ARCHIVE_OK &&
               lib.archive_write_set_bytes_per_block(archive, BLOCK) == ARCHIVE_OK &&
               lib.archive_write_set_bytes_in_last_block(archive, 1) == ARCHIVE_OK &&
               lib.archive_write_open(archive, file, NULL, pass_to_gzip, NULL) == ARCHIVE_OK) ||
              failed(archive, "cannot write the archive", err);
    Tally tally = {0};
    for (size_t i = 0; ok && i < entries.count; i++)
        ok = write_entry(
            archive,
            (TarEntry){text_format(arena, "%s/%s", top, entries.items[i].name), entries.items[i].path},
            &tally, err);
    ok = ok &&
         (lib.archive_write_close(archive) == ARCHIVE_OK || failed(archive, "cannot write the archive", err));
    lib.archive_write_free(archive);
    return ok;
}

bool tar_write(const char *path, const char *top, TarEntries entries, Error *err)
{
    Arena *arena = arena_create();
    GzipFile *file = gzip_create(arena, path, err);
    const bool written = file && write_entries(arena, file, top, entries, err);
    Error later;
    const bool closed = file && gzip_close(file, written ? err : &later);
    arena_destroy(arena);
    return written && closed;
}

static bool read_content(struct archive *archive, const char *path, Error *err)
{
    if (!file_make_folders(path, err))
        return false;
    FILE *file = fopen(path, "wbxe");
    if (!file)
        return errno == EEXIST ? fail(err, "it comes twice") : fail_errno(err, "cannot write %s", path);
    char block[BLOCK];
    la_ssize_t got;
    bool written = true;
    while (written && (got = lib.archive_read_data(archive, block, sizeof block)) > 0)
        written = fwrite(block, 1, (size_t)got, file) == (size_t)got;
    if (fclose(file) != 0 || !written)
        return fail_errno(err, "cannot write %s", path);
    return got == 0 || failed(archive, "the archive is damaged or cut short", err);
}

/* Nothing but folders and new ordinary files is ever made, so no name can pass through a link. */
static bool unpack_entry(Arena *arena, struct archive *archive, struct archive_entry *header,
                         const char *folder, NameVector *names, Error *err)
{
    const char *name = lib.archive_entry_pathname(header);
    if (!name || !path_stays_inside(name))
        return fail(err, "the entry '%s' leads out of the archive", name ? name : "");
    const mode_t type = lib.archive_entry_filetype(header);
    if (type == AE_IFDIR)
        return true;
    if (type != AE_IFREG || lib.archive_entry_hardlink(header))
        return fail(err, "the entry '%s' is a link or a device, and only ordinary files are unpacked", name);
    const char *slash = strchr(tar_plain_name(arena, name), '/');
    if (!slash)
        return tar_is_from_macos(name) ||
               fail(err, "the entry '%s' is in no folder, so 'varve pack' did not write this", name);
    PUSH(arena, names, slash + 1);
    return read_content(archive, path_join(arena, folder, slash + 1), err) ||
           fail_within(err, "the entry '%s'", name);
}

bool tar_unpack(Arena *arena, const char *path, const char *folder, NameVector *names, Error *err)
{
    struct archive *archive = new_archive(false);
    lib.archive_read_support_filter_gzip(archive);
    lib.archive_read_support_format_tar(archive);
    bool ok = lib.archive_read_open_filename(archive, path, BLOCK) == ARCHIVE_OK ||
              failed(archive, "it cannot be read as a .tar.gz", err);
    Tally tally = {0};
    struct archive_entry *header;
    for (int status; ok && (status = lib.archive_read_next_header(archive, &header)) != ARCHIVE_EOF;)
        ok = (status == ARCHIVE_OK || status == ARCHIVE_WARN ||
              failed(archive, "the archive is damaged or cut short", err)) &&
             admit(&tally, lib.archive_entry_size(header), err) &&
             unpack_entry(arena, archive, header, folder, names, err);
    lib.archive_read_free(archive);
    return ok;
}

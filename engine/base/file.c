#include "engine/base/file.h"

#include "engine/base/huge_pages.h"
#include "engine/base/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_join(Arena *arena, const char *folder, const char *path)
{
    if (path[0] == '/' || text_equal(folder, "."))
        return path;
    const size_t length = strlen(folder);
    return text_format(arena, "%s%s%s", folder, length && folder[length - 1] == '/' ? "" : "/", path);
}

const char *path_folder(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : text_slice(arena, path, (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *address_name(Arena *arena, const char *url)
{
    return path_name(text_slice(arena, url, strcspn(url, "?#")));
}

bool path_stays_inside(const char *path)
{
    return *path && *path != '/' && !text_starts_with(path, "../") && !strstr(path, "/../") &&
           !text_equal(path_name(path), "..");
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

enum { PART_SIZE = 32 << 20 };

typedef struct {
    int file;
    const char *path;
    char *data;
    size_t size;
    size_t *ends; /* of what each part got: a file may shrink while it is read */
} Reading;

static bool read_part(void *context, size_t part, Arena *scratch, Error *err)
{
    (void)scratch;
    const Reading *job = context;
    size_t done = part * PART_SIZE;
    const size_t end = job->size - done < PART_SIZE ? job->size : done + PART_SIZE;
    huge_pages_supply(job->data + done, end - done);
    for (ssize_t got = 1; done < end && got > 0; done += (size_t)got)
        if ((got = pread(job->file, job->data + done, end - done, (off_t)done)) < 0)
            return fail_errno(err, "cannot read %s", job->path);
    job->ends[part] = done;
    return true;
}

static bool read_all(Arena *arena, int file, const char *path, size_t limit, size_t mapped_from, Bytes *out,
                     Error *err)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return fail_errno(err, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return fail(err, "%s is not an ordinary file", path);
    const size_t size = (size_t)status.st_size;
    if (size > limit)
        return fail(err, "%s has %zu bytes, and the limit is %zu", path, size, limit);
    if (size >= mapped_from) {
        void *mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
        if (mapping == MAP_FAILED)
            return fail_errno(err, "cannot read %s", path);
        arena_own_mapping(arena, mapping, size);
        *out = (Bytes){mapping, size};
        return true;
    }
    char *data = NEW_UNSET(arena, char, size + 1);
    const size_t parts = (size + PART_SIZE - 1) / PART_SIZE;
    Reading job = {file, path, data, size, NEW(arena, size_t, parts)};
    if (!parallel_for(parts, read_part, &job, err))
        return false;
    size_t done = 0;
    for (size_t part = 0; part < parts && done == part * PART_SIZE; part++)
        done = job.ends[part];
    data[done] = '\0';
    *out = (Bytes){data, done};
    return true;
}

static bool open_and_read(Arena *arena, const char *path, size_t limit, size_t mapped_from, Bytes *out,
                          Error *err)
{
    /* Not blocking, or a named pipe would hang here before it could be refused. */
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return fail_errno(err, "cannot open %s", path);
    const bool ok = read_all(arena, file, path, limit, mapped_from, out, err);
    close(file);
    return ok;
}

bool file_read(Arena *arena, const char *path, size_t limit, Bytes *out, Error *err)
{
    return open_and_read(arena, path, limit, SIZE_MAX, out, err);
}

bool file_view(Arena *arena, const char *path, Bytes *out, Error *err)
{
    /* Below this, copying is as quick, and a process may have only some 65,000 mappings. */
    return open_and_read(arena, path, SIZE_MAX, 1 << 20, out, err);
}

static bool make_folder(Arena *arena, const char *folder, Error *err)
{
    if (mkdir(folder, 0777) == 0 || errno == EEXIST)
        return true;
    const char *parent = path_folder(arena, folder);
    if (errno == ENOENT && !text_equal(parent, folder)) {
        if (!make_folder(arena, parent, err))
            return false;
        if (mkdir(folder, 0777) == 0 || errno == EEXIST)
            return true;
    }
    return fail_errno(err, "cannot make the folder %s", folder);
}

bool file_make_folders(const char *path, Error *err)
{
    Arena *arena = arena_create();
    const bool ok = make_folder(arena, path_folder(arena, path), err);
    arena_destroy(arena);
    return ok;
}

const char *file_aside(Arena *arena, const char *path)
{
    uint64_t unique;
    arc4random_buf(&unique, sizeof unique);
    return text_format(arena, "%s/.%016" PRIx64 ".part", path_folder(arena, path), unique);
}

bool file_is_aside(const char *path)
{
    return *path_name(path) == '.' && is_hex(path_name(path) + 1, 16, ".part");
}

bool aside_open(const char *aside, const char *path, AsideFile *out, Error *err)
{
    const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    *out = (AsideFile){aside, path, open(aside, flags, 0666)};
    if (out->file < 0 && errno == ENOENT) {
        if (!file_make_folders(path, err))
            return false;
        out->file = open(aside, flags, 0666);
    }
    return out->file >= 0 || fail_errno(err, "cannot write %s", path);
}

static bool abandon(const char *aside, const char *path, Error *err)
{
    error_set_errno(err, "cannot write %s", path);
    unlink(aside);
    return false;
}

bool aside_add(const AsideFile *to, Bytes content, Error *err)
{
    for (size_t done = 0; done < content.size;) {
        const ssize_t written = write(to->file, (const char *)content.data + done, content.size - done);
        if (written < 0) {
            abandon(to->aside, to->path, err);
            close(to->file);
            return false;
        }
        done += (size_t)written;
    }
    return true;
}

bool aside_close(const AsideFile *to, Error *err)
{
    /* A network file system may report a full disk only on closing. */
    return close(to->file) == 0 || abandon(to->aside, to->path, err);
}

bool file_put_in_place(const char *aside, const char *path, Error *err)
{
    return rename(aside, path) == 0 || abandon(aside, path, err);
}

bool file_write(const char *path, Bytes content, Error *err)
{
    return file_write_both(path, content, (Bytes){0}, err);
}

bool file_write_both(const char *path, Bytes first, Bytes second, Error *err)
{
    Arena *arena = arena_create();
    const char *aside = file_aside(arena, path);
    AsideFile file;
    const bool ok = aside_open(aside, path, &file, err) && aside_add(&file, first, err) &&
                    aside_add(&file, second, err) && aside_close(&file, err) &&
                    file_put_in_place(aside, path, err);
    arena_destroy(arena);
    return ok;
}

bool file_copy(const char *from, const char *to, Error *err)
{
    const int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return fail_errno(err, "cannot open %s", from);
    const int copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
    ssize_t sent = copy < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(copy, source, NULL, 1 << 30);
    const bool ok =
        (copy >= 0 && close(copy) == 0 && sent == 0) || fail_errno(err, "cannot copy %s to %s", from, to);
    close(source);
    return ok;
}

static int64_t nanoseconds(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

bool file_stamp(const char *path, FileStamp *out, Error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_errno(err, "cannot open %s", path);
    if (!S_ISREG(status.st_mode))
        return fail(err, "%s is not an ordinary file", path);
    *out = (FileStamp){.size = (uint64_t)status.st_size,
                       .inode = status.st_ino,
                       .modified_ns = nanoseconds(status.st_mtim),
                       .changed_ns = nanoseconds(status.st_ctim)};
    return true;
}

bool file_stamp_equal(FileStamp a, FileStamp b)
{
    return a.size == b.size && a.inode == b.inode && a.modified_ns == b.modified_ns &&
           a.changed_ns == b.changed_ns;
}

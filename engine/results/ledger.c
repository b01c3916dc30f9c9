#include "engine/results/ledger.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char file_name[] = ".varve-files";

static bool read_hash_field(char **line, Hash *out)
{
    const char *field = strsep(line, " ");
    return *line && hash_parse(field, out);
}

static uint64_t read_number_field(char **line)
{
    return *line ? strtoull(strsep(line, " "), NULL, 10) : 0;
}

Ledger ledger_read(Arena *arena, const char *folder)
{
    Ledger ledger = {0};
    Bytes content;
    Error ignored;
    if (!file_read(arena, path_join(arena, folder, file_name), SIZE_MAX, &content, &ignored))
        return ledger;
    char *rest = text_copy(arena, content.data);
    for (char *line; (line = strsep(&rest, "\n"));) {
        LedgerEntry entry;
        if (!read_hash_field(&line, &entry.made_from) || !read_hash_field(&line, &entry.content))
            continue;
        entry.stamp.size = read_number_field(&line);
        entry.stamp.inode = read_number_field(&line);
        entry.stamp.modified_ns = (int64_t)read_number_field(&line);
        entry.stamp.changed_ns = (int64_t)read_number_field(&line);
        entry.path = line;
        if (line && path_stays_inside(line))
            PUSH(arena, &ledger, entry);
    }
    return ledger;
}

bool ledger_write(Arena *arena, const Claim *claim, const char *folder, const Ledger *ledger, Error *err)
{
    Buffer text = {0};
    buffer_text(
        &text,
        "# The files that Varve wrote here: made from, SHA-256, size, inode, modified, changed, path\n");
    for (size_t i = 0; i < ledger->count; i++) {
        const LedgerEntry *entry = &ledger->items[i];
        buffer_format(&text, "%s %s %" PRIu64 " %" PRIu64 " %" PRId64 " %" PRId64 " %s\n",
                      hash_hex(entry->made_from).text, hash_hex(entry->content).text, entry->stamp.size,
                      entry->stamp.inode, entry->stamp.modified_ns, entry->stamp.changed_ns, entry->path);
    }
    const char *path = path_join(arena, folder, file_name), *aside;
    AsideFile file;
    const bool ok = claim_aside(claim, file_name, &aside, err) && aside_open(aside, path, &file, err) &&
                    aside_add(&file, buffer_bytes(&text), err) && aside_close(&file, err) &&
                    file_put_in_place(aside, path, err);
    buffer_free(&text);
    return ok;
}

bool ledger_entry_is_intact(Arena *arena, const char *folder, const LedgerEntry *entry)
{
    const char *path = path_join(arena, folder, entry->path);
    FileStamp stamp;
    Hash content;
    Error ignored;
    if (!file_stamp(path, &stamp, &ignored) || stamp.size != entry->stamp.size)
        return false;
    return file_stamp_equal(stamp, entry->stamp) ||
           (hash_file(path, &content, &ignored) && hash_equal(content, entry->content));
}

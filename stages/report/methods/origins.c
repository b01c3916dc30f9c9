#include "stages/report/methods/origins.h"

#include "engine/base/file.h"
#include "engine/base/index.h"

#include <string.h>

/* Methods are written to be published, so a name and password before the host are left out. */
static const char *public_address(Arena *arena, const char *url)
{
    const char *host = strstr(url, "://") + strlen("://"), *at = memrchr(host, '@', strcspn(host, "/?#"));
    return at ? text_format(arena, "%.*s%s", (int)(host - url), url, at + 1) : url;
}

/* "pollen.csv: Smith (2020). From https://example.org/pollen.csv" */
static const char *entry_for(Arena *arena, const char *name, const char *credit, const char *url)
{
    Buffer text = {0};
    buffer_format(&text, "%s:", name);
    if (credit) {
        size_t length = strlen(credit);
        while (length > 0 && strchr(". \n", credit[length - 1]))
            length--;
        buffer_format(&text, " %.*s.", (int)length, credit);
    }
    if (url)
        buffer_format(&text, " %s %s", credit ? "From" : "from", public_address(arena, url));
    return buffer_finish(&text, arena);
}

Origins origins_of(Arena *arena, const Table *sources)
{
    const Column *files = table_find(sources, "file"), *hashes = table_find(sources, "sha256"),
                 *urls = table_find(sources, "url"), *credits = table_find(sources, "credit");
    Origins origins = {0};
    Index *entries = index_create(arena, 0), *contents = index_create(arena, 0);
    for (size_t row = 0; row < sources->rows; row++) {
        if (!credits->texts[row] && !urls->texts[row])
            continue;
        const char *entry =
            entry_for(arena, path_name(files->texts[row]), credits->texts[row], urls->texts[row]);
        if (index_add(entries, entry, row) == row)
            PUSH(arena, &origins.known, entry);
        index_add(contents, hashes->texts[row], row);
    }
    for (size_t row = 0; row < sources->rows; row++)
        if (index_add(contents, hashes->texts[row], row) == row && !credits->texts[row] && !urls->texts[row])
            PUSH(arena, &origins.unknown, path_name(files->texts[row]));
    return origins;
}

#include "engine/cache/machine.h"

#include "engine/base/identity.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *machine_boot(Arena *arena)
{
    char boot[64] = "";
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    const bool known = file && fgets(boot, sizeof boot, file);
    if (file)
        fclose(file);
    return known ? text_copy(arena, boot) : NULL;
}

const Node *machine_facts(Arena *arena, const Store *store, const Catalog *catalog)
{
    Node *facts = node_new(arena, NODE_MAP, NULL);
    if (!catalog->describe_machine)
        return facts;
    const char *boot = machine_boot(arena);
    Writer key = {0};
    write_text(&key, program_identity);
    write_text(&key, boot);
    write_text(&key, getenv(catalog->machine_variable));
    const Hash name = writer_hash(&key);
    Bytes known;
    if (boot && store_read(store, arena, "machines", name, &known))
        return node_literal(arena, text_slice(arena, known.data, known.size));
    catalog->describe_machine(arena, facts);
    const char *text = node_flow(arena, facts);
    Error ignored;
    if (boot)
        store_write(store, "machines", name, (Bytes){text, strlen(text)}, &ignored);
    return facts;
}

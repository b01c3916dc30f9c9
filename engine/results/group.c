#include "engine/results/group.h"

#include "engine/base/pool.h"
#include "engine/cache/products.h"
#include "engine/run/outputs.h"

#include <ctype.h>
#include <string.h>

static ResultFile *begin_file(FileGroup *group, const char *path, AsideFile *out, Error *err)
{
    Arena *arena = group->run->arena;
    ResultFile file = {.entry = {text_copy(arena, path), group->made_from}};
    if (!claim_aside(group->results->claim, path, &file.aside, err) ||
        !aside_open(file.aside, path_join(arena, group->results->folder, path), out, err))
        return NULL;
    PUSH(arena, &group->files, file);
    return &group->files.items[group->files.count - 1];
}

bool group_add(FileGroup *group, const char *path, Bytes content, Error *err)
{
    AsideFile file;
    ResultFile *added = begin_file(group, path, &file, err);
    if (added)
        added->entry.content = hash_bytes(content);
    return added && aside_add(&file, content, err) && aside_close(&file, err);
}

/* A table is written a round of parts at a time, so that its text is never all in memory. */
enum { PART_CELLS = 8192, ROUND_PARTS = 8 };

typedef struct {
    const Table *table;
    size_t first_row, part_rows;
    Buffer parts[ROUND_PARTS];
} Round;

static bool spell_part(void *context, size_t part, Arena *scratch, Error *err)
{
    (void)scratch, (void)err;
    Round *round = context;
    const size_t first = round->first_row + part * round->part_rows, left = round->table->rows - first;
    Buffer text = round->parts[part]; /* a copy, since the neighbours in its cache line are other threads' */
    buffer_truncate(&text, 0);
    table_write_csv_part(round->table, first, left < round->part_rows ? left : round->part_rows, &text);
    round->parts[part] = text;
    return true;
}

static bool write_table(const Table *table, AsideFile *file, Hash *hash, Error *err)
{
    Round round = {table, .part_rows = 1 + PART_CELLS / (table->columns.count + 1)};
    HashStream stream = hash_stream_start();
    bool ok = true;
    do {
        const size_t needed = (table->rows - round.first_row + round.part_rows - 1) / round.part_rows;
        const size_t parts = needed > ROUND_PARTS ? ROUND_PARTS : needed ? needed : 1;
        parallel_for(parts, spell_part, &round, NULL);
        for (size_t i = 0; ok && i < parts; i++) {
            hash_stream_add(&stream, buffer_bytes(&round.parts[i]));
            ok = aside_add(file, buffer_bytes(&round.parts[i]), err);
        }
        round.first_row += parts * round.part_rows;
    } while (ok && round.first_row < table->rows);
    for (size_t i = 0; i < ROUND_PARTS; i++)
        buffer_free(&round.parts[i]);
    *hash = hash_stream_end(&stream);
    return ok;
}

static bool add_table(FileGroup *group, const Stage *stage, const char *name, const Table *table, Error *err)
{
    AsideFile file;
    ResultFile *added =
        begin_file(group, text_format(group->run->arena, "%s/%s.csv", stage->name, name), &file, err);
    return added && write_table(table, &file, &added->entry.content, err) && aside_close(&file, err);
}

/* "maps/grid_learner=glm_gcm=mri.tif". Anything else in a label is spelt as in an address, so that no label
 * can lead out of the folder and no two give one name. */
static const char *value_path(Arena *arena, const Stage *stage, Names axes, const Handle *task)
{
    Buffer path = {0};
    buffer_format(&path, "%s/%s", stage->name, task->kind->name);
    for (size_t i = 0; i < 2 * axes.count; i++) {
        buffer_char(&path, i % 2 ? '=' : '_');
        for (const char *at = i % 2 ? task->labels[i / 2] : axes.items[i / 2]; *at; at++) {
            const unsigned char byte = (unsigned char)*at;
            buffer_format(&path, isalnum(byte) || strchr("-._", byte) ? "%c" : "%%%02X", byte);
        }
    }
    buffer_text(&path, task->kind->file_suffix);
    return buffer_finish(&path, arena);
}

typedef struct {
    const Run *run;
    const Results *results;
    const Handle *tasks;
    ResultFile *files;
} Exporting;

static bool export_value(void *context, size_t index, Arena *scratch, Error *err)
{
    const Exporting *job = context;
    const Handle *task = &job->tasks[index];
    ResultFile *file = &job->files[index];
    const char *path = path_join(scratch, job->results->folder, file->entry.path);
    if (!claim_aside(job->results->claim, file->entry.path, &file->aside, err))
        return false;
    const void *value = values_open(job->run->values, task->kind, task->value, err);
    const bool ok = value && file_make_folders(path, err) &&
                    task->kind->write_file(value, file->aside, err) &&
                    hash_file(file->aside, &file->entry.content, err);
    values_release(job->run->values, task->value);
    return ok || fail_within(err, "%s", path);
}

static bool export_values(FileGroup *group, const Stage *stage, Members members, Error *err)
{
    Arena *arena = group->run->arena;
    const size_t first = group->files.count;
    for (size_t i = 0; i < members.count; i++) {
        const LedgerEntry entry = {.path = value_path(arena, stage, members.axes, &members.items[i]),
                                   .made_from = group->made_from};
        PUSH(arena, &group->files, (ResultFile){.entry = entry});
    }
    Exporting exporting = {group->run, group->results, members.items, group->files.items + first};
    return parallel_for(members.count, export_value, &exporting, err);
}

static bool add_products(FileGroup *group, const Stage *stage, Members members, Arena *scratch, Error *err)
{
    const Run *run = group->run;
    Products products;
    if (!products_gather(run->store, scratch, members, &products, err))
        return false;
    for (size_t i = 0; i < products.count; i++) {
        const Product *product = &products.items[i];
        if (product->type == PRODUCT_FILE) {
            if (!group_add(group, product->name, product->content, err))
                return false;
        } else if (product->type == PRODUCT_TABLE) {
            const TableUse use = stage_type_table(stage->type, product->name)->use;
            if (use != TABLE_INTERNAL && (use != TABLE_ON_REQUEST || stage->exported) &&
                !add_table(group, stage, product->name, &product->table, err))
                return false;
        }
    }
    return true;
}

/* A table that is not stored with the tasks, but made when it is asked for. */
static bool add_made_table(FileGroup *group, const Stage *stage, const char *name, Arena *scratch, Error *err)
{
    Table table;
    return run_table(scratch, group->run, stage, name, &table, err) &&
           (table.rows == 0 || add_table(group, stage, name, &table, err));
}

bool group_add_stage(FileGroup *group, const Stage *stage, Members members, Arena *scratch, Error *err)
{
    if (!add_products(group, stage, members, scratch, err) ||
        !add_made_table(group, stage, NOTES_TABLE, scratch, err))
        return false;
    const ValueKind *kind = stage->exported ? stage->type->yields : NULL;
    if (kind && kind->write_file)
        return export_values(group, stage, members, err);
    return !kind || !kind->view.name || add_made_table(group, stage, kind->view.name, scratch, err);
}

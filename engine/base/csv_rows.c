#include "engine/base/csv_rows.h"

#include <csv.h>

typedef struct {
    Arena *arena;
    NameVector row;
    CsvRows rows;
} Parsing;

static void end_cell(void *text, size_t length, void *context)
{
    Parsing *job = context;
    PUSH(job->arena, &job->row, length ? text_slice(job->arena, text, length) : "");
}

static void end_row(int ending, void *context)
{
    (void)ending;
    Parsing *job = context;
    PUSH(job->arena, &job->rows,
         (Names){COPY(job->arena, const char *, job->row.items, job->row.count), job->row.count});
    job->row.count = 0;
}

static int no_space(unsigned char byte)
{
    (void)byte;
    return 0;
}

bool csv_rows_split(Arena *arena, Bytes text, CsvSpaces spaces, CsvRows *out, Error *err)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    if (spaces == CSV_KEEP_SPACES)
        csv_set_space_func(&parser, no_space);
    csv_set_blk_size(&parser, 1 << 20); /* by which a long cell's room grows */
    Parsing job = {.arena = arena};
    const bool ok = csv_parse(&parser, text.data, text.size, end_cell, end_row, &job) == text.size &&
                    csv_fini(&parser, end_cell, end_row, &job) == 0;
    if (csv_error(&parser) == CSV_ENOMEM)
        fatal("out of memory");
    csv_free(&parser);
    *out = job.rows;
    return ok || fail(err, "row %zu has a stray or unclosed quote", job.rows.count + 1);
}

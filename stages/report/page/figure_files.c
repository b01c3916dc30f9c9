#include "stages/report/page/figure_files.h"

#include "engine/base/pool.h"
#include "stages/figures/print.h"

enum { SVG, PDF, PNG, FORMAT_COUNT };

const char *const format_names[] = {[SVG] = "svg", [PDF] = "pdf", [PNG] = "png", NULL};

const char *formats_text(Arena *arena, Formats formats)
{
    const char *text = NULL;
    for (size_t i = 0; i < formats.count; i++)
        text =
            text_format(arena, "%s%s%s", text ? text : "", text ? ", ." : "", format_names[formats.items[i]]);
    return text;
}

typedef struct {
    const PageFigure *figures;
    bool wanted[FORMAT_COUNT];
    Buffer *files; /* each format of each figure */
} Printing;

static bool print_file(void *context, size_t index, Arena *scratch, Error *err)
{
    (void)scratch;
    const Printing *job = context;
    const PageFigure *figure = &job->figures[index / FORMAT_COUNT];
    const size_t format = index % FORMAT_COUNT;
    if (!job->wanted[format])
        return true;
    if (format == SVG) {
        buffer_text(&job->files[index], figure->svg);
        return true;
    }
    return (format == PDF ? pdf_write : png_write)(&figure->canvas, &job->files[index], err) ||
           fail_within(err, "%s.%s", figure->path, format_names[format]);
}

bool figure_files_publish(const StageCall *call, const Page *page, Formats formats, Error *err)
{
    const size_t count = FORMAT_COUNT * page->figures.count;
    Printing job = {.figures = page->figures.items, .files = NEW(call->arena, Buffer, count)};
    for (size_t i = 0; i < formats.count; i++)
        job.wanted[formats.items[i]] = true;
    const bool ok = parallel_for(count, print_file, &job, err);
    for (size_t i = 0; i < count; i++) {
        const char *path = text_format(call->arena, "%s.%s", job.figures[i / FORMAT_COUNT].path,
                                       format_names[i % FORMAT_COUNT]);
        if (ok && job.files[i].size)
            stage_publish(call, path, buffer_bytes(&job.files[i]));
        buffer_free(&job.files[i]);
    }
    return ok;
}

#include "stages/figures/figure.h"

#include <string.h>

static const char prefix[] = "figure:";

void figure_add(const StageCall *call, const Figure *figure)
{
    Writer to = {0};
    const char *const texts[] = {figure->title,   figure->caption,      figure->x_label,
                                 figure->y_label, figure->colour_label, figure->facet};
    write_names(&to, (Names){texts, COUNT_OF(texts)});
    const bool flags[] = {figure->free_x,    figure->free_y,       figure->reverse_x,
                          figure->reverse_y, figure->equal_scales, figure->diagonal};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        write_size(&to, flags[i]);
    write_size(&to, figure->sweep);
    write_size(&to, figure->layer_count);
    for (const Layer *layer = figure->layers; layer < figure->layers + figure->layer_count; layer++) {
        const char *const names[] = {layer->table, layer->x,      layer->y,    layer->low,
                                     layer->high,  layer->colour, layer->label};
        write_size(&to, layer->mark);
        write_names(&to, (Names){names, COUNT_OF(names)});
    }
    stage_attach(call, text_format(call->arena, "%s%s", prefix, figure->name), buffer_bytes(&to.bytes));
    writer_free(&to);
}

static void read_texts(Reader *from, const char **const *fields, size_t count)
{
    const Names texts = read_names(from);
    for (size_t i = 0; i < count && i < texts.count; i++)
        *fields[i] = texts.items[i];
}

bool figure_read(Arena *arena, const Product *attachment, Figure *out)
{
    if (attachment->type != PRODUCT_ATTACHMENT || !text_starts_with(attachment->name, prefix))
        return false;
    Reader from = reader_open(arena, attachment->content);
    *out = (Figure){.name = attachment->name + strlen(prefix)};
    const char **const texts[] = {&out->title,   &out->caption,      &out->x_label,
                                  &out->y_label, &out->colour_label, &out->facet};
    read_texts(&from, texts, COUNT_OF(texts));
    bool *const flags[] = {&out->free_x,    &out->free_y,       &out->reverse_x,
                           &out->reverse_y, &out->equal_scales, &out->diagonal};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        *flags[i] = read_size(&from);
    out->sweep = (SweepDisplay)read_size(&from);
    out->layer_count = read_count(&from);
    Layer *layers = NEW(arena, Layer, out->layer_count);
    for (Layer *layer = layers; layer < layers + out->layer_count; layer++) {
        const char **const names[] = {&layer->table, &layer->x,      &layer->y,    &layer->low,
                                      &layer->high,  &layer->colour, &layer->label};
        layer->mark = (Mark)read_size(&from);
        read_texts(&from, names, COUNT_OF(names));
    }
    out->layers = layers;
    return !from.broken;
}

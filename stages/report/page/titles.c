#include "stages/report/page/titles.h"

#include "stages/figures/words.h"

#include <string.h>
#include <strings.h>

/* The stage that an input names, if the title is ROLE() of that input. */
static const char *with_role(Arena *arena, const StageOverview *stage, const char *title)
{
    if (!title || !text_starts_with(title, ROLE_OPEN))
        return title;
    const char *role = text_slice(arena, title + 1, strcspn(title + 1, ROLE_CLOSE));
    const Node *input = node_get(stage->settings, role);
    return input && input->text && !strchr(input->text, '$') ? input->text : role;
}

/* "Observed MTCO" may become "Observed MTCO (°C)", and "SD (MTCO)" then becomes "SD, MTCO (°C)". */
static const char *relabelled(Arena *arena, UserLabels labels, const char *title)
{
    const size_t length = title ? strlen(title) : 0;
    for (size_t i = 0; i < labels.count; i++) {
        const char *endings[] = {labels.keys[i], text_format(arena, " %s", labels.keys[i]),
                                 text_format(arena, " (%s)", labels.keys[i])};
        const char *const joints[] = {"", " ", ", "};
        for (size_t k = 0; length && k < COUNT_OF(endings); k++) {
            const size_t size = strlen(endings[k]);
            if ((k ? size < length : size == length) && strcasecmp(title + length - size, endings[k]) == 0)
                return text_format(arena, "%.*s%s%s", (int)(length - size), title, joints[k],
                                   labels.items[i]);
        }
    }
    return title;
}

static const char *with_names(Arena *arena, UserLabels labels, const char *title)
{
    Buffer text = {0};
    for (const char *start, *end; (start = strchr(title, *NAMED_OPEN)) && (end = strchr(start, *NAMED_CLOSE));
         title = end + 1) {
        buffer_append(&text, title, (size_t)(start - title));
        buffer_text(&text,
                    relabelled(arena, labels, text_slice(arena, start + 1, (size_t)(end - start - 1))));
    }
    buffer_text(&text, title);
    return buffer_finish(&text, arena);
}

const char *title_of(Arena *arena, UserLabels labels, const char *name)
{
    const char *label = relabelled(arena, labels, name);
    return label != name ? label : name_as_title(arena, name);
}

Names names_retitled(Arena *arena, UserLabels labels, Names names)
{
    const char **titles = NEW(arena, const char *, names.count);
    for (size_t i = 0; i < names.count; i++)
        titles[i] = title_of(arena, labels, names.items[i]);
    return (Names){titles, names.count};
}

void sheets_retitle(Arena *arena, UserLabels labels, MapSheets sheets)
{
    for (size_t i = 0; i < sheets.count; i++)
        for (size_t k = 0; k < sheets.items[i].grid.layers.count; k++) {
            GridLayer *layer = &sheets.items[i].grid.layers.items[k];
            layer->name = title_of(arena, labels, layer->name);
        }
}

void figure_retitle(Arena *arena, const StageOverview *stage, UserLabels labels, Figure *figure)
{
    if (figure->title)
        figure->title = with_names(arena, labels, figure->title);
    const char **const titles[] = {&figure->x_label, &figure->y_label, &figure->colour_label};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        *titles[i] = title_of(arena, labels, with_role(arena, stage, *titles[i]));
}

Products tables_retitled(Arena *arena, UserLabels labels, const Figure *figure, const Products *tables,
                         size_t axis_count)
{
    const Names naming =
        names_from(WORDS("metric", "column", "predictor", "variable", "layer", "factor", "index", "curve"));
    Products out = {0};
    for (size_t i = 0; i < tables->count; i++) {
        Product product = tables->items[i];
        product.table = table_copy(arena, &product.table);
        for (size_t k = axis_count; k < product.table.columns.count; k++) {
            Column *column = &product.table.columns.items[k];
            const bool heads_panels = !figure->strips && text_equal(column->name, figure->facet);
            if (!column->texts || (!heads_panels && names_find(naming, column->name) == NOT_FOUND))
                continue;
            const char **titles = NEW(arena, const char *, product.table.rows);
            for (size_t row = 0; row < product.table.rows; row++)
                titles[row] = row && text_equal(column->texts[row], column->texts[row - 1])
                                  ? titles[row - 1]
                                  : title_of(arena, labels, column->texts[row]);
            column->texts = titles;
        }
        PUSH(arena, &out, product);
    }
    return out;
}

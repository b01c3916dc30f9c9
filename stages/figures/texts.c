/* Names beside points, which keep clear of each other. */
#include "stages/figures/brush.h"

static bool boxes_meet(Box a, Box b)
{
    return a.left < b.left + b.width && b.left < a.left + a.width && a.top < b.top + b.height &&
           b.top < a.top + a.height;
}

static size_t dots_under(Path dots, Box box)
{
    const double radius = 3;
    size_t count = 0;
    for (const Point *dot = dots.items; dot && dot < dots.items + dots.count; dot++)
        count += boxes_meet(box, (Box){dot->x - radius, dot->y - radius, 2 * radius, 2 * radius});
    return count;
}

/* Of the places beside `at` that are inside the panel and clear of other labels, the one over fewest dots. */
static bool find_room(const Box *panel, const Taken *taken, Point at, Box *best)
{
    const double gap = 5, w = best->width, h = best->height;
    const Point corners[] = {{gap, -h / 2}, {-gap - w, -h / 2}, {-w / 2, -gap - h}, {-w / 2, gap},
                             {gap, -h},     {gap, 0},           {-gap - w, -h},     {-gap - w, 0},
                             {0, -gap - h}, {0, gap},           {-w, -gap - h},     {-w, gap}};
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < COUNT_OF(corners) && fewest > 0; i++) {
        const Box box = {at.x + corners[i].x, at.y + corners[i].y, w, h};
        bool clear = box.left >= panel->left && box.left + w <= panel->left + panel->width &&
                     box.top >= panel->top && box.top + h <= panel->top + panel->height;
        for (size_t k = 0; clear && k < taken->labels.count; k++)
            clear = !boxes_meet(box, taken->labels.items[k]);
        const size_t covered = clear ? dots_under(taken->dots, box) : SIZE_MAX;
        if (covered < fewest) {
            fewest = covered;
            *best = box;
        }
    }
    return fewest < SIZE_MAX;
}

void draw_texts(const Brush *brush, Taken *taken)
{
    for (size_t k = 0; k < brush->rows.count; k++) {
        const size_t row = brush->rows.items[k];
        const Point at = brush_position(brush, row);
        Label style = small_label(brush_label(brush, row), ANCHOR_START);
        if (!style.text || isnan(at.x))
            continue;
        style.colour = shade_pen(brush->plot, brush->trace, shade_of(brush->plot, brush->trace, row)).colour;
        Paragraph text = paragraph_fit(brush->plot->arena, style, 160, 1);
        Box box = {.width = text.width, .height = text.height};
        if (!find_room(&brush->panel->box, taken, at, &box)) {
            brush->plot->unlabelled++;
            continue;
        }
        PUSH(brush->plot->arena, &taken->labels, box);
        /* The room is wider than most fonts need, so the letters keep to the end that is by their point. */
        const bool leftward = box.left + box.width < at.x + 1;
        const double inked = 0.9 * box.width, right = box.left + box.width;
        text.style.anchor = leftward ? ANCHOR_END : ANCHOR_START;
        /* Points beneath fade, so that the letters can be read. */
        canvas_box(brush->canvas,
                   (Box){leftward ? right - inked : box.left, box.top + 2, inked, box.height - 4},
                   (Pen){.colour = COLOUR_PAPER, .transparency = 0.3});
        paragraph_draw(brush->canvas, &text, (Point){leftward ? right : box.left, box.top + box.height / 2});
    }
}

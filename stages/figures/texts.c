/* Names beside points, which keep clear of each other. */
#include "stages/figures/brush.h"

/* From a point to its label. */
enum { BESIDE = 5, STEP = 7, FURTHEST = 40 };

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

/* Inside the panel, and off the other labels. */
static bool is_free(const Box *panel, const Taken *taken, Box box)
{
    bool free = box.left >= panel->left && box.left + box.width <= panel->left + panel->width &&
                box.top >= panel->top && box.top + box.height <= panel->top + panel->height;
    for (size_t k = 0; free && k < taken->labels.count; k++)
        free = !boxes_meet(box, taken->labels.items[k]);
    return free;
}

static Point nearest_point(Box box, Point at)
{
    return (Point){fmin(fmax(at.x, box.left), box.left + box.width),
                   fmin(fmax(at.y, box.top), box.top + box.height)};
}

/* Whether a line from a point would cross no label and no other dot. */
static bool can_join(const Box *panel, const Taken *taken, Point from, Point to)
{
    const double length = hypot(to.x - from.x, to.y - from.y);
    bool clear = is_free(panel, taken, box_between(from, to));
    for (int along = BESIDE; clear && along < length; along += 2)
        clear = !dots_under(taken->dots, (Box){.left = from.x + (to.x - from.x) * along / length,
                                               .top = from.y + (to.y - from.y) * along / length});
    return clear;
}

/* Of the free places that far from `at`, the one over fewest dots. Returns how many; SIZE_MAX if there is no
 * place. One that is not BESIDE must be over none, and able to be joined. `best` comes with its size. */
static size_t best_place(const Box *panel, const Taken *taken, Point at, double gap, Box *best)
{
    const double w = best->width, h = best->height, rise = gap - BESIDE;
    const Point corners[] = {{gap, -h / 2},    {-gap - w, -h / 2}, {-w / 2, -gap - h},    {-w / 2, gap},
                             {gap, -rise - h}, {gap, rise},        {-gap - w, -rise - h}, {-gap - w, rise},
                             {0, -gap - h},    {0, gap},           {-w, -gap - h},        {-w, gap}};
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < COUNT_OF(corners) && fewest > 0; i++) {
        const Box box = {at.x + corners[i].x, at.y + corners[i].y, w, h};
        const size_t covered = is_free(panel, taken, box) ? dots_under(taken->dots, box) : SIZE_MAX;
        if (covered < fewest &&
            (gap == BESIDE || (!covered && can_join(panel, taken, at, nearest_point(box, at))))) {
            fewest = covered;
            *best = box;
        }
    }
    return fewest;
}

/* Beside its point, unless it would hide dots there and a place further off hides none: a line then leads
 * to it. */
static bool find_room(const Brush *brush, Taken *taken, Point at, Box *box)
{
    const size_t covered = best_place(&brush->panel->box, taken, at, BESIDE, box);
    for (int gap = BESIDE + STEP; covered > 0 && gap <= FURTHEST; gap += STEP) {
        Box further = *box;
        if (best_place(&brush->panel->box, taken, at, gap, &further) > 0)
            continue;
        *box = further;
        const Point end = nearest_point(further, at);
        canvas_segment(brush->canvas, at, end, (Pen){.colour = COLOUR_FRAME, .width = 0.7});
        /* Later labels keep off the line as they do off dots. */
        path_add(brush->plot->arena, &taken->dots, (at.x + end.x) / 2, (at.y + end.y) / 2);
        return true;
    }
    return covered < SIZE_MAX;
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
        if (!find_room(brush, taken, at, &box)) {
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

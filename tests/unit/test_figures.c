/* Ticks, text, and figures of awkward or random data. */
#include "stages/figures/render.h"
#include "stages/figures/svg.h"
#include "stages/figures/ticks.h"
#include "stages/figures/typeset.h"
#include "tests/support/drawing.h"

#include <stdlib.h>
#include <string.h>

static const char *tick_labels(Arena *arena, Ticks ticks)
{
    NameVector labels = {0};
    for (size_t i = 0; i < ticks.count; i++)
        PUSH(arena, &labels, ticks.items[i].label);
    return names_join(arena, NAMES_OF(labels), labels.count);
}

TEST(ticks_are_round)
{
    assert_string_equal(tick_labels(arena, ticks_linear(arena, -0.1, 0.3, 5)), "−0.1, 0, 0.1, 0.2, 0.3");
    assert_string_equal(tick_labels(arena, ticks_linear(arena, 130, 45000, 5)), "10000, 20000, 30000, 40000");
    assert_string_equal(tick_labels(arena, ticks_logarithmic(arena, 0, 2, 7)), "1, 2, 5, 10, 20, 50, 100");
    assert_string_equal(tick_labels(arena, ticks_logarithmic(arena, -1, 3, 5)), "0.1, 1, 10, 100, 1000");
}

TEST(ticks_lie_in_range_and_read_as_their_values)
{
    Rng rng = rng_seeded(1);
    for (int turn = 0; turn < 3000; turn++) {
        const double span = pow(10, 24 * rng_uniform(&rng) - 12),
                     low = span * rng_normal(&rng) * (turn % 3 ? 1 : 1e4);
        const size_t most = 5 + rng_below(&rng, 5);
        const Ticks ticks = ticks_linear(arena, low, low + span, most);
        assert_in_range(ticks.count, 2, most);
        for (const Tick *tick = ticks.items; tick < ticks.items + ticks.count; tick++) {
            assert_true(tick->value >= low - 1e-6 * span && tick->value <= low + 1.000001 * span);
            const double read =
                tick->value < 0 ? -strtod(tick->label + strlen("−"), NULL) : strtod(tick->label, NULL);
            assert_true(fabs(read - tick->value) < 1e-6 * span);
        }
    }
}

TEST(text_wraps_at_spaces_and_is_shortened_last)
{
    const Label label = {.text = "Tropical and Subtropical Moist Broadleaf Forests", .size = 10};
    const Paragraph wrapped = paragraph_fit(arena, label, 150, 2);
    assert_string_equal(names_join(arena, NAMES_OF(wrapped.lines), 9),
                        "Tropical and Subtropical, Moist Broadleaf Forests");
    const Paragraph cut = paragraph_fit(arena, label, 150, 1);
    assert_true(cut.shortened && cut.width <= 150);
    assert_contains(cut.lines.items[0], "…");
}

TEST(a_hyphenated_name_stays_whole_if_it_can)
{
    const Label label = {.text = "Climate model: ipsl-cm6a-lr", .size = 10};
    const Paragraph text = paragraph_fit(arena, label, text_width("Climate model: ipsl-cm", 10), 2);
    assert_string_equal(text.lines.items[1], "ipsl-cm6a-lr");
}

TEST(markup_keeps_text_as_text)
{
    Buffer out = {0};
    markup_text(&out, "<b a=\"1\">&amp; é\001\xff\xe2\x82");
    assert_string_equal(buffer_finish(&out, arena),
                        "&lt;b a=&quot;1&quot;&gt;&amp;amp; é\uFFFD\uFFFD\uFFFD\uFFFD");
}

static bool render(Arena *arena, const Figure *figure, Table table, Names axes, Canvas *out)
{
    Products tables = {0};
    PUSH(arena, &tables, (Product){PRODUCT_TABLE, "t", .table = table});
    const bool drawn = figure_render(arena, figure, &tables, axes, out);
    if (drawn)
        assert_tidy_canvas(arena, out, figure->name);
    return drawn;
}

static Canvas render_csv(Arena *arena, const Figure *figure, const char *csv, Names axes)
{
    Canvas canvas;
    assert_true(render(arena, figure, parse_csv(arena, csv), axes, &canvas));
    return canvas;
}

static Path first_dots(const Canvas *canvas)
{
    for (size_t i = 0; i < canvas->shapes.count; i++)
        if (canvas->shapes.items[i].type == SHAPE_DOTS)
            return canvas->shapes.items[i].path;
    fail_msg("no dots were drawn");
    abort();
}

static const Figure scatter = {"scatter", LAYERS({MARK_POINTS, "t", .x = "x", .y = "y"})};

TEST(points_lie_at_their_ticks)
{
    for (int reversed = 0; reversed < 2; reversed++) {
        Figure figure = scatter;
        figure.reverse_y = reversed;
        const Canvas canvas = render_csv(arena, &figure, "x,y\n100,2\n300,8\n", (Names){0});
        const Path dots = first_dots(&canvas);
        const Label *right = find_label(&canvas, "300"), *two = find_label(&canvas, "2");
        assert_true(right && two);
        assert_near(dots.items[1].x, right->at.x, 1e-9);
        assert_near(dots.items[0].y, two->at.y, 1e-9);
        assert_int_equal(dots.items[0].y < dots.items[1].y, reversed);
    }
}

TEST(places_across_180_degrees_are_drawn_together)
{
    Figure figure = scatter;
    figure.geographic = true;
    const Canvas canvas = render_csv(arena, &figure, "x,y\n176,-16\n-176,-20\n", (Names){0});
    const Path dots = first_dots(&canvas);
    const Label *line = find_label(&canvas, "180°");
    assert_true(line && dots.items[0].x < dots.items[1].x);
    assert_near(line->at.x, (dots.items[0].x + dots.items[1].x) / 2, 1e-9);
}

TEST(a_degree_of_longitude_is_half_as_long_at_sixty_north)
{
    Figure figure = scatter;
    figure.geographic = true;
    const Canvas canvas = render_csv(arena, &figure, "x,y\n-5,55\n5,65\n", (Names){0});
    const Path dots = first_dots(&canvas);
    assert_near((dots.items[1].x - dots.items[0].x) / (dots.items[0].y - dots.items[1].y), 0.5, 1e-9);
    assert_non_null(find_label(&canvas, "60°N"));
}

TEST(each_panel_has_bars_as_wide_as_its_own_bins)
{
    const Figure figure = {"bins", .facet = "f", LAYERS({MARK_BARS, "t", .x = "x", .y = "y"})};
    const Canvas canvas =
        render_csv(arena, &figure, "f,x,y\na,1,1\na,2,1\nb,4,1\nb,9,1\nc,3,1\n", (Names){0});
    double widths[3] = {0};
    size_t count = 0;
    for (size_t i = 0; i < canvas.shapes.count && count < COUNT_OF(widths); i++) {
        const Shape *shape = &canvas.shapes.items[i];
        if (shape->type == SHAPE_AREAS)
            widths[count++] = fabs(shape->path.items[2].x - shape->path.items[0].x);
    }
    assert_near(widths[1] / widths[0], 5, 1e-9);
    assert_near(widths[2] / widths[0], 1, 1e-9);
}

TEST(a_row_does_not_break_a_run_of_panels)
{
    Buffer csv = {0};
    buffer_text(&csv, "f,x,y\n");
    for (int panel = 0; panel < 12; panel++)
        buffer_format(&csv, "P%d,1,1\n", panel);
    Figure figure = scatter;
    figure.facet = "f";
    figure.facet_run = 3;
    figure.heading = "Record: one";
    const Canvas canvas = render_csv(arena, &figure, buffer_finish(&csv, arena), (Names){0});
    const Label *heading = find_label(&canvas, "Record: one"), *first = find_label(&canvas, "P0"),
                *fourth = find_label(&canvas, "P3");
    assert_true(heading && first && fourth && heading->at.y < first->at.y);
    assert_near(fourth->at.x, first->at.x, 0);
}

TEST(a_label_keeps_off_a_neighbouring_point)
{
    const Figure figure = {"named", LAYERS({MARK_POINTS, "t", .x = "x", .y = "y"},
                                           {MARK_TEXT, "t", .x = "x", .y = "y", .label = "name"})};
    const Canvas canvas =
        render_csv(arena, &figure, "x,y,name\n50,50,Quercus\n53,50,\n0,0,\n100,100,\n", (Names){0});
    const Label *name = find_label(&canvas, "Quercus");
    assert_true(name && name->at.x < first_dots(&canvas).items[0].x);
}

TEST(a_label_that_is_hemmed_in_stands_off_on_a_line)
{
    const Figure figure = {"named", LAYERS({MARK_POINTS, "t", .x = "x", .y = "y"},
                                           {MARK_TEXT, "t", .x = "x", .y = "y", .label = "name"})};
    Buffer csv = {0};
    buffer_text(&csv, "x,y,name\n50,50,Quercus\n0,0,\n100,100,\n");
    for (int i = 0; i < 4; i++)
        buffer_format(&csv, "%g,%g,\n", i % 2 ? 48.9 : 51.1, i / 2 ? 47.8 : 52.2);
    const Canvas canvas = render_csv(arena, &figure, buffer_finish(&csv, arena), (Names){0});
    const Label *name = find_label(&canvas, "Quercus");
    const Path dots = first_dots(&canvas);
    assert_non_null(name);
    const double half = label_width(name) / 2,
                 middle = name->at.x + (name->anchor == ANCHOR_START ? half : -half);
    for (size_t i = 0; i < dots.count; i++)
        assert_true(fabs(dots.items[i].x - middle) > half || fabs(dots.items[i].y - name->at.y) > 7);
    bool joined = false;
    for (size_t i = 0; i < canvas.shapes.count; i++) {
        const Shape *shape = &canvas.shapes.items[i];
        joined |= shape->type == SHAPE_LINES && shape->path.count == 2 &&
                  shape->path.items[0].x == dots.items[0].x && shape->path.items[0].y == dots.items[0].y;
    }
    assert_true(joined);
}

TEST(a_confusion_matrix_has_its_classes_in_one_order)
{
    const Figure figure = {"tiles",
                           LAYERS({MARK_TILES, "t", .x = "said", .y = "is", .colour = "n", .label = "n"})};
    const Canvas canvas = render_csv(arena, &figure, "is,said,n\na,b,31\na,a,32\nb,b,33\n", (Names){0});
    const Label *first = find_label(&canvas, "32"), *second = find_label(&canvas, "33");
    assert_true(first && second && first->at.x < second->at.x && first->at.y < second->at.y);
}

TEST(degenerate_data_is_drawn_or_declined)
{
    Canvas canvas;
    assert_false(render(arena, &scatter, parse_csv(arena, "x,y\n"), (Names){0}, &canvas));
    assert_false(render(arena, &scatter, parse_csv(arena, "x,y\n1,\n,2\n"), (Names){0}, &canvas));
    assert_false(render(arena, &scatter, parse_csv(arena, "a,b\n1,2\n"), (Names){0}, &canvas));
    canvas = render_csv(arena, &scatter, "x,y\n0,0\n", (Names){0});
    assert_int_equal(first_dots(&canvas).count, 1);
    canvas = render_csv(arena, &scatter, "x,y\n1,7\n2,7\n3,\n", (Names){0});
    assert_int_equal(first_dots(&canvas).count, 2);
    assert_contains(svg_of(arena, &canvas), "1 point.");
}

static const char *sweep_csv(Arena *arena, size_t firsts, size_t seconds)
{
    Buffer csv = {0};
    buffer_text(&csv, "p,q,x,y\n");
    for (size_t i = 0; i < firsts * seconds; i++)
        buffer_format(&csv, "p%zu,q%zu,%zu,1\n", i / seconds, i % seconds, i);
    return buffer_finish(&csv, arena);
}

TEST(a_sweep_is_overlaid_while_it_can_be_and_says_when_it_is_cut)
{
    const Names axes = {WORDS("p", "q"), 2};
    Figure figure = scatter;
    figure.sweep = SWEEP_OVERLAY;
    Canvas canvas = render_csv(arena, &figure, sweep_csv(arena, 2, 3), axes);
    assert_non_null(find_label(&canvas, "p1, q2"));
    canvas = render_csv(arena, &figure, sweep_csv(arena, 5, 3), axes);
    assert_true(find_label(&canvas, "p: p4") && find_label(&canvas, "q2"));
    canvas = render_csv(arena, &figure, sweep_csv(arena, 10, 100), axes);
    assert_contains(svg_of(arena, &canvas), "first 24 of the sweep's 1000 combinations");
    const Figure rows = {"rows", LAYERS({MARK_POINTS, "t", .x = "x"}), .sweep = SWEEP_AS_ROWS};
    canvas = render_csv(arena, &rows, sweep_csv(arena, 10, 100), axes);
    assert_int_equal(first_dots(&canvas).count, 60);
    assert_contains(svg_of(arena, &canvas), "first 60 of 1000 rows");
}

TEST(only_panels_with_something_in_them_count_towards_the_limit)
{
    Figure figure = scatter;
    figure.facet = "q";
    const Names axis = {WORDS("p"), 1};
    Canvas canvas = render_csv(arena, &figure, sweep_csv(arena, 5, 7), axis);
    assert_contains(svg_of(arena, &canvas), "first 3 of the sweep's 5 combinations");
    canvas = render_csv(arena, &figure, sweep_csv(arena, 1, 30), axis);
    assert_contains(svg_of(arena, &canvas), "first 24 of 30 panels");
    figure.facet = "x"; /* each task has its own */
    canvas = render_csv(arena, &figure, sweep_csv(arena, 6, 3), axis);
    assert_non_null(find_label(&canvas, "17 · p: p5"));
    assert_lacks(svg_of(arena, &canvas), "Only");
}

TEST(a_crowd_stays_light_and_keeps_its_outlier)
{
    Rng rng = rng_seeded(2);
    Table table = {.rows = 100000};
    double *x = table_add_numbers(arena, &table, "x"), *y = table_add_numbers(arena, &table, "y");
    for (size_t i = 0; i < table.rows; i++) {
        x[i] = (double)i;
        y[i] = i == 70001 ? 8 : rng_normal(&rng);
    }
    const Figure line = {"line", LAYERS({MARK_LINE, "t", .x = "x", .y = "y"})};
    const Figure *const figures[] = {&scatter, &line};
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        Canvas canvas = {0};
        assert_true(render(arena, figures[i], table, (Names){0}, &canvas));
        assert_in_range(strlen(svg_of(arena, &canvas)), 10000, 400000);
        const Label *eight = find_label(&canvas, "8");
        assert_non_null(eight);
        size_t outliers = 0;
        for (size_t s = 0; s < canvas.shapes.count; s++)
            for (size_t k = 0; !canvas.shapes.items[s].pen.crisp && k < canvas.shapes.items[s].path.count;
                 k++)
                outliers += fabs(canvas.shapes.items[s].path.items[k].y - eight->at.y) < 1e-6;
        assert_int_equal(outliers, 1);
    }
}

static const char *random_text(Arena *arena, Rng *rng, size_t most_words)
{
    static const char *const words[] = {
        "Quercus", "WWWWWWWWWWWWWWWWWWWWWWWW", "il", "<&\">", "花粉", "é", "\xff", "7", "and"};
    Buffer text = {0};
    for (size_t left = 1 + rng_below(rng, most_words); left > 0; left--)
        buffer_format(&text, "%s%s", words[rng_below(rng, COUNT_OF(words))], left > 1 ? " " : "");
    return buffer_finish(&text, arena);
}

static void add_random_texts(Arena *arena, Rng *rng, Table *table, const char *name, size_t most_levels,
                             bool is_axis)
{
    const size_t count = 1 + rng_below(rng, most_levels), words = rng_below(rng, 2) ? 1 : 12;
    const Rng names = rng_derive_named(*rng, name);
    const char **texts = table_add_texts(arena, table, name);
    for (size_t row = 0; row < table->rows; row++) {
        Rng level = rng_derive(names, is_axis ? row * count / table->rows : rng_below(rng, count));
        texts[row] = is_axis || rng_below(rng, 30) ? random_text(arena, &level, words) : NULL;
    }
}

static void add_random_numbers(Arena *arena, Rng *rng, Table *table, const char *name)
{
    static const double sizes[] = {0, 1e-200, 1e-7, 0.01, 1, 1, 1, 50, 1e5, 1e12, 1e307};
    const double middle = sizes[rng_below(rng, 9)] * rng_normal(rng),
                 spread = sizes[rng_below(rng, COUNT_OF(sizes))];
    double *numbers = table_add_numbers(arena, table, name);
    for (size_t row = 0; row < table->rows; row++)
        numbers[row] = rng_below(rng, 20) ? middle + spread * rng_normal(rng) : row % 2 ? NAN : INFINITY;
}

static bool one_in(Rng *rng, size_t count)
{
    return rng_below(rng, count) == 0;
}

static Figure random_figure(Arena *arena, Rng *rng)
{
    Figure figure = {.layer_count = 1 + rng_below(rng, 2), .sweep = (SweepDisplay)rng_below(rng, 3)};
    Layer *layers = NEW(arena, Layer, figure.layer_count);
    const char *x = one_in(rng, 4) ? "text_x" : "x", *y = one_in(rng, 4) ? "text_y" : "y";
    for (Layer *layer = layers; layer < layers + figure.layer_count; layer++) {
        *layer = (Layer){(Mark)rng_below(rng, MARK_SILHOUETTE + 1), "t", .low = "low", .high = "high"};
        layer->x = one_in(rng, 8) ? NULL : x;
        layer->y = one_in(rng, 8) ? NULL : y;
        layer->colour = WORDS("class", "low", "none")[rng_below(rng, 3)];
        layer->label = layer->mark == MARK_TEXT && layer == layers ? "class" : NULL;
        layer->key = one_in(rng, 5) ? random_text(arena, rng, 9) : NULL;
    }
    figure.layers = layers;
    const char **const texts[] = {&figure.x_label, &figure.y_label, &figure.colour_label, &figure.heading};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = one_in(rng, 4) ? NULL : random_text(arena, rng, 9);
    figure.facet = one_in(rng, 2) ? "facet" : NULL;
    bool *const flags[] = {&figure.free_x,       &figure.free_y,     &figure.reverse_x, &figure.reverse_y,
                           &figure.equal_scales, &figure.geographic, &figure.log_x,     &figure.log_y,
                           &figure.diverging,    &figure.strips,     &figure.diagonal};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        *flags[i] = one_in(rng, 8);
    return figure;
}

TEST(random_figures_have_no_overlapping_or_clipped_labels)
{
    const uint64_t turns = 600;
    size_t drawn = 0;
    for (uint64_t seed = 0; seed < turns; seed++) {
        arena_clear(arena);
        Rng rng = rng_seeded(seed);
        const Names axes = {WORDS("axis"), one_in(&rng, 2)};
        Table table = {.rows = rng_below(&rng, one_in(&rng, 3) ? 4 : 200)};
        if (axes.count)
            add_random_texts(arena, &rng, &table, "axis", 12, true);
        add_random_texts(arena, &rng, &table, "facet", 7, false);
        for (const char *const *name = WORDS("text_x", "text_y", "class"); *name; name++)
            add_random_texts(arena, &rng, &table, *name, one_in(&rng, 4) ? 90 : 8, false);
        for (const char *const *name = WORDS("x", "y", "low", "high"); *name; name++)
            add_random_numbers(arena, &rng, &table, *name);
        Figure figure = random_figure(arena, &rng);
        figure.name = text_format(arena, "seed %zu", (size_t)seed);
        Canvas canvas;
        drawn += render(arena, &figure, table, axes, &canvas);
    }
    assert_true(drawn > turns / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(ticks_are_round),
        CASE(ticks_lie_in_range_and_read_as_their_values),
        CASE(text_wraps_at_spaces_and_is_shortened_last),
        CASE(a_hyphenated_name_stays_whole_if_it_can),
        CASE(markup_keeps_text_as_text),
        CASE(points_lie_at_their_ticks),
        CASE(places_across_180_degrees_are_drawn_together),
        CASE(a_degree_of_longitude_is_half_as_long_at_sixty_north),
        CASE(each_panel_has_bars_as_wide_as_its_own_bins),
        CASE(a_row_does_not_break_a_run_of_panels),
        CASE(a_label_keeps_off_a_neighbouring_point),
        CASE(a_label_that_is_hemmed_in_stands_off_on_a_line),
        CASE(a_confusion_matrix_has_its_classes_in_one_order),
        CASE(degenerate_data_is_drawn_or_declined),
        CASE(a_sweep_is_overlaid_while_it_can_be_and_says_when_it_is_cut),
        CASE(only_panels_with_something_in_them_count_towards_the_limit),
        CASE(a_crowd_stays_light_and_keeps_its_outlier),
        CASE(random_figures_have_no_overlapping_or_clipped_labels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Each kind of figure that the studies need, on invented data, alone and across sweeps. To look at them, name
 * a folder in VARVE_GALLERY. */
#include "stages/figures/render.h"
#include "tests/support/drawing.h"

#include <stdlib.h>

static const char *const biomes[] = {
    "Tropical and Subtropical Grasslands, Savannas, and Shrublands",
    "Tropical and Subtropical Moist Broadleaf Forests",
    "Tropical and Subtropical Dry Broadleaf Forests",
    "Deserts and Xeric Shrublands",
    "Mediterranean Forests, Woodlands, and Scrub",
    "Montane Grasslands and Shrublands",
    "Flooded Grasslands and Savannas",
    "Mangroves",
    "Temperate Grasslands, Savannas, and Shrublands",
};
static const char *const taxa[] = {
    "Poaceae", "Quercus deciduous", "Artemisia", "Pinus (diploxylon)", "Amaranthaceae", "Olea"};
static const char *const learners[] = {"lda", "bayes", "knn", "forest", "svm", "mlp", "logistic", "tree"};

typedef void (*RowMaker)(Buffer *csv, size_t row, size_t task, Rng *rng);

static Product make_table(Arena *arena, const char *name, const char *header, RowMaker make, size_t rows,
                          size_t tasks)
{
    Buffer csv = {0};
    Rng rng = rng_derive_named(rng_seeded(1), name);
    buffer_format(&csv, "%s%s\n", tasks > 1 ? "learner," : "", header);
    for (size_t task = 0; task < tasks; task++)
        for (size_t row = 0; row < rows; row++) {
            if (tasks > 1)
                buffer_format(&csv, "%s%.0zu,", learners[task % COUNT_OF(learners)],
                              task / COUNT_OF(learners));
            make(&csv, row, task, &rng);
            buffer_char(&csv, '\n');
        }
    return (Product){PRODUCT_TABLE, name, .table = parse_csv(arena, buffer_finish(&csv, arena))};
}

/* Every layer but those on "extra" draws on the table "main"; "extra" is a few rows of the same kind. */
static void draw(Arena *arena, const Figure *figure, const char *header, RowMaker make, size_t rows)
{
    static const size_t sweeps[] = {1, 4, 30};
    for (size_t i = 0; i < COUNT_OF(sweeps); i++) {
        Products tables = {0};
        PUSH(arena, &tables, make_table(arena, "main", header, make, rows, sweeps[i]));
        PUSH(arena, &tables, make_table(arena, "extra", header, make, 12, sweeps[i]));
        Canvas canvas;
        assert_true(figure_render(arena, figure, &tables, (Names){WORDS("learner"), sweeps[i] > 1}, &canvas));
        const char *name = text_format(arena, "%s-%zu", figure->name, sweeps[i]),
                   *folder = getenv("VARVE_GALLERY");
        if (folder)
            write_text_file(text_format(arena, "%s/%s.svg", folder, name), svg_of(arena, &canvas));
        assert_tidy_canvas(arena, &canvas, name);
        assert_true(canvas.width <= 860);
        assert_lacks(svg_of(arena, &canvas), "…");
    }
}

static void confusion_row(Buffer *csv, size_t row, size_t task, Rng *rng)
{
    (void)task;
    const size_t count =
        row / 9 == row % 9 ? 20 + rng_below(rng, 200) : rng_below(rng, 3) * rng_below(rng, 9);
    buffer_format(csv, "\"%s\",\"%s\",%zu", biomes[row / 9], biomes[row % 9], count);
}

TEST(confusion_matrix)
{
    const Figure figure = {
        "confusion", .x_label = "Predicted", .y_label = "Observed", .colour_label = "Samples",
        LAYERS({MARK_TILES, "main", .x = "predicted", .y = "observed", .colour = "count", .label = "count"})};
    draw(arena, &figure, "observed,predicted,count", confusion_row, 81);
}

static void bar_row(Buffer *csv, size_t row, size_t task, Rng *rng)
{
    const double mean = 0.08 / (double)(row + 1), se = 0.005 * rng_uniform(rng);
    buffer_format(csv, "%s %zu,\"%s\",%g,%g,%g", taxa[row % 6], row + 10 * task, biomes[row % 9], mean,
                  mean - se, mean + se);
}

TEST(bars_and_scores)
{
    const char *header = "taxon,biome,mean,low,high";
    const Figure importance = {"importance", .x_label = "Loss of accuracy when shuffled",
                               LAYERS({MARK_BARS, "main", .x = "mean", .y = "taxon"},
                                      {MARK_INTERVAL, "main", .y = "taxon", .low = "low", .high = "high"})};
    draw(arena, &importance, header, bar_row, 30);
    const Figure dodged = {"dodged", .x_label = "Recall", .sweep = SWEEP_OVERLAY,
                           LAYERS({MARK_BARS, "main", .x = "mean", .y = "biome"},
                                  {MARK_INTERVAL, "main", .y = "biome", .low = "low", .high = "high"})};
    draw(arena, &dodged, header, bar_row, 9);
    const Figure upright = {"upright", .y_label = "Share",
                            LAYERS({MARK_BARS, "main", .x = "taxon", .y = "mean"})};
    draw(arena, &upright, header, bar_row, 6);
}

static void score_row(Buffer *csv, size_t row, size_t task, Rng *rng)
{
    (void)task;
    const double score = 0.65 + 0.2 * rng_uniform(rng);
    buffer_format(csv, "%s,%g,%g,%g", WORDS("accuracy", "kappa", "balanced accuracy")[row % 3], score,
                  score - 0.07, score + 0.06);
}

TEST(scores_by_learner)
{
    const Figure figure = {
        "scores", .x_label = "Score", .facet = "metric", .sweep = SWEEP_AS_ROWS,
        LAYERS({MARK_INTERVAL, "main", .low = "low", .high = "high"}, {MARK_POINTS, "main", .x = "score"})};
    draw(arena, &figure, "metric,score,low,high", score_row, 3);
}

static void site_row(Buffer *csv, size_t row, size_t task, Rng *rng)
{
    (void)task;
    const double y = 7.0 * (double)(row % 9) - 25 + 3 * rng_normal(rng),
                 x = 15 - y / 3 + 10 * rng_normal(rng);
    buffer_format(csv, "%g,%g,\"%s\",%g,%s", x, y, biomes[row % 9], 0.8 * y + 4 * rng_normal(rng),
                  taxa[row % 6]);
}

TEST(scatters)
{
    const char *header = "x,y,biome,estimate,taxon";
    const Figure map = {"map",
                        .x_label = "Longitude",
                        .y_label = "Latitude",
                        .colour_label = "Biome",
                        .geographic = true,
                        LAYERS({MARK_POINTS, "main", .x = "x", .y = "y", .colour = "biome"})};
    draw(arena, &map, header, site_row, 600);
    const Figure ordination = {"ordination", .x_label = "DCA 1", .y_label = "DCA 2", .equal_scales = true,
                               LAYERS({MARK_POINTS, "main", .x = "y", .y = "x", .colour = "biome"},
                                      {MARK_POINTS, "extra", .x = "y", .y = "x", .key = "Fossil samples"},
                                      {MARK_TEXT, "extra", .x = "y", .y = "x", .label = "taxon"})};
    draw(arena, &ordination, header, site_row, 300);
    const Figure fit = {"fit",
                        .x_label = "Observed MTCO (°C)",
                        .y_label = "Predicted MTCO (°C)",
                        .diagonal = true,
                        .colour_label = "Longitude",
                        LAYERS({MARK_POINTS, "main", .x = "y", .y = "estimate", .colour = "x"})};
    draw(arena, &fit, header, site_row, 1500);
}

static void series_row(Buffer *csv, size_t row, size_t task, Rng *rng)
{
    const double value = 4 * sin((double)row / 15) + 2 * (double)(task % 4) + rng_normal(rng) / 2;
    buffer_format(csv, "%zu,%g,%g,%g,%s", 300 * (row % 150), value, value - 1.5, value + 1.5,
                  taxa[row / 150 % 6]);
}

TEST(curves)
{
    Figure figure = {"reconstruction",
                     .x_label = "Age (years BP)",
                     .y_label = "MTCO (°C)",
                     .sweep = SWEEP_OVERLAY,
                     .reverse_x = true,
                     LAYERS({MARK_BAND, "main", .x = "age", .low = "low", .high = "high"},
                            {MARK_LINE, "main", .x = "age", .y = "value"})};
    draw(arena, &figure, "age,value,low,high,taxon", series_row, 150);
    figure.name = "multiples";
    figure.facet = "taxon";
    figure.free_y = true;
    draw(arena, &figure, "age,value,low,high,taxon", series_row, 900);
}

static void share_row(Buffer *csv, size_t row, size_t task, Rng *rng)
{
    (void)task, (void)rng;
    const size_t level = row / 5, class = row % 5;
    const double power = 1.3 + sin((double)level / 9);
    const double low = pow((double)class / 5, power), high = pow((double)(class + 1) / 5, power);
    buffer_format(csv, "%zu,\"%s\",%g,%g,%g", 200 * level, biomes[class], low, high, high - low);
}

TEST(probabilities)
{
    const Figure stacked = {
        "stacked", .x_label = "Age", .y_label = "Probability",
        LAYERS({MARK_BAND, "main", .x = "age", .low = "low", .high = "high", .colour = "biome"})};
    draw(arena, &stacked, "age,biome,low,high,share", share_row, 500);
    const Figure lines = {"probabilities", .x_label = "Age", .y_label = "Probability",
                          LAYERS({MARK_LINE, "main", .x = "age", .y = "share", .colour = "biome"})};
    draw(arena, &lines, "age,biome,low,high,share", share_row, 500);
}

static void pollen_row(Buffer *csv, size_t row, size_t task, Rng *rng)
{
    (void)task;
    const size_t taxon = row / 80, level = row % 80;
    const double percent =
        (1 + sin((double)level / 8 + (double)taxon)) * (25 + 9 * rng_uniform(rng)) / (double)(1 + taxon);
    buffer_format(csv, "%s %zu,%zu,%g,%g", taxa[taxon % 6], taxon, 250 * level, percent, 5 * percent);
}

TEST(pollen_diagram)
{
    const Figure figure = {"pollen",
                           .x_label = "Percent",
                           .y_label = "Age",
                           .facet = "taxon",
                           .strips = true,
                           .reverse_y = true,
                           LAYERS({MARK_SILHOUETTE, "main", .x = "percent", .y = "age", .high = "more"})};
    draw(arena, &figure, "taxon,age,percent,more", pollen_row, 1440);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(confusion_matrix), CASE(bars_and_scores), CASE(scores_by_learner),
                                       CASE(scatters),         CASE(curves),          CASE(probabilities),
                                       CASE(pollen_diagram)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

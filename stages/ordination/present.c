/* The tables and figures of an ordination. */
#include "stages/data/core_axis.h"
#include "stages/figures/figure.h"
#include "stages/numerics/sort.h"
#include "stages/ordination/ordination.h"

enum { LABELLED_TAXA = 25 };

void table_add_rows(Arena *arena, Table *table, const char *prefix, const Matrix *rows)
{
    for (size_t i = 0; i < rows->rows; i++)
        table_add(
            arena, table,
            (Column){.name = text_format(arena, "%s%zu", prefix, i + 1), .numbers = matrix_row(rows, i)});
}

static void tabulate_axes(const StageCall *call, const Ordination *ordination)
{
    Arena *arena = call->arena;
    Table table = {.rows = ordination->names.count};
    table_add(arena, &table, (Column){.name = "axis", .texts = ordination->names.items});
    table_add(arena, &table, (Column){.name = "eigenvalue", .numbers = ordination->axes.eigenvalues});
    if (ordination->dca) {
        table_add(arena, &table,
                  (Column){.name = "decorana_value", .numbers = ordination->dca->decorana_values});
        table_add(arena, &table, (Column){.name = "length", .numbers = ordination->dca->lengths});
    } else {
        double *percent = table_add_numbers(arena, &table, "percent");
        for (size_t i = 0; i < table.rows; i++)
            percent[i] = 100 * ordination->axes.eigenvalues[i] / ordination->total;
    }
    stage_table(call, "axes", &table);
}

/* The samples' own columns and then the scores, whose names they give way to. */
static void tabulate_samples(const StageCall *call, const char *name, const Dataset *data,
                             const Table *scores)
{
    Table table = dataset_sample_table(call->arena, data);
    for (size_t i = 0; i < table.columns.count; i++) {
        Column *column = &table.columns.items[i];
        if (table_find(scores, column->name))
            column->name = text_format(call->arena, "%s_data", column->name);
    }
    table_add_all(call->arena, &table, scores);
    stage_table(call, name, &table);
}

/* The taxa most worth a label: for PCA those furthest out, and otherwise the most abundant. */
static void tabulate_taxa(const StageCall *call, const Active *active, const Ordination *ordination)
{
    Arena *arena = call->arena;
    const Matrix *scores = &ordination->axes.taxa;
    Table table = {.rows = scores->columns};
    table_add(arena, &table, (Column){.name = "taxon", .texts = active->data.taxa.items});
    table_add_rows(arena, &table, "axis", scores);
    stage_table(call, "taxa", &table);
    double *obscurity = NEW(arena, double, table.rows);
    for (size_t row = 0; !ordination->pca && row < active->values.rows; row++)
        vector_add(obscurity, -1, matrix_row(&active->values, row), table.rows);
    for (size_t axis = 0; ordination->pca && axis < 2 && axis < scores->rows; axis++)
        for (size_t i = 0; i < table.rows; i++)
            obscurity[i] -= matrix_row(scores, axis)[i] * matrix_row(scores, axis)[i];
    const Rows leading = {sort_order(arena, obscurity, table.rows),
                          table.rows < LABELLED_TAXA ? table.rows : LABELLED_TAXA};
    const Table labelled = table_take(arena, &table, leading);
    stage_table(call, "leading_taxa", &labelled);
}

static Matrix passive_scores(Arena *arena, const Ordination *ordination, const Passive *passive)
{
    const Matrix *values = &passive->values, *taxa = &ordination->axes.taxa;
    const Matrix scores = ordination->pca ? pca_project(arena, ordination->pca, values)
                                          : matrix_unset(arena, values->rows, taxa->rows);
    for (size_t row = 0; row < values->rows; row++) {
        const double sum = matrix_row_sum(values, row);
        for (size_t axis = 0; axis < taxa->rows; axis++)
            if (passive->matched && sum == 0)
                matrix_row(&scores, row)[axis] = NAN;
            else if (!ordination->pca)
                matrix_row(&scores, row)[axis] =
                    vector_dot(matrix_row(values, row), matrix_row(taxa, axis), values->columns) / sum;
    }
    return matrix_transposed(arena, &scores);
}

static void tabulate_passive(const StageCall *call, const Ordination *ordination, const Dataset *fossil,
                             const Passive *passive, const CoreAxis *core)
{
    const Options *opt = call->options;
    const Matrix scores = passive_scores(call->arena, ordination, passive);
    Table table = {.rows = scores.columns};
    table_add_rows(call->arena, &table, "axis", &scores);
    if (passive->matched)
        table_add(call->arena, &table, (Column){.name = "matched", .numbers = passive->matched});
    tabulate_samples(call, "passive", fossil, &table);
    if (core) {
        table_add(call->arena, &table, (Column){.name = "time", .numbers = core->values});
        const Table track = table_take(call->arena, &table, core->order);
        stage_table(call, "track", &track);
    }
    if (opt->conditions.count > 0)
        note(call->notes, "Passive samples are placed as if their conditions were average.");
    if (opt->method == METHOD_CCA && ordination->fitted.rows < scores.rows)
        note(call->notes,
             "On the residual axes, passive samples are placed as if their constraints were average.");
}

static const char *axis_label(Arena *arena, const Ordination *ordination, size_t axis)
{
    return text_format(arena, "%s%s", ordination->names.items[axis],
                       ordination->dca ? " (SD of turnover)" : "");
}

static void draw_plane(const StageCall *call, const Ordination *ordination, const char *colour,
                       const CoreAxis *core)
{
    const Layer layers[] = {
        {MARK_POINTS, "samples", "axis1", "axis2", .colour = colour, .key = colour ? NULL : "samples"},
        {core ? MARK_LINE : MARK_POINTS, core ? "track" : "passive", "axis1", "axis2",
         .key = "passive samples"},
    };
    Figure figure = {
        .name = "samples",
        .title = "Samples on the first two axes",
        .caption = "Samples that lie close together are alike.",
        .x_label = axis_label(call->arena, ordination, 0),
        .y_label = axis_label(call->arena, ordination, 1),
        .colour_label = colour,
        .layers = layers,
        .layer_count = ((const Options *)call->options)->passive.given ? 2 : 1,
        .equal_scales = true,
    };
    figure_add(call, &figure);
    figure_add(call, &(Figure){
                         .name = "taxa",
                         .title = "Taxa on the first two axes",
                         .caption = ordination->pca ? "Loadings. The largest are named."
                                                    : "The most abundant are named.",
                         .x_label = figure.x_label,
                         .y_label = figure.y_label,
                         LAYERS({MARK_POINTS, "taxa", .x = "axis1", .y = "axis2"},
                                {MARK_TEXT, "leading_taxa", "axis1", "axis2", .label = "taxon"}),
                         .equal_scales = true,
                     });
}

static void draw(const StageCall *call, const Ordination *ordination, const char *colour,
                 const CoreAxis *core)
{
    if (ordination->names.count > 1)
        draw_plane(call, ordination, colour, core);
    if (ordination->fitted.rows > 1)
        figure_add(call, &(Figure){
                             .name = "constraints",
                             .title = "Constraints on the first two axes",
                             .x_label = "Correlation with CCA1",
                             .y_label = "Correlation with CCA2",
                             LAYERS({MARK_LINE, "spokes", "axis1", "axis2", .group = "constraint"},
                                    {MARK_TEXT, "constraints", "axis1", "axis2", .label = "constraint"}),
                             .equal_scales = true,
                         });
    if (core)
        figure_add(call, &(Figure){
                             .name = "passive",
                             .title = "Passive samples on the first axis",
                             .x_label = core->label,
                             .y_label = axis_label(call->arena, ordination, 0),
                             LAYERS({MARK_LINE, "track", .x = "time", .y = "axis1"}),
                             .sweep = SWEEP_OVERLAY,
                         });
}

bool ordination_present(const StageCall *call, const Active *active, const Ordination *ordination,
                        const Dataset *fossil, const Passive *passive, Error *err)
{
    const Options *opt = call->options;
    Arena *arena = call->arena;
    Table scores = {.rows = active->values.rows};
    table_add_rows(arena, &scores, "axis", &ordination->axes.samples);
    table_add_rows(arena, &scores, "fitted", &ordination->fitted);
    Column colour = {0};
    if (opt->colour && !dataset_column(arena, &active->data, opt->colour, &colour, err))
        return fail_within(err, "colour");
    if (opt->colour && names_find(active->data.taxa, colour.name) != NOT_FOUND)
        table_add(arena, &scores, colour);
    tabulate_axes(call, ordination);
    tabulate_samples(call, "samples", &active->data, &scores);
    tabulate_taxa(call, active, ordination);
    CoreAxis axis;
    const CoreAxis *core = fossil && dataset_core_axis(arena, fossil, &axis) ? &axis : NULL;
    if (fossil)
        tabulate_passive(call, ordination, fossil, passive, core);
    draw(call, ordination, colour.name, core);
    return true;
}

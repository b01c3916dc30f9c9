#include "stages/model/predict_spread.h"

#include "stages/figures/figure.h"
#include "stages/learners/method/spread.h"

enum { DRIVERS = 3 };

static const double *write_coefficients(const StageCall *call, const OpenModel *open,
                                        const Matrix *replicates)
{
    Arena *arena = call->arena;
    const Examples *examples = &open->set.examples;
    const Moments *moments = column_moments(arena, replicates);
    Table table = {.rows = examples->x.columns};
    table_add(arena, &table, (Column){.name = "taxon", .texts = examples->predictors.items});
    table_add(arena, &table,
              (Column){.name = "coefficient",
                       .numbers = fitted_coefficients(arena, &open->model->fitted, examples)});
    double *sd = table_add_numbers(arena, &table, "sd"),
           *occurrences = table_add_numbers(arena, &table, "occurrences");
    double *held = table_add_numbers(arena, &table, "replicates");
    for (size_t i = 0; i < table.rows; i++) {
        sd[i] = moments_sd(moments[i]);
        held[i] = moments[i].count;
        occurrences[i] = 0;
    }
    for (size_t row = 0; row < examples->x.rows; row++)
        for (size_t i = 0; i < table.rows; i++)
            occurrences[i] += matrix_row(&examples->x, row)[i] != 0;
    stage_table(call, "coefficients", &table);
    figure_add(call,
               &(Figure){.name = "coefficients",
                         .title = "How sure each taxon's coefficient is",
                         .caption = "The standard deviation over bootstrap refits, against the training "
                                    "samples that hold the taxon.",
                         .x_label = "Occurrences",
                         .log_x = true,
                         .y_label = text_format(arena, "Coefficient SD (%s)", open->model->formula.target),
                         LAYERS({MARK_POINTS, "coefficients", .x = "occurrences", .y = "sd"})});
    return sd;
}

/* The taxon with the largest share x SD that has not been taken; NOT_FOUND if none adds anything. */
static size_t next_driver(const double *values, const double *sd, size_t taxa, const size_t *taken,
                          size_t taken_count)
{
    size_t best = NOT_FOUND;
    double most = 0;
    for (size_t i = 0; i < taxa; i++) {
        bool free = true;
        for (size_t j = 0; j < taken_count; j++)
            free &= taken[j] != i;
        if (free && values[i] * sd[i] > most) {
            most = values[i] * sd[i];
            best = i;
        }
    }
    return best;
}

static void write_drivers(const StageCall *call, Names taxa, const double *sd, const Dataset *data,
                          const ModelQueries *queries)
{
    Arena *arena = call->arena;
    const Matrix *x = &queries->queries.x;
    Table table = {.rows = DRIVERS * x->rows};
    const char **samples = table_add_texts(arena, &table, "sample");
    double *ranks = table_add_numbers(arena, &table, "rank");
    const char **names = table_add_texts(arena, &table, "taxon");
    double *shares = table_add_numbers(arena, &table, "share"),
           *spreads = table_add_numbers(arena, &table, "coefficient_sd");
    double *products = table_add_numbers(arena, &table, "contribution");
    size_t at = 0;
    for (size_t row = 0; row < x->rows; row++) {
        size_t taken[DRIVERS];
        for (size_t rank = 0; rank < DRIVERS; rank++, at++) {
            const size_t taxon = taken[rank] = next_driver(matrix_row(x, row), sd, taxa.count, taken, rank);
            if (taxon == NOT_FOUND)
                break;
            samples[at] = data->ids.names.items[queries->rows.items[row]];
            ranks[at] = (double)rank + 1;
            names[at] = taxa.items[taxon];
            shares[at] = matrix_row(x, row)[taxon] / matrix_row_sum(x, row);
            spreads[at] = sd[taxon];
            products[at] = shares[at] * spreads[at];
        }
    }
    table.rows = at;
    stage_table(call, "drivers", &table);
}

bool add_spread(const StageCall *call, Input model, size_t replicates, const Dataset *data,
                const ModelQueries *queries, Table *results, Error *err)
{
    Arena *arena = call->arena;
    OpenModel open;
    Replicates refits;
    const Examples *examples = &open.set.examples;
    if (!model_open(call, model, &open, err) ||
        !method_bootstrap(arena, &open.method, examples, replicates, call->rng, &queries->queries,
                          call->notes, &refits, err))
        return false;
    model_note_refitting(&open, (Folds){0}, call->notes);

    const double out_of_bag =
        quantity_scores((Pairs){examples->y, refits.out_of_fold, NULL, examples->x.rows}).of[METRIC_RMSE];
    const Moments *estimates = column_moments(arena, &refits.estimates);
    double *sd = table_add_numbers(arena, results, "sd"), *sep = table_add_numbers(arena, results, "sep");
    for (size_t i = 0; i < queries->rows.count; i++) {
        const size_t row = queries->rows.items[i];
        sd[row] = moments_sd(estimates[i]);
        sep[row] = hypot(sd[row], out_of_bag);
    }
    if (refits.coefficients.columns > 0) {
        const double *coefficient_sd = write_coefficients(call, &open, &refits.coefficients);
        if (queries->matched)
            write_drivers(call, examples->predictors, coefficient_sd, data, queries);
    }
    return true;
}

#include "stages/learners/transfer/transfer.h"

const char transfer_no_taxa[] = "the training samples have too few occurrences of any taxon to learn from";

static void centre_target(Arena *arena, const Examples *examples, Training *training)
{
    const size_t samples = examples->x.rows;
    double *x = NEW_UNSET(arena, double, samples), shift = 0, squares = 0;
    /* Measured from the first value, so that a constant target centres to exact zeros. */
    for (size_t i = 0; i < samples; i++)
        shift += examples->y[i] - examples->y[0];
    training->centre = examples->y[0] + shift / (double)samples;
    for (size_t i = 0; i < samples; i++) {
        x[i] = examples->y[i] - training->centre;
        squares += x[i] * x[i];
    }
    training->x = x;
    training->variance = squares / (double)samples;
}

bool training_prepare(Arena *arena, const Examples *examples, Training *out, Error *err)
{
    const Sparse y = sparse_from_matrix(arena, &examples->x);
    double *inverse_sums = NEW_UNSET(arena, double, y.rows), *weights = NEW_UNSET(arena, double, y.rows);
    *out = (Training){.y = y, .inverse_sums = inverse_sums, .weights = weights};
    for (size_t i = 0; i < y.rows; i++) {
        double sum = 0;
        for (size_t cell = y.starts[i]; cell < y.starts[i + 1]; cell++) {
            if (y.values[cell] < 0)
                return fail(err,
                            "'%s' has the value %g, but a weighted average needs abundances, which cannot be "
                            "negative; leave it out of the predictors, or choose another learner",
                            examples->predictors.items[y.positions[cell]], y.values[cell]);
            sum += y.values[cell];
        }
        inverse_sums[i] = sum > 0 ? 1 / sum : 0;
        out->barren += sum == 0;
        weights[i] = examples_weight(examples, i);
    }
    if (out->barren == y.rows)
        return fail(err, "%s", transfer_no_taxa);
    centre_target(arena, examples, out);
    return true;
}

void training_note(const Training *training, Notes *notes)
{
    if (training->barren)
        note(notes, "The fit ignores %zu training sample%s with none of the taxa.", training->barren,
             plural(training->barren));
}

VECTORIZED TaxonSums training_sums(Arena *arena, const Training *training, const Matrix *weights)
{
    const size_t taxa = training->y.columns, lanes = weights->columns;
    const TaxonSums sums = {matrix_zeroed(arena, taxa, lanes), matrix_zeroed(arena, taxa, lanes)};
    const Matrix products = matrix_unset(arena, TRANSFER_TILE, lanes);
    for (size_t first = 0; first < training->y.rows; first += TRANSFER_TILE) {
        const Sparse tile = transfer_tile(&training->y, first);
        const Matrix part = matrix_slice(weights, first, tile.rows);
        for (size_t i = 0; i < tile.rows; i++)
            for (size_t lane = 0; lane < lanes; lane++)
                matrix_row(&products, i)[lane] = matrix_row(&part, i)[lane] * training->x[first + i];
        sparse_add_transposed(&tile, &part, &sums.totals);
        sparse_add_transposed(&tile, &products, &sums.moments);
    }
    return sums;
}

double *transfer_work(Arena *arena, size_t lanes)
{
    return NEW_UNSET(arena, double, lanes * 2 * TRANSFER_TILE);
}

VECTORIZED void transfer_estimate(const Transfer *transfer, const Sparse *y, const Matrix *out, double *work)
{
    const size_t lanes = out->columns;
    double *above = work, *below = work + TRANSFER_TILE * lanes;
    for (size_t first = 0; first < y->rows; first += TRANSFER_TILE) {
        const Sparse tile = transfer_tile(y, first);
        double *estimates = matrix_row(out, first);
        for (size_t term = 0; term < transfer->averages.count; term++) {
            const Average *average = &transfer->averages.items[term];
            sparse_multiply(&tile, &average->weighted, &(Matrix){tile.rows, lanes, above});
            sparse_multiply(&tile, &average->weights, &(Matrix){tile.rows, lanes, below});
            for (size_t i = 0; i < tile.rows * lanes; i++) {
                const double part = below[i] > TRANSFER_LEAST_ABUNDANCE ? above[i] / below[i] : NAN;
                estimates[i] = term ? estimates[i] + part : part;
            }
        }
    }
}

const Transfer *transfer_take_lane(Arena *arena, const Transfer *transfer, size_t lane)
{
    Transfer *taken = NEW(arena, Transfer, 1);
    for (size_t i = 0; i < transfer->averages.count; i++) {
        const Average *average = &transfer->averages.items[i];
        PUSH(arena, &taken->averages,
             (Average){matrix_take_columns(arena, &average->weighted, &lane, 1),
                       matrix_take_columns(arena, &average->weights, &lane, 1)});
    }
    for (size_t i = 0; i < transfer->traits.count; i++) {
        const Trait *trait = &transfer->traits.items[i];
        PUSH(arena, &taken->traits,
             (Trait){text_copy(arena, trait->name), matrix_take_columns(arena, &trait->values, &lane, 1)});
    }
    return taken;
}

bool transfer_knows_taxa(const Transfer *transfer, size_t lane)
{
    const Matrix *weights = &transfer->averages.items[0].weights;
    for (size_t taxon = 0; taxon < weights->rows; taxon++)
        if (matrix_row(weights, taxon)[lane] > 0)
            return true;
    return false;
}

void transfer_predict(const void *fitted, const Queries *queries, const Predictions *out, Arena *scratch)
{
    const Sparse y = sparse_from_matrix(scratch, &queries->x);
    transfer_estimate(fitted, &y, &out->values, transfer_work(scratch, 1));
}

void transfer_save(const void *fitted, Writer *to)
{
    const Transfer *transfer = fitted;
    write_size(to, transfer->averages.count);
    for (size_t i = 0; i < transfer->averages.count; i++) {
        matrix_save(&transfer->averages.items[i].weighted, to);
        matrix_save(&transfer->averages.items[i].weights, to);
    }
    write_size(to, transfer->traits.count);
    for (size_t i = 0; i < transfer->traits.count; i++) {
        write_text(to, transfer->traits.items[i].name);
        matrix_save(&transfer->traits.items[i].values, to);
    }
}

const void *transfer_load(Reader *from)
{
    Transfer *transfer = NEW(from->arena, Transfer, 1);
    for (size_t left = read_count(from); left > 0; left--) {
        const Matrix weighted = matrix_load(from);
        PUSH(from->arena, &transfer->averages, (Average){weighted, matrix_load(from)});
    }
    for (size_t left = read_count(from); left > 0; left--) {
        const char *name = read_text(from);
        PUSH(from->arena, &transfer->traits, (Trait){name, matrix_load(from)});
    }
    return transfer;
}

/* A taxon's coefficient is the estimate for a sample that holds nothing else. */
Table transfer_coefficients(Arena *arena, const void *fitted, const Examples *examples)
{
    const Transfer *transfer = fitted;
    Table table = {.rows = examples->predictors.count};
    table_add(arena, &table, (Column){"taxon", .texts = examples->predictors.items});
    double *coefficients = NEW(arena, double, table.rows);
    for (size_t term = 0; term < transfer->averages.count; term++) {
        const double *weighted = transfer->averages.items[term].weighted.values;
        const double *weights = transfer->averages.items[term].weights.values;
        for (size_t taxon = 0; taxon < table.rows; taxon++)
            coefficients[taxon] += weights[taxon] > 0 ? weighted[taxon] / weights[taxon] : NAN;
    }
    table_add(arena, &table, (Column){"coefficient", .numbers = coefficients});
    for (size_t i = 0; i < transfer->traits.count; i++) {
        const Trait *trait = &transfer->traits.items[i];
        table_add(arena, &table, (Column){trait->name, .numbers = trait->values.values});
    }
    return table;
}

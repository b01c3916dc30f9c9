#include "tests/support/africa.h"

#include "engine/base/file.h"
#include "tests/support/test.h"

#include <string.h>

enum { LEAST_BIOME_SIZE = 10, LEAST_PEAK = 3, FOLDS = 10, CANDIDATES = 50 };

static Table reference_table(Arena *arena, const char *name)
{
    return read_csv(arena, shared_path(arena, path_join(arena, "reference/biome-classifiers", name)));
}

static Table in_common_biomes(Arena *arena, const Table *samples)
{
    const char *const *biomes = table_find(samples, "BIO_N")->texts;
    bool *common = NEW(arena, bool, samples->rows);
    for (size_t i = 0; i < samples->rows; i++) {
        size_t alike = 0;
        for (size_t j = 0; j < samples->rows && alike < LEAST_BIOME_SIZE; j++)
            alike += text_equal(biomes[i], biomes[j]);
        common[i] = alike == LEAST_BIOME_SIZE;
    }
    return table_take(arena, samples, rows_flagged(arena, common, samples->rows));
}

static void take_taxa(Arena *arena, const Table *samples, Examples *out)
{
    NameVector taxa = {0};
    Matrix by_taxon = matrix_unset(arena, samples->columns.count, samples->rows);
    for (size_t j = names_find(table_names(arena, samples), "ACANTHACEA"); j < samples->columns.count; j++) {
        const Column *column = &samples->columns.items[j];
        double peak = 0;
        for (size_t i = 0; i < samples->rows; i++) {
            peak = fmax(peak, column->numbers[i]);
            matrix_row(&by_taxon, taxa.count)[i] = column->numbers[i] / 100;
        }
        if (peak > LEAST_PEAK)
            PUSH(arena, &taxa, column->name);
    }
    by_taxon.rows = taxa.count;
    out->x = matrix_transposed(arena, &by_taxon);
    out->predictors = NAMES_OF(taxa);
}

static void take_biomes(Arena *arena, const Table *samples, Examples *out)
{
    const char *const *biomes = table_find(samples, "BIO_N")->texts;
    NameVector found = {0};
    for (size_t i = 0; i < samples->rows; i++)
        if (names_find(NAMES_OF(found), biomes[i]) == NOT_FOUND)
            PUSH(arena, &found, biomes[i]);
    out->classes = names_sorted(arena, NAMES_OF(found));
    double *y = NEW(arena, double, samples->rows);
    for (size_t i = 0; i < samples->rows; i++)
        y[i] = (double)names_find(out->classes, biomes[i]);
    out->y = y;
}

/* The rows with that fold's number; NAN stands for those with none. */
static Rows rows_in_fold(Arena *arena, const Table *split, double fold)
{
    const double *folds = numbers_of(split, "fold");
    bool *flags = NEW(arena, bool, split->rows);
    for (size_t i = 0; i < split->rows; i++)
        flags[i] = isnan(fold) ? isnan(folds[i]) : folds[i] == fold;
    return rows_flagged(arena, flags, split->rows);
}

Africa africa_load(Arena *arena)
{
    const Table everything = read_csv(arena, shared_path(arena, "data/africa/OlsenVeg.csv"));
    const Table samples = in_common_biomes(arena, &everything), split = reference_table(arena, "split.csv");
    assert_int_equal(samples.rows, split.rows);
    assert_memory_equal(numbers_of(&samples, "OSN"), numbers_of(&split, "OSN"), split.rows * sizeof(double));

    Africa africa = {.all = {.units = UNITS_PROPORTION, .type = TARGET_CLASSES},
                     .holdout = {.test = rows_in_fold(arena, &split, NAN)}};
    take_taxa(arena, &samples, &africa.all);
    take_biomes(arena, &samples, &africa.all);
    const Rows training = fold_training(arena, &africa.holdout, samples.rows);
    africa.training = examples_take(arena, &africa.all, training);
    const Examples test = examples_take(arena, &africa.all, africa.holdout.test);
    africa.test.x = test.x;
    africa.test_y = test.y;

    const Table training_split = table_take(arena, &split, training);
    Fold *folds = NEW(arena, Fold, FOLDS);
    for (size_t i = 0; i < FOLDS; i++) {
        folds[i].test = rows_in_fold(arena, &training_split, (double)i + 1);
        assert_true(folds[i].test.count > 0);
    }
    africa.folds = (Folds){folds, FOLDS};
    return africa;
}

Predictions africa_reference(Arena *arena, const char *model)
{
    enum { FIRST_PROBABILITY = 3 };
    const Table all = reference_table(arena, "test_predictions.csv");
    const Table rows = rows_where(arena, &all, "model", model);
    assert_true(rows.rows > 0);
    const Predictions reference = predictions_new(arena, rows.rows, rows.columns.count - FIRST_PROBABILITY);
    for (size_t c = 0; c < reference.values.columns; c++) {
        const Column *column = &rows.columns.items[FIRST_PROBABILITY + c];
        for (size_t i = 0; i < rows.rows; i++) {
            matrix_row(&reference.values, i)[c] = column->numbers[i];
            if (text_equal(text_at(arena, &rows, "predicted", i), column->name + strlen("p_")))
                reference.classes[i] = (int)c;
        }
    }
    return reference;
}

AfricaSearch africa_search(Arena *arena, const char *learner)
{
    const Table candidates = reference_table(arena, "search_candidates.csv");
    const Table scores = reference_table(arena, "search_scores.csv");
    const Table own = rows_where(arena, &candidates, "learner", learner);
    const Table own_scores = rows_where(arena, &scores, "learner", learner);
    assert_int_equal(own_scores.rows, CANDIDATES);

    const void **options = NEW(arena, const void *, CANDIDATES);
    Variant variant = {0};
    for (size_t i = 0; i < CANDIDATES; i++) {
        const Table rows = rows_where(arena, &own, "candidate", text_format(arena, "%zu", i + 1));
        const char *settings = text_format(arena, "type: %s", learner);
        for (size_t row = 0; row < rows.rows; row++)
            settings = text_format(arena, "%s\n%s: %s", settings, text_at(arena, &rows, "setting", row),
                                   text_at(arena, &rows, "value", row));
        Error err;
        assert_ok(variant_read(arena, &learner_family, node_literal(arena, settings), &variant, &err), err);
        options[i] = variant.options;
    }
    return (AfricaSearch){learner_of(&variant), options, numbers_of(&own_scores, "cv_accuracy"), CANDIDATES};
}

static void score_refit(const Batch *batch, const Refit *refit)
{
    const Rows test = batch->folds.items[refit->fold].test;
    double right = refit->failure ? NAN : 0;
    for (size_t i = 0; !refit->failure && i < test.count; i++)
        right += predictions_class(&refit->test, i) == (int)batch->examples->y[test.items[i]];
    matrix_row(batch->context, refit->setting)[refit->fold] = right / (double)test.count;
}

const double *africa_search_scores(Arena *arena, const Africa *africa, const AfricaSearch *search)
{
    Matrix by_fold = matrix_zeroed(arena, search->count, africa->folds.count);
    learner_refit(search->learner, &(Batch){.examples = &africa->training,
                                            .options = search->options,
                                            .option_count = search->count,
                                            .folds = africa->folds,
                                            .classes_only = true,
                                            .rng = rng_seeded(1),
                                            .deliver = score_refit,
                                            .context = &by_fold});
    double *scores = NEW(arena, double, search->count);
    for (size_t i = 0; i < search->count; i++)
        scores[i] = matrix_row_sum(&by_fold, i) / (double)by_fold.columns;
    return scores;
}

#include "stages/model/evaluation.h"

#include "stages/figures/figure.h"
#include "stages/numerics/summary.h"

static void save(const void *value, Writer *to)
{
    const Evaluation *evaluation = value;
    const HeldOut *held = &evaluation->held;
    write_text(to, evaluation->target);
    write_names(to, evaluation->samples);
    write_size(to, held->type);
    write_names(to, held->classes);
    write_size(to, held->separated);
    write_size(to, held->fold_count);
    WRITE_ARRAY(to, held->starts, held->fold_count + 1);
    WRITE_ARRAY(to, held->rows, held_out_count(held));
    WRITE_ARRAY(to, held->observed, held_out_count(held));
    WRITE_ARRAY(to, held->predicted, held_out_count(held));
}

static const void *load(Reader *from)
{
    Evaluation *evaluation = NEW(from->arena, Evaluation, 1);
    HeldOut *held = &evaluation->held;
    evaluation->target = read_text(from);
    evaluation->samples = read_names(from);
    held->type = (TargetType)read_size(from);
    held->classes = read_names(from);
    held->separated = read_size(from);
    held->fold_count = read_count(from);
    held->starts = READ_ARRAY(from, size_t, held->fold_count + 1);
    held->rows = READ_ARRAY(from, uint32_t, held_out_count(held));
    held->observed = READ_ARRAY(from, double, held_out_count(held));
    held->predicted = READ_ARRAY(from, double, held_out_count(held));
    return evaluation;
}

const ValueKind evaluation_kind = {.name = "evaluation", .save = save, .load = load};

void add_score_columns(Arena *arena, Table *table, TargetType type, const Scores *scores)
{
    const Metrics metrics = metrics_of(type);
    for (size_t i = 0; i < metrics.count; i++) {
        double *column = table_add_numbers(arena, table, metric_names[metrics.items[i]]);
        for (size_t row = 0; row < table->rows; row++)
            column[row] = scores[row].of[metrics.items[i]];
    }
}

static void write_confusion(const StageCall *call, const Matrix *confusion, Names classes)
{
    Arena *arena = call->arena;
    bool any_unpredicted = false;
    for (size_t row = 0; row < classes.count; row++)
        any_unpredicted |= matrix_row(confusion, row)[classes.count] > 0;
    const size_t columns = classes.count + any_unpredicted;
    Table table = {.rows = classes.count * columns};
    const char **observed = table_add_texts(arena, &table, "observed"),
               **predicted = table_add_texts(arena, &table, "predicted");
    double *counts = table_add_numbers(arena, &table, "count"),
           *percents = table_add_numbers(arena, &table, "percent");
    for (size_t row = 0, i = 0; row < classes.count; row++) {
        const double total = matrix_row_sum(confusion, row);
        for (size_t column = 0; column < columns; column++, i++) {
            observed[i] = classes.items[row];
            predicted[i] = column < classes.count ? classes.items[column] : "(no prediction)";
            counts[i] = matrix_row(confusion, row)[column];
            percents[i] = total > 0 ? 100 * counts[i] / total : 0;
        }
    }
    stage_table(call, "confusion", &table);
    figure_add(call,
               &(Figure){.name = "confusion",
                         .title = "Confusion matrix",
                         .caption = "Numbers of samples. The shade is the share of each observed class.",
                         .x_label = "Predicted",
                         .y_label = "Observed",
                         .colour_label = "% of the observed class",
                         LAYERS({MARK_TILES, "confusion", .x = "predicted", .y = "observed",
                                 .colour = "percent", .label = "count"})});
}

void write_class_tables(const StageCall *call, const Matrix *confusion, Names classes)
{
    static const char *const names[] = {"observed", "predicted", "precision", "recall", "f1", "kappa"};
    Table table = {.rows = classes.count};
    table_add(call->arena, &table, (Column){.name = "class", .texts = classes.items});
    double *columns[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        columns[i] = table_add_numbers(call->arena, &table, names[i]);
    for (size_t row = 0; row < classes.count; row++) {
        const ClassScores one = confusion_class(confusion, row);
        const double cells[] = {one.observed, one.predicted, one.precision, one.recall, one.f1, one.kappa};
        for (size_t i = 0; i < COUNT_OF(names); i++)
            columns[i][row] = cells[i];
    }
    stage_table(call, "classes", &table);
    write_confusion(call, confusion, classes);
}

void bootstrap_interval(Arena *scratch, const Matrix *scores, size_t column, double level, double *low,
                        double *high)
{
    const Sorted sorted = sorted_values(scratch, scores->values + column, scores->rows, scores->columns);
    *low = sorted_quantile(sorted, (1 - level) / 2);
    *high = sorted_quantile(sorted, (1 + level) / 2);
}

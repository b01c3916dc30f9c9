#include "stages/learners/linear.h"

#include "stages/learners/classes.h"
#include "stages/numerics/linalg.h"

LinearModel *linear_new(Arena *arena, size_t classes, size_t predictors)
{
    LinearModel *model = NEW(arena, LinearModel, 1);
    model->slopes = matrix_zeroed(arena, classes, predictors);
    model->intercepts = NEW_UNSET(arena, double, classes);
    for (size_t c = 0; c < classes; c++)
        model->intercepts[c] = -INFINITY;
    return model;
}

void linear_predict(const void *fitted, const Queries *queries, const Predictions *out, Arena *scratch)
{
    (void)scratch;
    const LinearModel *model = fitted;
    linalg_multiply(1, &queries->x, AS_IS, &model->slopes, TRANSPOSED, 0, &out->values);
    for (size_t i = 0; i < queries->x.rows; i++) {
        double *scores = matrix_row(&out->values, i);
        for (size_t c = 0; c < model->slopes.rows; c++) {
            const double score = model->intercepts[c] + scores[c];
            scores[c] = model->one_against_rest ? fmin(score, 0) - log1p(exp(-fabs(score))) : score;
        }
        softmax(scores, model->slopes.rows);
    }
}

void linear_save(const void *fitted, Writer *to)
{
    const LinearModel *model = fitted;
    matrix_save(&model->slopes, to);
    WRITE_ARRAY(to, model->intercepts, model->slopes.rows);
    write_size(to, model->one_against_rest);
}

const void *linear_load(Reader *from)
{
    LinearModel *model = NEW(from->arena, LinearModel, 1);
    model->slopes = matrix_load(from);
    model->intercepts = READ_ARRAY(from, double, model->slopes.rows);
    model->one_against_rest = read_size(from);
    return model;
}

Table linear_coefficients(Arena *arena, const void *fitted, const Examples *examples)
{
    const LinearModel *model = fitted;
    const size_t terms = 1 + model->slopes.columns;
    Table table = {.rows = model->slopes.rows * terms};
    const char **classes = table_add_texts(arena, &table, "class");
    const char **predictors = table_add_texts(arena, &table, "predictor");
    double *coefficients = table_add_numbers(arena, &table, "coefficient");
    for (size_t row = 0; row < table.rows; row++) {
        const size_t c = row / terms, term = row % terms;
        classes[row] = examples->classes.items[c];
        predictors[row] = term ? examples->predictors.items[term - 1] : "(intercept)";
        if (isfinite(model->intercepts[c]))
            coefficients[row] = term ? matrix_row(&model->slopes, c)[term - 1] : model->intercepts[c];
    }
    return table;
}

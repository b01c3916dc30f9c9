#include "stages/learners/mars/model.h"

#include "engine/base/number.h"

#include <math.h>

/* The queries' columns, each copied out when it is first needed, so that terms are summed along vectors. */
typedef struct {
    Arena *arena;
    const Matrix *x;
    double **copies;
} Columns;

static const double *column_of(const Columns *columns, size_t column)
{
    if (!columns->copies[column]) {
        const Matrix x = *columns->x;
        double *copy = columns->copies[column] = NEW_UNSET(columns->arena, double, x.rows);
        for (size_t i = 0; i < x.rows; i++)
            copy[i] = matrix_row(&x, i)[column];
    }
    return columns->copies[column];
}

VECTORIZED static void add_term(const Term *term, const Columns *columns, double *restrict products,
                                double *restrict sums)
{
    const size_t rows = columns->x->rows;
    for (size_t i = 0; i < rows; i++)
        products[i] = term->coefficient;
    for (size_t h = 0; h < term->degree; h++) {
        const Hinge hinge = term->hinges[h];
        const double *x = column_of(columns, hinge.column);
        for (size_t i = 0; i < rows; i++)
            products[i] *= hinge_at(hinge, x[i]);
    }
    for (size_t i = 0; i < rows; i++)
        sums[i] += products[i];
}

void mars_predict(const void *fitted, const Queries *queries, const Predictions *out, Arena *scratch)
{
    const Mars *model = fitted;
    const size_t rows = queries->x.rows;
    const Columns columns = {scratch, &queries->x, NEW(scratch, double *, queries->x.columns)};
    double *products = NEW_UNSET(scratch, double, rows), *sums = NEW(scratch, double, rows);
    for (size_t t = 0; t < model->count; t++)
        add_term(&model->terms[t], &columns, products, sums);
    double *values = out->values.values;
    const bool presence = out->values.columns == 2;
    for (size_t i = 0; !presence && i < rows; i++)
        values[i] = sums[i];
    for (size_t i = 0; presence && i < rows; i++) {
        const double positive = sums[i] > 0 ? sums[i] : 0, chance = positive < 1 ? positive : 1;
        values[2 * i] = 1 - chance;
        values[2 * i + 1] = chance;
    }
}

void mars_save(const void *fitted, Writer *to)
{
    const Mars *model = fitted;
    write_size(to, model->count);
    for (const Term *term = model->terms; term < model->terms + model->count; term++) {
        write_number(to, term->coefficient);
        write_size(to, term->degree);
        for (size_t h = 0; h < term->degree; h++) {
            write_size(to, term->hinges[h].column);
            write_number(to, term->hinges[h].knot);
            write_size(to, term->hinges[h].rises);
        }
    }
}

const void *mars_load(Reader *from)
{
    const size_t count = read_count(from);
    Term *terms = NEW(from->arena, Term, count);
    for (Term *term = terms; term < terms + count; term++) {
        term->coefficient = read_number(from);
        term->degree = read_count(from);
        Hinge *hinges = NEW(from->arena, Hinge, term->degree);
        for (size_t h = 0; h < term->degree; h++) {
            hinges[h].column = read_size(from);
            hinges[h].knot = read_number(from);
            hinges[h].rises = read_size(from);
        }
        term->hinges = hinges;
    }
    const Mars model = {terms, count};
    return COPY(from->arena, Mars, &model, 1);
}

static const char *hinge_text(Arena *arena, Hinge hinge, Names predictors)
{
    const char *name = predictors.items[hinge.column];
    if (hinge.rises)
        return text_format(arena, "max(0, %s %c %s)", name, hinge.knot < 0 ? '+' : '-',
                           number_text(arena, fabs(hinge.knot)));
    return text_format(arena, "max(0, %s - %s)", number_text(arena, hinge.knot), name);
}

Table mars_coefficients(Arena *arena, const void *fitted, const Examples *examples)
{
    const Mars *model = fitted;
    Table table = {.rows = model->count};
    const char **texts = table_add_texts(arena, &table, "term");
    double *coefficients = table_add_numbers(arena, &table, "coefficient");
    for (size_t t = 0; t < model->count; t++) {
        const Term *term = &model->terms[t];
        coefficients[t] = term->coefficient;
        texts[t] = "(intercept)";
        for (size_t h = 0; h < term->degree; h++) {
            const char *factor = hinge_text(arena, term->hinges[h], examples->predictors);
            texts[t] = h ? text_format(arena, "%s * %s", texts[t], factor) : factor;
        }
    }
    return table;
}

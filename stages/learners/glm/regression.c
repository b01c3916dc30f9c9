/* Where terms are nearly or wholly collinear, the regression is done on an orthonormal basis of them, so that
 * their correlations cost no precision. */
#include "stages/learners/glm/regression.h"

/* A term is redundant if the terms before it leave less than this share of it. */
static const double LEAST_REST = 1e-7;

typedef struct {
    const double *weights; /* which sum to 1 */
    Matrix vectors;        /* orthonormal under those weights */
    Matrix parts;          /* of each term, along each vector */
    size_t *terms;         /* that gave each vector */
    double *weighted;      /* room for one vector */
} Basis;

VECTORIZED static void multiply(double *restrict out, const double *a, const double *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = a[i] * b[i];
}

static double size_of(const Basis *basis, const double *values)
{
    multiply(basis->weighted, basis->weights, values, basis->vectors.columns);
    return sqrt(vector_dot(basis->weighted, values, basis->vectors.columns));
}

static const double *weight_shares(Arena *arena, const Examples *examples)
{
    double *shares = NEW(arena, double, examples->x.rows), total = 0;
    for (size_t i = 0; i < examples->x.rows; i++)
        total += shares[i] = examples_weight(examples, i);
    for (size_t i = 0; i < examples->x.rows; i++)
        shares[i] /= total;
    return shares;
}

/* A row for each term. */
static Matrix list_terms(Arena *arena, Terms terms, const Matrix *x)
{
    const Matrix listed = matrix_unset(arena, term_count(terms), x->rows);
    double *sample = NEW_UNSET(arena, double, listed.rows);
    for (size_t i = 0; i < x->rows; i++) {
        terms_of_sample(terms, matrix_row(x, i), 1, sample);
        for (size_t t = 0; t < listed.rows; t++)
            matrix_row(&listed, t)[i] = sample[t];
    }
    return listed;
}

/* Modified Gram-Schmidt, in place. */
static Basis find_basis(Arena *arena, const Matrix *terms, Terms form, const double *weights)
{
    const size_t samples = terms->columns, most = terms->rows < samples ? terms->rows : samples;
    Basis basis = {weights, matrix_slice(terms, 0, 0), matrix_zeroed(arena, terms->rows, most),
                   NEW(arena, size_t, most), NEW(arena, double, samples)};
    double *least = NEW(arena, double, terms->rows);
    for (size_t t = 0; t < terms->rows; t++)
        least[t] = fmax(term_least_size(form, t), LEAST_REST * size_of(&basis, matrix_row(terms, t)));
    for (size_t t = 0; t < terms->rows && basis.vectors.rows < most; t++) {
        const double *rest = matrix_row(terms, t), size = size_of(&basis, rest);
        if (!(size > least[t]))
            continue;
        const size_t k = basis.vectors.rows++;
        double *vector = matrix_row(terms, k);
        for (size_t i = 0; i < samples; i++)
            vector[i] = rest[i] / size;
        basis.terms[k] = t;
        matrix_row(&basis.parts, t)[k] = size;
        multiply(basis.weighted, weights, vector, samples);
        for (size_t later = t + 1; later < terms->rows; later++) {
            const double part = vector_dot(basis.weighted, matrix_row(terms, later), samples);
            matrix_row(&basis.parts, later)[k] = part;
            vector_add(matrix_row(terms, later), -part, vector, samples);
        }
    }
    return basis;
}

static RegressionEnd solve(Arena *arena, const Design *design, double **coefficients)
{
    const Rows rows = rows_all(arena, design->examples->x.rows);
    if (design->examples->type == TARGET_QUANTITY) {
        const Matrix sums = least_squares_sums(arena, design, NULL, rows);
        *coefficients = NEW(arena, double, term_count(design->terms));
        return least_squares(arena, design, &sums, *coefficients);
    }
    Likeliest found;
    const RegressionEnd end = most_likely(arena, design, rows, NULL, &found);
    *coefficients = found.coefficients;
    return end;
}

static Regression fit_on_basis(Arena *arena, Terms form, const Examples *examples)
{
    const Matrix terms = list_terms(arena, form, &examples->x);
    const Basis basis = find_basis(arena, &terms, form, weight_shares(arena, examples));
    const Matrix varying = matrix_slice(&basis.vectors, 1, basis.vectors.rows - 1);
    Examples turned = *examples;
    turned.x = matrix_transposed(arena, &varying);
    const Design design = {
        &turned, {varying.rows, false, NEW(arena, double, varying.rows)}, .orthonormal = true};
    double *along;
    const Regression out = {NEW(arena, double, terms.rows), NEW(arena, bool, terms.rows),
                            solve(arena, &design, &along)};
    along[0] /= basis.vectors.values[0];

    for (size_t t = 0; t < terms.rows; t++)
        out.redundant[t] = true;
    for (size_t k = basis.vectors.rows; k-- > 0;) {
        const size_t t = basis.terms[k];
        const double *parts = matrix_row(&basis.parts, t);
        out.redundant[t] = false;
        out.coefficients[t] = along[k] / parts[k];
        vector_add(along, -out.coefficients[t], parts, k);
    }
    return out;
}

Regression regression_fit(Arena *arena, Terms terms, const Examples *examples)
{
    Regression out = {.redundant = NEW(arena, bool, term_count(terms)), .end = REGRESSION_COLLINEAR};
    if (term_count(terms) <= examples->x.rows)
        out.end = solve(arena, &(Design){examples, .terms = terms}, &out.coefficients);
    return out.end == REGRESSION_COLLINEAR ? fit_on_basis(arena, terms, examples) : out;
}

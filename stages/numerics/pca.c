#include "stages/numerics/pca.h"

#include "stages/numerics/correspondence.h"
#include "stages/numerics/extremes.h"
#include "stages/numerics/lanczos.h"
#include "stages/numerics/linalg.h"
#include "stages/numerics/summary.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* A component with less than this share of the first one's variance is rounding error. */
static const double NEGLIGIBLE = 1e-12;
enum { FEW_COMPONENTS = 8, FEWEST_SPARSE_COLUMNS = 16 };

static void make_unit_and_positive(double *axis, size_t count)
{
    const double length = sqrt(vector_dot(axis, axis, count));
    for (size_t i = 0; i < count; i++)
        axis[i] /= length;
    vector_make_largest_positive(axis, count);
}

static size_t components_present(const double *eigenvalues, size_t size, size_t most)
{
    size_t count = 0;
    while (count < most && count < size && eigenvalues[count] > NEGLIGIBLE * eigenvalues[0])
        count++;
    return count;
}

/* Up to `most` eigenvalues, and a row of `vectors` for each that is not 0. */
static double *leading_pairs(Arena *arena, const SymmetricMap *map, size_t most, Matrix *vectors)
{
    double *values = NEW(arena, double, most);
    *vectors = matrix_unset(arena, most, map->size);
    for (vectors->rows = 0; vectors->rows < most; vectors->rows++) {
        values[vectors->rows] = lanczos_leading(map, vectors, matrix_row(vectors, vectors->rows));
        if (values[vectors->rows] == 0)
            break;
        vector_make_largest_positive(matrix_row(vectors, vectors->rows), map->size);
    }
    return values;
}

static void multiply_dense(void *context, const double *in, double *out)
{
    const Matrix *symmetric = context;
    for (size_t i = 0; i < symmetric->rows; i++)
        out[i] = vector_dot(matrix_row(symmetric, i), in, symmetric->columns);
}

static double trace_of(const Matrix *square)
{
    double trace = 0;
    for (size_t i = 0; i < square->rows; i++)
        trace += matrix_row(square, i)[i];
    return trace;
}

/* The first eigenvalues that are more than rounding, and their vectors. A few take less time by iteration
 * than LAPACK takes to load; but iteration squares the values, so it needs them far from overflow and
 * underflow. */
static bool find_components(Arena *arena, Matrix products, size_t most, const double **values,
                            Matrix *vectors, Error *err)
{
    const double trace = trace_of(&products);
    if (most <= FEW_COMPONENTS && trace > 1e-100 && trace < 1e100)
        *values = leading_pairs(
            arena, &(SymmetricMap){products.rows, multiply_dense, &products, DBL_EPSILON * trace}, most,
            vectors);
    else if (!linalg_eigen(arena, &products, values, vectors, err))
        return false;
    vectors->rows = components_present(*values, vectors->rows, most);
    return true;
}

bool pca_of_covariance(Arena *arena, const Matrix *covariance, const double *means, size_t components,
                       Pca *out, Error *err)
{
    *out = (Pca){.means = means, .total_variance = trace_of(covariance)};
    return find_components(arena, *covariance, components, &out->variances, &out->axes, err);
}

VECTORIZED static void centre_rows(const Matrix *x, const double *means, const Matrix *out)
{
    for (size_t row = 0; row < x->rows; row++)
        for (size_t i = 0; i < x->columns; i++)
            matrix_row(out, row)[i] = matrix_row(x, row)[i] - means[i];
}

static bool fit(Arena *arena, Arena *scratch, const Matrix *x, size_t components, Pca *out, Error *err)
{
    const Matrix centred = matrix_unset(scratch, x->rows, x->columns);
    centre_rows(x, out->means, &centred);
    /* Both cross-products have the same eigenvalues, so take the smaller. */
    const bool wide = x->columns > x->rows;
    const Matrix tall = wide ? matrix_transposed(scratch, &centred) : centred;
    const Matrix gram = linalg_gram(scratch, &tall);
    const double *values;
    Matrix vectors;
    if (!find_components(scratch, gram, components, &values, &vectors, err))
        return false;
    const size_t count = vectors.rows;
    out->axes = wide ? linalg_product(arena, &vectors, AS_IS, &centred, AS_IS) : matrix_copy(arena, &vectors);
    double *variances = NEW(arena, double, count);
    for (size_t i = 0; i < count; i++) {
        make_unit_and_positive(matrix_row(&out->axes, i), x->columns);
        variances[i] = values[i] / (double)(x->rows - 1);
    }
    out->variances = variances;
    out->total_variance = trace_of(&gram) / (double)(x->rows - 1);
    return true;
}

/* The covariance of a table that is mostly zeros. */
typedef struct {
    Sparse cells;
    const double *means;
    Matrix products; /* of the columns, over rows - 1; no rows where passing over the cells is quicker */
    Matrix scores;   /* otherwise, room for a value for each row */
} Covariance;

static Covariance covariance_new(Arena *arena, const Sparse *cells, const double *means)
{
    Covariance covariance = {*cells, means, .scores = matrix_unset(arena, cells->rows, 1)};
    if (cells->columns * cells->columns <= 8 * cells->starts[cells->rows]) {
        for (size_t row = 0; row < cells->rows; row++)
            covariance.scores.values[row] = (double)cells->rows - 1;
        covariance.products = sparse_cross_products(arena, cells, covariance.scores.values);
    }
    return covariance;
}

static void multiply(void *context, const double *in, double *out)
{
    const Covariance *covariance = context;
    const size_t columns = covariance->cells.columns;
    const double rows = (double)covariance->cells.rows;
    for (size_t i = 0; i < columns; i++)
        out[i] = covariance->products.rows ? vector_dot(matrix_row(&covariance->products, i), in, columns)
                                           : in[i] / (rows - 1);
    if (!covariance->products.rows) {
        const Matrix column = {columns, 1, out};
        sparse_multiply(&covariance->cells, &column, &covariance->scores);
        memset(out, 0, columns * sizeof *out);
        sparse_add_transposed(&covariance->cells, &covariance->scores, &column);
    }
    vector_add(out, -vector_dot(covariance->means, in, columns) * rows / (rows - 1), covariance->means,
               columns);
}

/* A few components of a table that is mostly zeros, as assemblages are, need no pass over the
 * zeros. Says whether the table was of that kind. */
static bool fit_sparse(Arena *arena, Arena *scratch, const Matrix *x, size_t components, Pca *out)
{
    if (components > FEW_COMPONENTS || x->columns < FEWEST_SPARSE_COLUMNS)
        return false;
    const Sparse cells = sparse_from_matrix(scratch, x);
    const size_t filled = cells.starts[cells.rows];
    const double rows = (double)x->rows, squares = vector_dot(cells.values, cells.values, filled),
                 centred = squares - rows * vector_dot(out->means, out->means, x->columns);
    /* Centring the cross-products afterwards loses digits unless the means are small beside the spread. */
    if (4 * filled > x->rows * x->columns || !(centred > squares / 10))
        return false;
    Covariance covariance = covariance_new(scratch, &cells, out->means);
    const SymmetricMap map = {x->columns, multiply, &covariance, NEGLIGIBLE * centred / (rows - 1)};
    out->variances = leading_pairs(arena, &map, components, &out->axes);
    out->total_variance = centred / (rows - 1);
    return true;
}

bool pca_fit(Arena *arena, const Matrix *x, size_t components, Pca *out, Error *err)
{
    *out = (Pca){column_means(arena, x), matrix_zeroed(arena, 0, x->columns), NEW(arena, double, 0), 0};
    if (x->rows < 2 || x->columns == 0)
        return true;
    Arena *scratch = arena_create();
    const bool ok =
        fit_sparse(arena, scratch, x, components, out) || fit(arena, scratch, x, components, out, err);
    arena_destroy(scratch);
    return ok;
}

Matrix pca_project(Arena *arena, const Pca *pca, const Matrix *x)
{
    enum { BAND = 64 }; /* rows at a time */
    const Matrix by_column = matrix_transposed(arena, &pca->axes);
    const Matrix scores = matrix_unset(arena, x->rows, pca->axes.rows);
    Matrix centred = matrix_unset(arena, fewer(x->rows, BAND), x->columns);
    for (size_t first = 0; first < x->rows; first += BAND) {
        centred.rows = fewer(x->rows - first, BAND);
        const Matrix band = matrix_slice(x, first, centred.rows),
                     out = matrix_slice(&scores, first, centred.rows);
        centre_rows(&band, pca->means, &centred);
        linalg_multiply(1, &centred, AS_IS, &by_column, AS_IS, 0, &out);
    }
    return scores;
}

void pca_save(const Pca *pca, Writer *to)
{
    matrix_save(&pca->axes, to);
    WRITE_ARRAY(to, pca->means, pca->axes.columns);
    WRITE_ARRAY(to, pca->variances, pca->axes.rows);
    write_number(to, pca->total_variance);
}

Pca pca_load(Reader *from)
{
    Pca pca = {.axes = matrix_load(from)};
    pca.means = READ_ARRAY(from, double, pca.axes.columns);
    pca.variances = READ_ARRAY(from, double, pca.axes.rows);
    pca.total_variance = read_number(from);
    return pca;
}

#include "stages/learners/maxent/model.h"

#include "stages/numerics/exponential.h"

static double *feature_sums(Arena *arena, const Maxent *model, const Matrix *layers)
{
    double *sums = NEW(arena, double, layers->columns);
    for (size_t f = 0; f < model->count; f++)
        feature_add(&model->features[f], model->lambdas[f], model->clamp,
                    (Stretch){layers, 0, layers->columns}, sums);
    return sums;
}

/* The exponentials of the sums, scaled to add up to 1 over the background, are Maxent's raw distribution. */
static void normalise(Maxent *model, const Sites *sites, const double *sums)
{
    double largest = -INFINITY, total = 0, moment = 0;
    for (size_t i = 0; i < sites->layers.columns; i++)
        largest = sums[i] > largest ? sums[i] : largest;
    for (size_t i = 0; i < sites->layers.columns; i++) {
        const double mass = sites->background[i] * exp(sums[i] - largest);
        total += mass;
        moment += mass * sums[i];
    }
    const double log_total = largest + log(total);
    model->entropy = log_total - moment / total;
    model->intercept = model->entropy - log_total;

    const double n = sites->present_total, k = (double)model->count;
    const double log_likelihood = vector_dot(sites->present, sums, sites->presences) - n * log_total;
    model->aicc = n > k + 1 ? 2 * k * n / (n - k - 1) - 2 * log_likelihood : NAN;
}

const Maxent *maxent_new(Arena *arena, const Candidates *candidates, const double *coefficients, bool clamp,
                         Arena *scratch)
{
    const Sites *sites = candidates->sites;
    VECTOR(Feature) features = {0};
    VECTOR(double) lambdas = {0};
    for (size_t f = 0; f < candidates->features.count; f++)
        if (coefficients[f] != 0) {
            PUSH(arena, &features, candidates->features.items[f]);
            PUSH(arena, &lambdas, coefficients[f]);
        }
    Maxent *model = NEW(arena, Maxent, 1);
    *model = (Maxent){.predictors = sites->layers.rows,
                      .count = features.count,
                      .lows = COPY(arena, double, sites->lows, sites->layers.rows),
                      .highs = COPY(arena, double, sites->highs, sites->layers.rows),
                      .features = features.items,
                      .lambdas = lambdas.items,
                      .clamp = clamp};
    normalise(model, sites, feature_sums(scratch, model, &sites->layers));
    return model;
}

/* Only polynomial features need it: a category beyond the range is no other category, and the remaining
 * features are level there already. */
VECTORIZED static void clamp_layers(const Maxent *model, const Matrix *layers, bool *done)
{
    for (size_t f = 0; f < model->count; f++) {
        const Feature *feature = &model->features[f];
        for (size_t side = 0; side < 2 && feature_is_polynomial(feature); side++) {
            const size_t j = side ? feature->other : feature->predictor;
            const double low = model->lows[j], high = model->highs[j];
            double *x = matrix_row(layers, j);
            for (size_t i = 0, count = done[j] ? 0 : layers->columns; i < count; i++)
                x[i] = x[i] < low ? low : x[i] > high ? high : x[i];
            done[j] = true;
        }
    }
}

VECTORIZED static void write_cloglog(const double *sums, double intercept, size_t count,
                                     double *restrict pairs)
{
    for (size_t i = 0; i < count; i++) {
        const double rate = exponential(intercept + sums[i]), none = exponential(-rate);
        /* The series keeps poor places in order, where the subtraction would make them all 0. */
        const double chance = rate < 1e-5 ? rate * (1 - rate / 2) : 1 - none;
        pairs[2 * i] = 1 - chance;
        pairs[2 * i + 1] = chance;
    }
}

void maxent_predict(const void *fitted, const Queries *queries, const Predictions *out, Arena *scratch)
{
    const Maxent *model = fitted;
    const Matrix layers = matrix_transposed(scratch, &queries->x);
    if (model->clamp)
        clamp_layers(model, &layers, NEW(scratch, bool, model->predictors));
    write_cloglog(feature_sums(scratch, model, &layers), model->intercept, layers.columns,
                  out->values.values);
}

void maxent_save(const void *fitted, Writer *to)
{
    const Maxent *model = fitted;
    write_size(to, model->predictors);
    WRITE_ARRAY(to, model->lows, model->predictors);
    WRITE_ARRAY(to, model->highs, model->predictors);
    write_size(to, model->count);
    for (size_t f = 0; f < model->count; f++) {
        write_size(to, model->features[f].class);
        write_size(to, model->features[f].predictor);
        write_size(to, model->features[f].other);
        write_number(to, model->features[f].from);
        write_number(to, model->features[f].to);
        write_number(to, model->lambdas[f]);
    }
    write_size(to, model->clamp);
    write_number(to, model->intercept);
    write_number(to, model->entropy);
    write_number(to, model->aicc);
}

const void *maxent_load(Reader *from)
{
    Maxent *model = NEW(from->arena, Maxent, 1);
    model->predictors = read_count(from);
    model->lows = READ_ARRAY(from, double, model->predictors);
    model->highs = READ_ARRAY(from, double, model->predictors);
    model->count = read_count(from);
    model->features = NEW(from->arena, Feature, model->count);
    model->lambdas = NEW(from->arena, double, model->count);
    for (size_t f = 0; f < model->count; f++) {
        model->features[f].class = (FeatureClass)read_size(from);
        model->features[f].predictor = read_size(from);
        model->features[f].other = read_size(from);
        model->features[f].from = read_number(from);
        model->features[f].to = read_number(from);
        model->lambdas[f] = read_number(from);
    }
    model->clamp = read_size(from);
    model->intercept = read_number(from);
    model->entropy = read_number(from);
    model->aicc = read_number(from);
    return model;
}

Table maxent_coefficients(Arena *arena, const void *fitted, const Examples *examples)
{
    static const char *const class_names[] = {"linear", "quadratic", "product",
                                              "hinge",  "threshold", "category"};
    const Maxent *model = fitted;
    Table table = {.rows = 1 + model->count};
    const char **classes = table_add_texts(arena, &table, "feature");
    const char **predictors = table_add_texts(arena, &table, "predictor");
    double *from = table_add_numbers(arena, &table, "from"), *to = table_add_numbers(arena, &table, "to");
    double *lambdas = table_add_numbers(arena, &table, "lambda");
    classes[0] = "(intercept)";
    lambdas[0] = model->intercept;
    table_add_numbers(arena, &table, "entropy")[0] = model->entropy;
    table_add_numbers(arena, &table, "aicc")[0] = model->aicc;
    for (size_t row = 1; row < table.rows; row++) {
        const Feature *feature = &model->features[row - 1];
        const char *const *names = examples->predictors.items;
        classes[row] = class_names[feature->class];
        predictors[row] =
            feature->class == FEATURE_PRODUCT
                ? text_format(arena, "%s * %s", names[feature->predictor], names[feature->other])
                : names[feature->predictor];
        from[row] = feature->from;
        to[row] = feature->to;
        lambdas[row] = model->lambdas[row - 1];
    }
    return table;
}

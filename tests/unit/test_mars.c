/* Both passes of mars, held to brute force that refits every candidate from nothing. */
#include "stages/learners/mars/fitting.h"
#include "stages/learners/method/spread.h"
#include "tests/support/learning.h"
#include "tests/support/test.h"
#include "tests/unit/tree_examples.h"

#include <string.h>

enum { MOST_TERMS = 13, MOST_SAMPLES = 70 };

typedef struct {
    Term terms[MOST_TERMS];
    size_t count;
} Terms;

static double weight_of(const Examples *examples, size_t row)
{
    return examples->weights ? examples->weights[row] : 1;
}

static double term_at(const Term *term, const double *x)
{
    double product = 1;
    for (const Hinge *hinge = term->hinges; hinge && hinge < term->hinges + term->degree; hinge++)
        product *= fmax(0, (hinge->rises ? 1 : -1) * (x[hinge->column] - hinge->knot));
    return product;
}

static double dot(const double *a, const double *b, const Examples *examples)
{
    double sum = 0;
    for (size_t i = 0; i < examples->x.rows; i++)
        sum += weight_of(examples, i) * a[i] * b[i];
    return sum;
}

/* The least weighted sum of squares that those terms can leave. */
static double least_squares(const Terms *model, const Examples *examples)
{
    double vectors[MOST_TERMS + 1][MOST_SAMPLES] = {{0}}, squares[MOST_TERMS + 1] = {0};
    for (size_t t = 0; t <= model->count; t++) {
        for (size_t i = 0; i < examples->x.rows; i++)
            vectors[t][i] =
                t < model->count ? term_at(&model->terms[t], matrix_row(&examples->x, i)) : examples->y[i];
        squares[t] = dot(vectors[t], vectors[t], examples);
    }
    for (size_t t = 0; t < model->count; t++) {
        const double rest = dot(vectors[t], vectors[t], examples);
        for (size_t later = t + 1; rest > 1e-16 * squares[t] && later <= model->count; later++)
            vector_add(vectors[later], -dot(vectors[later], vectors[t], examples) / rest, vectors[t],
                       examples->x.rows);
    }
    return dot(vectors[model->count], vectors[model->count], examples);
}

static double squares_left(Arena *arena, const Mars *model, const Examples *examples)
{
    const Predictions out = predictions_new(arena, examples->x.rows, 1);
    mars_predict(model, &(Queries){.x = examples->x}, &out, arena);
    vector_add(out.values.values, -1, examples->y, examples->x.rows);
    return dot(out.values.values, out.values.values, examples);
}

static Terms terms_of(Mars model)
{
    Terms terms = {.count = model.count};
    assert_true(model.count <= MOST_TERMS);
    memcpy(terms.terms, model.terms, model.count * sizeof *model.terms);
    return terms;
}

static double squares_with_pair(Terms model, const Term *parent, size_t column, double knot,
                                const Examples *examples)
{
    Hinge hinges[2][4];
    for (size_t side = 0; side < 2; side++) {
        for (size_t h = 0; h < parent->degree; h++)
            hinges[side][h] = parent->hinges[h];
        hinges[side][parent->degree] = (Hinge){column, knot, side};
        model.terms[model.count++] = (Term){.hinges = hinges[side], .degree = parent->degree + 1};
    }
    return least_squares(&model, examples);
}

/* Tries the line and every knot that the spans allow. */
static double best_under(const Terms *model, const Term *parent, size_t column, const Examples *examples,
                         const MarsRules *rules)
{
    const size_t end = rules->end_span * (parent->degree ? 2 : 1);
    double least = INFINITY, knot = INFINITY;
    for (size_t above = 0, next = end;;) {
        double lower = -INFINITY;
        size_t left = 0, equal = 0;
        for (size_t i = 0; i < examples->x.rows; i++) {
            const double *x = matrix_row(&examples->x, i);
            if (term_at(parent, x) == 0 || x[column] >= knot)
                continue;
            left++;
            equal = x[column] > lower ? 1 : equal + (x[column] == lower);
            lower = fmax(lower, x[column]);
        }
        knot = lower;
        if (left == equal)
            return fmin(least, squares_with_pair(*model, parent, column, knot, examples));
        if (above >= next && left - equal >= end) {
            least = fmin(least, squares_with_pair(*model, parent, column, knot, examples));
            next = above + rules->min_span;
        }
        above += equal;
    }
}

static double best_step(const Terms *model, const Examples *examples, const MarsRules *rules)
{
    double least = INFINITY;
    for (const Term *parent = model->terms; parent < model->terms + model->count; parent++)
        for (size_t column = 0; parent->degree < rules->degree && column < examples->x.columns; column++) {
            bool used = false;
            for (size_t h = 0; h < parent->degree; h++)
                used |= parent->hinges[h].column == column;
            if (!used)
                least = fmin(least, best_under(model, parent, column, examples, rules));
        }
    return least;
}

/* With ties, sparse and constant columns, one far from 0, and one that repeats another. */
static Examples awkward_examples(Arena *arena, Rng *rng, bool weighted)
{
    Examples examples = simulate(arena, rng, 40 + rng_below(rng, MOST_SAMPLES - 39), 8, 0, weighted);
    double *y = NEW(arena, double, examples.x.rows);
    for (size_t i = 0; i < examples.x.rows; i++) {
        double *x = matrix_row(&examples.x, i);
        y[i] = examples.y[i] + fabs(x[3]) * x[7] + sin(2 * x[1]);
        x[6] = 3 - 2 * x[1];
        x[7] += 1e6;
    }
    examples.y = y;
    return examples;
}

TEST(every_step_is_the_best_that_brute_force_finds)
{
    Rng rng = rng_seeded(1);
    for (size_t round = 0; round < 24; round++) {
        const Examples examples = awkward_examples(arena, &rng, round % 2);
        MarsRules rules = {.degree = 1 + round % 3};
        rules.min_span = 1 + rng_below(&rng, 4);
        rules.end_span = 1 + rng_below(&rng, 5);
        Terms before = {.count = 1};
        for (rules.steps = 1; 2 * rules.steps < MOST_TERMS; rules.steps++) {
            const Mars model = mars_fit(arena, &examples, &rules);
            assert_near(squares_left(arena, &model, &examples), best_step(&before, &examples, &rules), 1e-8);
            before = terms_of(model);
        }
    }
}

static Terms without_weakest(const Terms *model, const Examples *examples)
{
    Terms best = *model;
    double least = INFINITY;
    for (size_t t = 1; t < model->count; t++) {
        Terms fewer = *model;
        fewer.terms[t] = fewer.terms[--fewer.count];
        const double squares = least_squares(&fewer, examples);
        if (squares < least) {
            best = fewer;
            least = squares;
        }
    }
    return best;
}

TEST(pruning_keeps_what_brute_force_keeps)
{
    Rng rng = rng_seeded(2);
    size_t pruned_some = 0;
    for (size_t round = 0; round < 40; round++) {
        const Examples examples = awkward_examples(arena, &rng, round % 2);
        MarsRules rules = {.degree = 1 + round % 3, .steps = MOST_TERMS / 2, .penalty = (double)(round % 4)};
        const Terms full = terms_of(mars_fit(arena, &examples, &rules));
        Terms model = full, best = full;
        for (double least = INFINITY;; model = without_weakest(&model, &examples)) {
            const double n = (double)examples.x.rows, terms = (double)model.count;
            const double gcv = least_squares(&model, &examples) / n /
                               pow(1 - (terms + rules.penalty * (terms - 1) / 2) / n, 2);
            best = gcv <= least ? model : best;
            least = fmin(least, gcv);
            if (model.count == 1)
                break;
        }
        rules.prune = true;
        const Mars pruned = mars_fit(arena, &examples, &rules);
        assert_int_equal(pruned.count, best.count);
        assert_near(squares_left(arena, &pruned, &examples), least_squares(&best, &examples), 1e-9);
        pruned_some += best.count < full.count;
    }
    assert_true(pruned_some > 20);
}

/* On a grid of whole numbers from -10 to 10, a bend at warmth -2 that steepens as rain falls below 3. */
static Examples bent_surface(Arena *arena, double interaction)
{
    static const char *const names[] = {"warmth", "rain"};
    enum { SIDE = 21, SAMPLES = SIDE * SIDE };
    const Matrix x = matrix_unset(arena, SAMPLES, 2);
    double *y = NEW(arena, double, SAMPLES);
    for (size_t i = 0; i < SAMPLES; i++) {
        const double warmth = matrix_row(&x, i)[0] = (double)(i % SIDE) - 10;
        const double rain = matrix_row(&x, i)[1] = floor((double)i / SIDE) - 10;
        y[i] = 7 + fmax(0, warmth + 2) * (3 + interaction * fmax(0, 3 - rain)) - 2 * fmax(0, -2 - warmth);
    }
    return (Examples){x, {names, 2}, UNITS_OTHER, TARGET_QUANTITY, .y = y};
}

TEST(the_coefficients_spell_out_a_surface_made_of_hinges)
{
    const Examples examples = bent_surface(arena, 0.125);
    const Variant learner = learner_from(arena, "{type: mars, degree: 2}");
    const Table table = mars_coefficients(arena, fit_learner(arena, &learner, &examples, NULL), &examples);
    const char *terms[] = {"(intercept)", "max(0, warmth + 2)", "max(0, -2 - warmth)",
                           "max(0, warmth + 2) * max(0, 3 - rain)"};
    const double coefficients[] = {7, 3, -2, 0.125};
    assert_int_equal(table.rows, COUNT_OF(terms));
    for (size_t t = 0; t < COUNT_OF(terms); t++) {
        assert_string_equal(text_at(arena, &table, "term", t), terms[t]);
        assert_near(numbers_of(&table, "coefficient")[t], coefficients[t], 1e-10);
    }
}

TEST(terms_are_not_taken_for_taxa_when_they_are_as_many)
{
    const Examples examples = bent_surface(arena, 0);
    const Term terms[] = {{.coefficient = 1}, {&(Hinge){0}, 1, 2}};
    const Variant learner = learner_from(arena, "{type: mars}");
    const Fitted fitted = {.learner = learner_of(&learner), .state = &(Mars){terms, examples.x.columns}};
    assert_null(fitted_coefficients(arena, &fitted, &examples));
}

TEST(settings_limit_the_terms)
{
    const Examples examples = bent_surface(arena, 0.125);
    const struct {
        const char *settings;
        size_t terms;
    } cases[] = {{"max_terms: 4", 3},  {"threshold: 0.5", 3},
                 {"threshold: 1", 1},  {"degree: 2, prune: false", 5},
                 {"end_span: 300", 3}, {"penalty: 1000", 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Variant learner =
            learner_from(arena, text_format(arena, "{type: mars, %s}", cases[i].settings));
        assert_int_equal(((const Mars *)fit_learner(arena, &learner, &examples, NULL))->count,
                         cases[i].terms);
    }
}

TEST(units_and_the_scale_of_the_weights_do_not_matter)
{
    Rng rng = rng_seeded(3);
    const Examples examples = simulate(arena, &rng, 300, 6, 0, true);
    Examples scaled = examples;
    scaled.x = matrix_copy(arena, &examples.x);
    double *weights = NEW(arena, double, examples.x.rows);
    vector_add(weights, 1e-7, examples.weights, examples.x.rows);
    scaled.weights = weights;
    for (size_t cell = 0; cell < scaled.x.rows * scaled.x.columns; cell++)
        scaled.x.values[cell] = (scaled.x.values[cell] + 273) * (cell % 2 ? 1e-12 : 1e12);
    const char *settings = "{type: mars, degree: 2}";
    const Matrix expected = fit_and_predict(arena, settings, &examples, &(Queries){.x = examples.x}).values;
    const Matrix actual = fit_and_predict(arena, settings, &scaled, &(Queries){.x = scaled.x}).values;
    for (size_t i = 0; i < expected.rows; i++)
        assert_near(actual.values[i], expected.values[i], 1e-8);
}

TEST(a_constant_target_gives_the_intercept_and_a_warning)
{
    Examples examples = bent_surface(arena, 0);
    double *y = NEW(arena, double, examples.x.rows);
    for (size_t i = 0; i < examples.x.rows; i++)
        y[i] = 0.1;
    examples.y = y;
    Notes notes = {.arena = arena};
    const Variant learner = learner_from(arena, "{type: mars, threshold: 0, prune: false}");
    const Mars *model = fit_learner(arena, &learner, &examples, &notes);
    assert_true(model->count == 1 && model->terms->coefficient == 0.1 && notes.list.count == 1);
    assert_contains(notes.list.items->text, "the same everywhere");
}

TEST(presence_is_the_fit_to_0_and_1_clipped)
{
    Rng rng = rng_seeded(4);
    Examples examples = simulate(arena, &rng, 400, 4, 2, true);
    double *y = NEW(arena, double, examples.x.rows);
    for (size_t i = 0; i < examples.x.rows; i++)
        y[i] = matrix_row(&examples.x, i)[1] + matrix_row(&examples.x, i)[3] > 0;
    examples.y = y;
    const Queries queries = {.x = examples.x};
    const Matrix chances = fit_and_predict(arena, "{type: mars}", &examples, &queries).values;
    examples.type = TARGET_QUANTITY;
    const double *raw = fit_and_predict(arena, "{type: mars}", &examples, &queries).values.values;
    size_t below = 0, above = 0;
    for (size_t i = 0; i < chances.rows; i++) {
        assert_true(matrix_row(&chances, i)[1] == fmin(fmax(raw[i], 0), 1));
        below += raw[i] < 0;
        above += raw[i] > 1;
    }
    assert_true(below > 0 && above > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_step_is_the_best_that_brute_force_finds),
        CASE(pruning_keeps_what_brute_force_keeps),
        CASE(the_coefficients_spell_out_a_surface_made_of_hinges),
        CASE(terms_are_not_taken_for_taxa_when_they_are_as_many),
        CASE(settings_limit_the_terms),
        CASE(units_and_the_scale_of_the_weights_do_not_matter),
        CASE(a_constant_target_gives_the_intercept_and_a_warning),
        CASE(presence_is_the_fit_to_0_and_1_clipped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "engine/base/rng.h"
#include "stages/numerics/expression.h"
#include "tests/support/test.h"

#include <math.h>

/* With x = 3, y = -2, gap missing, and anything else 10. */
static double value_of(Arena *arena, const char *text)
{
    Expression expression;
    Error err;
    assert_ok(expression_parse(arena, text, &expression, &err), err);
    const double x = 3, y = -2, gap = NAN, other = 10;
    const double **operands = NEW(arena, const double *, expression.operand_count);
    for (size_t i = 0; i < expression.operand_count; i++) {
        const char *name = expression.operands[i].name;
        operands[i] = text_equal(name, "x")     ? &x
                      : text_equal(name, "y")   ? &y
                      : text_equal(name, "gap") ? &gap
                                                : &other;
    }
    double out;
    expression_evaluate(arena, &expression, operands, 1, &out);
    return out;
}

TEST(operators_bind_as_in_r)
{
    const struct {
        const char *text;
        double value;
    } cases[] = {
        {"1 + 2 * x", 7},
        {"(1 + 2) * x", 9},
        {"10 - x - 1", 6},
        {"12 / x / 2", 2},
        {"-x ^ 2", -9},
        {"2 ^ x ** 2", 512},
        {"2 ^ -1 * 4", 2},
        {"x - -y", 1},
        {"1e-1 + .5", 0.6},
        {"1e+1-x", 7},
        {"x > 2 and y > 0", 0},
        {"x > 2 | y > 0 & x < 0", 1},
        {"not x < 2", 1},
        {"!(x != 3)", 1},
        {"x >= 3", 1},
        {"x <= y", 0},
        {"x == 1 + 2", 1},
        {"notch + order", 20},
        {"Ulmus.Zelkova + Hippophaë", 20},
        {"\"a b\" + `c/d` + 'e'", 30},
        {"sqrt(x * 3)", 3},
        {"abs(y)", 2},
        {"log(exp(x))", 3},
        {"log10(100)", 2},
        {"round(2.5) + floor(-0.5) + ceil(0.5)", 2},
        {"min(x, y, 0)", -2},
        {"max(x, y)", 3},
        {"sum(x, y, 5)", 6},
        {"mean(x, y, 5)", 2},
        {"ifelse(x > y, 1, gap)", 1},
        {"ifelse(is_missing(gap), 0, gap)", 0},
        {"gap > 1", NAN},
        {"max(gap, 1)", NAN},
        {"gap ^ 0", NAN},
        {"ifelse(gap, 1, 2)", NAN},
        {"not gap", NAN},
        {"sqrt(y)", NAN},
        {"x / 0", NAN},
        {"1 / (x / 0)", NAN},
        {"log(0)", NAN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_near(value_of(arena, cases[i].text), cases[i].value, 1e-15);
}

TEST(quotes_after_a_comparison_hold_text)
{
    Expression expression;
    Error err;
    assert_ok(expression_parse(arena, "biome == 'steppe' or biome != \"desert\" or x == `y` + x", &expression,
                               &err),
              err);
    assert_int_equal(expression.operand_count, 4);
    assert_string_equal(expression.operands[0].equals, "steppe");
    assert_string_equal(expression.operands[1].equals, "desert");
    assert_null(expression.operands[2].equals);
    assert_string_equal(expression.operands[3].name, "y");
}

TEST(mistakes_are_named)
{
    const char *const cases[][2] = {
        {"", "at the end"},
        {"x +", "at the end"},
        {"(x", "expected ')'"},
        {"x)", "never opened"},
        {"Quercus deciduous", "character 9"},
        {"sqr(x)", "did you mean 'sqrt'"},
        {"sqrt(x, y)", "takes 1 value, not 2"},
        {"mean(x)", "two values or more"},
        {"x = 1", "'=='"},
        {"1 < x < 2", "do not chain"},
        {"'x", "never closed"},
        {"2x", "not a number"},
        {"1e999", "not a number"},
    };
    Expression expression;
    Error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(expression_parse(arena, cases[i][0], &expression, &err));
        assert_contains(err.message, cases[i][1]);
    }
    char *deep = NEW(arena, char, 100001);
    for (size_t i = 0; i < 100000; i++)
        deep[i] = '(';
    assert_false(expression_parse(arena, deep, &expression, &err));
    assert_contains(err.message, "100 deep");
}

enum { VALUES = 600 };

/* A random formula in x, and its values worked out directly. */
static const char *random_formula(Arena *arena, Rng *rng, const double *x, size_t depth, double *out)
{
    const size_t form = rng_below(rng, depth ? 7 : 2);
    const double number = (double)rng_below(rng, 9);
    double *right = NEW(arena, double, VALUES);
    const char *a = form < 2 ? "" : random_formula(arena, rng, x, depth - 1, out);
    const char *b = form < 2 ? "" : random_formula(arena, rng, x, depth - 1, right);
    for (size_t i = 0; i < VALUES; i++)
        out[i] = (double[]){x[i],
                            number,
                            out[i] + right[i],
                            out[i] - right[i],
                            out[i] * right[i],
                            out[i] < right[i],
                            fmax(out[i], right[i])}[form];
    return form == 0   ? "x"
           : form == 1 ? text_format(arena, "%g", number)
           : form == 6 ? text_format(arena, "max(%s, %s)", a, b)
                       : text_format(arena, "(%s %c %s)", a, "+-*<"[form - 2], b);
}

TEST(random_formulas_give_what_c_gives)
{
    double x[VALUES], wanted[VALUES] = {0}, got[VALUES];
    for (uint64_t seed = 0; seed < 200; seed++) {
        Rng rng = rng_seeded(seed);
        for (size_t i = 0; i < VALUES; i++)
            x[i] = rng_normal(&rng);
        Expression expression;
        Error err;
        assert_ok(expression_parse(arena, random_formula(arena, &rng, x, 4, wanted), &expression, &err), err);
        expression_evaluate(arena, &expression, (const double *[]){x}, VALUES, got);
        for (size_t i = 0; i < VALUES; i++)
            assert_true(got[i] == wanted[i]);
    }
}

TEST(any_jumble_is_refused_or_evaluated)
{
    const char *const pieces[] = {
        "x", "1", "(", ")", ",", "-", "^", "==", "'", " ", "min(", "ifelse(", "!", "e", "."};
    size_t parsed = 0;
    for (uint64_t seed = 0; seed < 20000; seed++) {
        Rng rng = rng_seeded(seed);
        const char *text = "";
        for (size_t left = rng_below(&rng, 9); left > 0; left--)
            text = text_format(arena, "%s%s", text, pieces[rng_below(&rng, COUNT_OF(pieces))]);
        Expression expression;
        Error err;
        if (expression_parse(arena, text, &expression, &err)) {
            assert_true(!isinf(value_of(arena, text)));
            parsed++;
        }
    }
    assert_true(parsed > 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(operators_bind_as_in_r),
        CASE(quotes_after_a_comparison_hold_text),
        CASE(mistakes_are_named),
        CASE(random_formulas_give_what_c_gives),
        CASE(any_jumble_is_refused_or_evaluated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

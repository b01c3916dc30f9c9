#include "tests/support/trials.h"

#include "tests/support/test.h"

#include <stdio.h>
#include <stdlib.h>

enum { TAXA = 10, CLASSES = 3 };

static const double ROUNDING = 1e-9;

static const Row rows[] = {
#define TRY(...) {.settings = __VA_ARGS__},
#include "tests/unit/learner_settings.def"
#undef TRY
};

void trial_fail(const Trial *trial, const char *format, ...)
{
    char message[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    fail_msg("%s: %s", trial->label, message);
    abort();
}

static bool takes_shares(const Trial *trial)
{
    return trial->row.shares || trial->learner->needs_shares;
}

static void draw_sample(const Trial *trial, double gradient, bool first, Rng *rng, double *out)
{
    double sum = out[TAXA - 1] = first ? 0.2 : 0;
    for (size_t j = 0; j + 1 < TAXA; j++) {
        const double gap = (gradient - ((double)j + 0.5) / CLASSES) / 0.4;
        const double abundance = exp(-gap * gap / 2 + 0.2 * rng_normal(rng));
        sum += out[j] = abundance > 0.05 ? abundance : 0;
    }
    for (size_t j = 0; j < TAXA; j++)
        out[j] *= (takes_shares(trial) ? 1 : 5) / sum;
    if (!takes_shares(trial))
        out[TAXA - 1] = 0.2 * rng_normal(rng);
}

Examples trial_examples(Arena *arena, const Trial *trial, size_t samples, bool noisy, uint64_t seed)
{
    static const char *const taxa[] = {"t1", "t2", "t3", "t4", "t5", "t6", "t7", "t8", "t9", "t10"};
    static const char *const classes[] = {"a", "b", "c"}, *const presence[] = {"0", "1"};
    static const int unequal_classes[] = {0, 1, 2, 0, 1, 2, 0, 2, 0};
    double *y = NEW(arena, double, samples);
    Examples examples = {matrix_zeroed(arena, samples, TAXA),
                         {taxa, TAXA},
                         takes_shares(trial) ? UNITS_PROPORTION : UNITS_OTHER,
                         trial->type,
                         .y = y};
    if (trial->type != TARGET_QUANTITY)
        examples.classes = trial->type == TARGET_CLASSES ? (Names){classes, CLASSES} : (Names){presence, 2};
    Rng rng = rng_seeded(seed);
    for (size_t i = 0; i < samples; i++) {
        double gradient = unequal_classes[i % COUNT_OF(unequal_classes)] + 0.25 + 0.5 * rng_uniform(&rng);
        draw_sample(trial, gradient, i == 0, &rng, matrix_row(&examples.x, i));
        if (noisy && rng_uniform(&rng) < 0.25)
            gradient = CLASSES * rng_uniform(&rng);
        y[i] = trial->type == TARGET_QUANTITY  ? 5 * gradient - 3
               : trial->type == TARGET_CLASSES ? floor(gradient)
                                               : gradient >= 2;
    }
    for (size_t j = 0; noisy && samples > 2 && j < TAXA; j++)
        matrix_row(&examples.x, samples - 1)[j] = matrix_row(&examples.x, 1)[j];
    return examples;
}

Examples with_whole_weights(Arena *arena, const Examples *examples)
{
    Examples weighted = *examples;
    double *weights = NEW(arena, double, examples->x.rows);
    Rng rng = rng_seeded(3);
    for (size_t i = 0; i < examples->x.rows; i++)
        weights[i] = 1 + (double)rng_below(&rng, 3);
    weighted.weights = weights;
    return weighted;
}

Rows rows_of_class(Arena *arena, const Examples *examples, double wanted, bool is)
{
    bool *flags = NEW(arena, bool, examples->x.rows);
    for (size_t i = 0; i < examples->x.rows; i++)
        flags[i] = (examples->y[i] == wanted) == is;
    return rows_flagged(arena, flags, examples->x.rows);
}

static void add_trial(Arena *arena, Trials *trials, Row row, TargetType type)
{
    Trial trial = {text_format(arena, "%s for %s", row.settings, target_type_names[type]), row,
                   .variant = learner_from(arena, row.settings), .type = type};
    trial.learner = learner_of(&trial.variant);
    trial.row.tolerance = fmax(row.tolerance, ROUNDING);
    if (!((row.learns ? row.learns : trial.learner->learns) & 1U << type))
        return;
    if (trial.learner->settle) {
        const Examples examples = trial_examples(arena, &trial, 90, false, 1);
        Error err;
        const Node *settled =
            trial.learner->settle(&(StageCall){.arena = arena}, &trial.variant, &examples, &err);
        REQUIRE(&trial, settled && variant_read(arena, &learner_family, settled, &trial.variant, &err), "%s",
                err.message);
    }
    PUSH(arena, trials, trial);
}

Trials trials_list(Arena *arena)
{
    const char *only = getenv("LEARNER");
    Trials trials = {0};
    for (const Spec *const *spec = learner_family.members; *spec; spec++) {
        if (only && !text_equal(only, (*spec)->name))
            continue;
        VECTOR(Row) own = {0};
        bool has_defaults = false;
        for (size_t i = 0; i < COUNT_OF(rows); i++)
            if (learner_from(arena, rows[i].settings).spec == *spec) {
                PUSH(arena, &own, rows[i]);
                has_defaults |= rows[i].for_defaults;
            }
        if (!has_defaults)
            PUSH(arena, &own, (Row){.settings = text_format(arena, "{type: %s}", (*spec)->name)});
        for (TargetType type = TARGET_CLASSES; type <= TARGET_PRESENCE; type++)
            for (size_t i = 0; i < own.count; i++)
                add_trial(arena, &trials, own.items[i], type);
    }
    assert_true(trials.count > 0);
    return trials;
}

void require_same(const Trial *trial, const char *what, const Predictions *actual,
                  const Predictions *expected, double tolerance)
{
    REQUIRE(trial,
            actual->values.rows == expected->values.rows &&
                actual->values.columns == expected->values.columns,
            "%s: the predictions have the wrong shape", what);
    for (size_t i = 0; i < expected->values.rows; i++) {
        const double *got = matrix_row(&actual->values, i), *wanted = matrix_row(&expected->values, i);
        for (size_t c = 0; c < expected->values.columns; c++)
            REQUIRE(trial,
                    fabs(got[c] - wanted[c]) <= tolerance * fmax(1, fabs(wanted[c])) ||
                        (isnan(got[c]) && isnan(wanted[c])),
                    "%s: query %zu has %.15g, not %.15g", what, i, got[c], wanted[c]);
        const int chosen = predictions_class(actual, i), right = predictions_class(expected, i);
        REQUIRE(trial,
                chosen == right ||
                    (chosen >= 0 && right >= 0 && fabs(wanted[chosen] - wanted[right]) < 2 * tolerance),
                "%s: query %zu has class %d, not %d", what, i, chosen, right);
    }
}

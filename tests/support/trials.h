/* What the conformance suite runs on: every learner, under its defaults and each of its lines in
 * tests/unit/learner_settings.def, for each type of target that it learns. Set LEARNER to run only one. */
#pragma once

#include "tests/support/learning.h"

/* What a line may be excused from, with a comment that says why. The result must still be a valid one. */
enum {
    NOT_EASY = 1,          /* it is too weak to learn the easy problem */
    NOT_COPIES = 2,        /* a whole weight only has an effect, as under a learner that draws */
    NOT_COLUMN_ORDER = 4,  /* it breaks ties between predictors by their order */
    NOT_MISSING_CLASS = 8, /* its classes come from its settings, not from the samples */
};

typedef struct {
    const char *settings;
    bool
        for_defaults; /* it replaces the defaults, where those are incomplete or slow, or need what follows */
    unsigned learns;  /* LEARNS_ flags, if fewer than the learner's */
    bool shares;      /* it needs abundances, although the learner does not always */
    double tolerance; /* of an iterative solver; without it, results must agree to rounding */
    unsigned excused;
} Row;

typedef struct {
    const char *label;
    Row row;
    const LearnerType *learner;
    Variant variant; /* settled */
    TargetType type;
} Trial;

/* Those of one learner and type of target are consecutive. */
typedef VECTOR(Trial) Trials;

Trials trials_list(Arena *arena);

/* Samples along a gradient that the classes `a`, `b` and `c` divide, with gaps between them; `c` is presence.
 * The taxa `t1` to `t9` peak along it in turn, three in each class, and `t10` occurs in the first sample
 * alone. Unless the trial needs abundances, they are scaled up, and `t10` is noise of either sign. With
 * `noisy`, a quarter of the targets are random and the last sample repeats the second. */
Examples trial_examples(Arena *arena, const Trial *trial, size_t samples, bool noisy, uint64_t seed);
/* The same, with whole weights from 1 to 3. */
Examples with_whole_weights(Arena *arena, const Examples *examples);

/* The rows that are, or are not, of that class. */
Rows rows_of_class(Arena *arena, const Examples *examples, double wanted, bool is);

/* Fails the test, naming the trial. */
#define REQUIRE(trial, condition, ...) \
    do { \
        if (!(condition)) \
            trial_fail(trial, __VA_ARGS__); \
    } while (0)
_Noreturn void trial_fail(const Trial *trial, const char *format, ...) PRINTF_LIKE(2, 3);

/* Values must agree as in assert_near(), and so must the classes, where the tolerance cannot tip them. */
void require_same(const Trial *trial, const char *what, const Predictions *actual,
                  const Predictions *expected, double tolerance);

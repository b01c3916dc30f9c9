/* All that naive Bayes needs to know of the samples. */
#pragma once

#include "stages/learners/learner.h"

typedef enum { GAUSSIAN, MULTINOMIAL, BERNOULLI } Distribution;

/* The matrices are classes by predictors, and have no rows unless their distribution is wanted. */
typedef struct {
    size_t classes;
    double *totals;                         /* of weight */
    Matrix means, squares /* about them */; /* Gaussian; a constant column's squares are exactly 0 */
    Matrix sums, lowest /* one row, negative where any value is */; /* multinomial */
    Matrix occurrences;                                             /* Bernoulli */
} Tally;

/* `distributions` has a bit for each that is wanted. */
Tally tally_new(Arena *arena, const Examples *examples, unsigned distributions);
Tally tally_copy(Arena *arena, const Tally *tally);
/* `weights` is for all the examples, or NULL for ones. */
void tally_add(Arena *scratch, Tally *tally, const Examples *examples, Rows rows, const double *weights);
/* Adds one Tally to another. */
void tally_merge(void *tally, const void *other);
/* As if every class had the same total weight. */
Tally tally_balanced(Arena *arena, const Tally *tally);
/* A predictor that has a negative value, or NOT_FOUND. Only the multinomial looks for them. */
size_t tally_first_negative(const Tally *tally);

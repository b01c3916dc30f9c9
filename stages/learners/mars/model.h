/* A sum of products of hinge functions. */
#pragma once

#include "stages/learners/learner.h"

/* max(0, x - knot) if it rises, else max(0, knot - x). */
typedef struct {
    size_t column;
    double knot;
    bool rises;
} Hinge;

ALWAYS_INLINE double hinge_at(Hinge hinge, double x)
{
    const double height = hinge.rises ? x - hinge.knot : hinge.knot - x;
    return height > 0 ? height : 0;
}

/* A product of hinges, each on another predictor. The intercept has none. */
typedef struct {
    const Hinge *hinges;
    size_t degree;
    double coefficient;
} Term;

typedef struct {
    const Term *terms; /* the intercept comes first */
    size_t count;
} Mars;

/* These are a LearnerType's functions, and `fitted` is a Mars. For presence the sum is clipped to 0-1. */
void mars_predict(const void *fitted, const Queries *queries, const Predictions *out, Arena *scratch);
void mars_save(const void *fitted, Writer *to);
const void *mars_load(Reader *from);
Table mars_coefficients(Arena *arena, const void *fitted, const Examples *examples);

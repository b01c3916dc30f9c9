/* From the outputs of machines to probabilities. */
#pragma once

#include "stages/numerics/matrix.h"

/* The log-odds of a pair's first class are slope x output + intercept. */
typedef struct {
    double slope, intercept;
} Sigmoid;

/* Platt scaling, from held-out outputs and labels of 1 and -1. The slope is never negative. */
Sigmoid sigmoid_fit(const double *outputs, const double *labels, const double *weights, size_t count);
double sigmoid_chance(Sigmoid sigmoid, double output);

/* The probabilities of the classes that agree best with `pairwise`, whose element (i, j) is the chance of i
 * given that the class is i or j. `work` has the same shape. */
void couple_pairs(const Matrix *pairwise, const Matrix *work, double *chances);

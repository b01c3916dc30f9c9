/* The log loss of the samples' scores, and its derivatives by them. */
#pragma once

#include "stages/learners/logistic/hessian.h"

typedef struct {
    /* If the loss is multinomial, one for each sample. Otherwise one for each of its scores too, negative for
     * that of its own class. */
    Matrix weights;
    const uint32_t *own; /* each sample's score, if the loss is multinomial */
} Targets;

/* At the scores plus that share of the changes. */
double loss_of_scores(const Hessian *hessian, const Targets *targets, const Matrix *scores, double share,
                      const Matrix *changes);
/* Sets the residuals, and the Hessian's chances and curvatures. */
void loss_differentiate(const Hessian *hessian, const Targets *targets, const Matrix *scores,
                        const Matrix *residuals);

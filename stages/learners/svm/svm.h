/* Support vector machines. Stages reach them as the learner `svm`; this header is for the learner's own
 * files, and for code that wants a machine's raw outputs, such as a one-class profile of some presences. */
#pragma once

#include "stages/learners/learner.h"
#include "stages/learners/svm/kernel.h"
#include "stages/learners/svm/probability.h"

typedef enum { SVM_CLASSIFY, SVM_REGRESS, SVM_ONE_CLASS } SvmMethod;

typedef struct {
    SvmMethod method;
    Kernel kernel;
    double cost;    /* not for one class */
    double epsilon; /* for regression, in standard deviations of the target */
    double nu;      /* for one class */
    double tolerance;
    bool calibrate; /* for classes: fit the sigmoids, which takes five more fits of each machine */
} SvmSettings;

/* To classify there is a machine for each pair of the classes seen, in the order (0, 1), (0, 2) ... (1, 2)
 * ..., whose output is positive for the first of the two. The other methods have one machine. */
typedef struct {
    size_t count;
    const uint32_t *vectors; /* ascending rows of the model's `vectors` */
    const double *coefficients;
    double bias;
    Sigmoid sigmoid;
} Machine;

typedef struct {
    SvmMethod method;
    Kernel kernel;
    const double *origin; /* of the vectors and queries; see kernel_origin() */
    Matrix vectors;
    const Machine *machines;
    size_t machine_count;
    Rows classes; /* those seen in training, if classifying */
    bool calibrated;
} Svm;

/* One class learns from every example, whatever its `y`, which may be NULL. A fit that does not converge
 * says so in `notes`. */
bool svm_train(Arena *arena, const SvmSettings *settings, const Examples *examples, Notes *notes, Svm *out,
               Error *err);
/* A row for each machine and a column for each row of `x`, of which there should be a few hundred at most.
 * The output of one class is positive inside it. */
Matrix svm_outputs(Arena *arena, const Svm *svm, const Matrix *x);

/* The learner's functions of the same names; `fitted` is an Svm. */
void svm_predict(const void *fitted, const Queries *queries, const Predictions *out, Arena *scratch);
void svm_save(const void *fitted, Writer *to);
const void *svm_load(Reader *from);

/* A network's layers, and the passes through them. */
#pragma once

#include "engine/base/compiler.h"
#include "engine/base/rng.h"
#include "stages/learners/mlp/arithmetic.h"
#include "stages/numerics/matrix.h"

typedef struct {
    size_t inputs, units;
    /* A hidden layer has a row for each input, so that inputs of zero are skipped. The output layer has too
     * few units to fill a vector, and has a row for each of those. */
    Sheet weights;
    Sheet biases; /* one row */
} Layer;

typedef struct {
    Layer *layers; /* the hidden ones, of which there is at least one, then the output layer */
    size_t count;
    Activation activation;
    bool
        classifies; /* the outputs are a softmax, and the loss is cross-entropy, not half the squared error */
} Network;

/* `sizes` are the inputs, then the units of each of `count` layers. All weights are zero. */
Network network_new(Arena *arena, const size_t *sizes, size_t count, Activation activation, bool classifies);
/* Uniform, in the range of Glorot & Bengio (2010). */
void network_randomise(const Network *network, Rng *rng);
void network_save(const Network *network, Writer *to);
Network network_load(Reader *from);

/* Each row of `x` as a sum of the first layer's rows. */
const Sum *network_inputs(Arena *arena, const Matrix *x);

/* Room for a pass of up to some number of samples. */
typedef struct {
    Sheet *outputs; /* of each layer: a row for each sample, but in the output layer a column */
    Sheet *errors;  /* the loss's slope with respect to each hidden layer's sums */
    Sum *by_input;  /* for each input, the samples that have it */
} Pass;

Pass pass_for_prediction(Arena *arena, const Network *network, size_t samples);
Pass pass_for_training(Arena *arena, const Network *network, size_t samples);

typedef struct {
    size_t count;
    const Sum *inputs;
    const float *targets; /* a quantity, or the number of an output */
    const float *shares;  /* of each sample in the loss */
} Minibatch;

/* Returns the outputs, a column for each sample. It needs no targets or shares. */
const Sheet *network_forward(const Network *network, const Minibatch *batch, const Pass *pass);
/* Returns the loss, and puts its gradient in the weights and biases of a network of the same shape. */
double network_gradient(const Network *network, const Minibatch *batch, const Pass *pass,
                        const Network *gradient);

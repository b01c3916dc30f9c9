#include "stages/learners/mlp/descent.h"

#include <math.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

typedef struct {
    const Network *network;
    const Schedule *schedule;
    Network gradient, mean, mean_square;
    double mean_bias, square_bias; /* the part of each running mean that is still its starting zero */
    Pass pass;
    uint32_t *order;
    Sum *inputs; /* these three are the current batch's */
    float *targets, *shares;
} Descent;

static Network zeros_like(Arena *arena, const Network *network)
{
    size_t *sizes = NEW(arena, size_t, network->count + 1);
    sizes[0] = network->layers[0].inputs;
    for (size_t l = 0; l < network->count; l++)
        sizes[l + 1] = network->layers[l].units;
    return network_new(arena, sizes, network->count, network->activation, network->classifies);
}

static void take_step(Descent *descent, size_t samples)
{
    descent->mean_bias *= ADAM_MEAN_DECAY;
    descent->square_bias *= ADAM_SQUARE_DECAY;
    const float rate =
        (float)(descent->schedule->learning_rate * sqrt(1 - descent->square_bias) / (1 - descent->mean_bias));
    const float penalty = (float)(descent->schedule->alpha / (double)samples);
    for (size_t l = 0; l < descent->network->count; l++) {
        const Layer *layer = &descent->network->layers[l], *gradient = &descent->gradient.layers[l];
        const Layer *mean = &descent->mean.layers[l], *square = &descent->mean_square.layers[l];
        adam_update((AdamStep){rate, penalty}, &gradient->weights, &mean->weights, &square->weights,
                    &layer->weights);
        adam_update((AdamStep){rate, 0}, &gradient->biases, &mean->biases, &square->biases, &layer->biases);
    }
}

/* Returns the mean loss, penalty included. */
static double run_epoch(Descent *descent, const Minibatch *all, size_t batch_size)
{
    double loss = 0, batches = 0, squares = 0;
    for (size_t first = 0; first < all->count; first += batch_size) {
        const size_t count = all->count - first < batch_size ? all->count - first : batch_size;
        for (size_t i = 0; i < count; i++) {
            const size_t sample = descent->order[first + i];
            descent->inputs[i] = all->inputs[sample];
            descent->targets[i] = all->targets[sample];
            descent->shares[i] = all->shares[sample] / (float)count;
        }
        const Minibatch batch = {count, descent->inputs, descent->targets, descent->shares};
        loss +=
            (double)count * network_gradient(descent->network, &batch, &descent->pass, &descent->gradient);
        take_step(descent, count);
        batches++;
    }
    for (size_t l = 0; l < descent->network->count; l++)
        squares += sheet_sum_of_squares(&descent->network->layers[l].weights);
    return (loss + batches * descent->schedule->alpha * squares / 2) / (double)all->count;
}

static DescentOutcome run_epochs(Descent *descent, const Minibatch *all, size_t batch_size, Rng *rng)
{
    const Schedule *schedule = descent->schedule;
    double least = INFINITY;
    for (size_t epoch = 0, idle = 0; epoch < schedule->epochs; epoch++) {
        rng_shuffle(rng, descent->order, all->count);
        const double loss = run_epoch(descent, all, batch_size);
        if (!isfinite(loss))
            return DESCENT_DIVERGED;
        idle = loss < least - schedule->tolerance ? 0 : idle + 1;
        least = fmin(least, loss);
        if (idle > schedule->patience)
            return DESCENT_SETTLED;
    }
    return DESCENT_UNFINISHED;
}

DescentOutcome network_descend(Arena *scratch, const Network *network, const Minibatch *all,
                               const Schedule *schedule, Rng *rng)
{
    const size_t batch_size = schedule->batch_size < all->count ? schedule->batch_size : all->count;
    Descent descent = {.network = network,
                       .schedule = schedule,
                       .gradient = zeros_like(scratch, network),
                       .mean = zeros_like(scratch, network),
                       .mean_square = zeros_like(scratch, network),
                       .mean_bias = 1,
                       .square_bias = 1,
                       .pass = pass_for_training(scratch, network, batch_size),
                       .order = NEW_UNSET(scratch, uint32_t, all->count),
                       .inputs = NEW_UNSET(scratch, Sum, batch_size),
                       .targets = NEW_UNSET(scratch, float, batch_size),
                       .shares = NEW_UNSET(scratch, float, batch_size)};
    for (uint32_t i = 0; i < all->count; i++)
        descent.order[i] = i;
#ifdef __x86_64__
    /* The weights of unused inputs decay into subnormal numbers, which are many times slower on x86. */
    const unsigned mode = _MM_GET_FLUSH_ZERO_MODE();
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
    const DescentOutcome outcome = run_epochs(&descent, all, batch_size, rng);
#ifdef __x86_64__
    _MM_SET_FLUSH_ZERO_MODE(mode);
#endif
    return outcome;
}

#include "stages/learners/mlp/network.h"

#include <math.h>

Network network_new(Arena *arena, const size_t *sizes, size_t count, Activation activation, bool classifies)
{
    Layer *layers = NEW(arena, Layer, count);
    for (size_t l = 0; l < count; l++) {
        const size_t inputs = sizes[l], units = sizes[l + 1];
        const Sheet weights =
            l + 1 < count ? sheet_zeroed(arena, inputs, units) : sheet_zeroed(arena, units, inputs);
        layers[l] = (Layer){inputs, units, weights, sheet_zeroed(arena, 1, units)};
    }
    return (Network){layers, count, activation, classifies};
}

static void randomise(const Sheet *sheet, size_t columns, double bound, Rng *rng)
{
    for (size_t i = 0; i < sheet->rows; i++)
        for (size_t j = 0; j < columns; j++)
            sheet_row(sheet, i)[j] = (float)(bound * (2 * rng_uniform(rng) - 1));
}

void network_randomise(const Network *network, Rng *rng)
{
    const double spread = network->activation == ACTIVATION_LOGISTIC ? 2 : 6;
    for (size_t l = 0; l < network->count; l++) {
        const Layer *layer = &network->layers[l];
        const double bound = sqrt(spread / (double)(layer->inputs + layer->units));
        randomise(&layer->weights, l + 1 < network->count ? layer->units : layer->inputs, bound, rng);
        randomise(&layer->biases, layer->units, bound, rng);
    }
}

void network_save(const Network *network, Writer *to)
{
    write_size(to, network->activation);
    write_size(to, network->classifies);
    write_size(to, network->count);
    for (const Layer *layer = network->layers; layer < network->layers + network->count; layer++) {
        write_size(to, layer->inputs);
        write_size(to, layer->units);
        const Sheet sheets[] = {layer->weights, layer->biases};
        for (size_t s = 0; s < COUNT_OF(sheets); s++) {
            write_size(to, sheets[s].rows);
            write_size(to, sheets[s].width);
            WRITE_ARRAY(to, sheets[s].values, sheets[s].rows * sheets[s].width);
        }
    }
}

static Sheet sheet_load(Reader *from)
{
    const size_t rows = read_count(from), width = read_count(from);
    return (Sheet){rows, width, read_array(from, rows * width, sizeof(float))};
}

Network network_load(Reader *from)
{
    Network network = {.activation = (Activation)read_size(from)};
    network.classifies = read_size(from);
    network.count = read_count(from);
    network.layers = NEW(from->arena, Layer, network.count);
    for (Layer *layer = network.layers; layer < network.layers + network.count; layer++) {
        layer->inputs = read_count(from);
        layer->units = read_count(from);
        layer->weights = sheet_load(from);
        layer->biases = sheet_load(from);
    }
    return network;
}

const Sum *network_inputs(Arena *arena, const Matrix *x)
{
    size_t filled = 0;
    for (size_t i = 0; i < x->rows * x->columns; i++)
        filled += x->values[i] != 0;
    Sum *sums = NEW(arena, Sum, x->rows);
    Term *next = NEW_UNSET(arena, Term, filled + 1); /* a zero is written too, and then written over */
    for (size_t i = 0; i < x->rows; i++) {
        const double *row = matrix_row(x, i);
        sums[i].terms = next;
        for (uint32_t j = 0; j < x->columns; j++) {
            *next = (Term){j, (float)row[j]};
            next += row[j] != 0;
        }
        sums[i].count = (size_t)(next - sums[i].terms);
    }
    return sums;
}

Pass pass_for_prediction(Arena *arena, const Network *network, size_t samples)
{
    const size_t last = network->count - 1;
    const Pass pass = {.outputs = NEW(arena, Sheet, network->count)};
    for (size_t l = 0; l < last; l++)
        pass.outputs[l] = sheet_zeroed(arena, samples, network->layers[l].units);
    pass.outputs[last] = sheet_zeroed(arena, network->layers[last].units, samples);
    return pass;
}

Pass pass_for_training(Arena *arena, const Network *network, size_t samples)
{
    Pass pass = pass_for_prediction(arena, network, samples);
    pass.errors = NEW(arena, Sheet, network->count - 1);
    for (size_t l = 0; l + 1 < network->count; l++)
        pass.errors[l] = sheet_zeroed(arena, samples, network->layers[l].units);
    const size_t inputs = network->layers[0].inputs,
                 room = samples | 8; /* not a power of two, for the cache */
    Term *terms = NEW_UNSET(arena, Term, inputs * room);
    pass.by_input = NEW(arena, Sum, inputs);
    for (size_t j = 0; j < inputs; j++)
        pass.by_input[j].terms = terms + j * room;
    return pass;
}

/* The part of a sheet that a batch fills. */
static Sheet first_rows(Sheet sheet, const Minibatch *batch)
{
    sheet.rows = batch->count;
    return sheet;
}

const Sheet *network_forward(const Network *network, const Minibatch *batch, const Pass *pass)
{
    const size_t last = network->count - 1;
    Sheet below = {0};
    for (size_t l = 0; l < last; l++) {
        const Layer *layer = &network->layers[l];
        const Sheet outputs = first_rows(pass->outputs[l], batch);
        if (l == 0)
            combine_sparse(batch->inputs, &layer->weights, &outputs);
        else
            combine_dense(below.values, below.width, 1, &layer->weights, &outputs);
        activate(network->activation, layer->biases.values, layer->units, &outputs);
        below = outputs;
    }
    const Layer *layer = &network->layers[last];
    const Sheet *outputs = &pass->outputs[last];
    multiply_rows(&layer->weights, &below, outputs);
    for (size_t unit = 0; unit < layer->units; unit++) {
        float *row = sheet_row(outputs, unit);
        const float bias = layer->biases.values[unit];
        for (size_t i = 0; i < batch->count; i++)
            row[i] += bias;
    }
    if (network->classifies)
        softmax_columns(outputs);
    return outputs;
}

/* Returns the loss, and turns the outputs into its slopes with respect to the output layer's sums. */
static double compare_with_targets(const Network *network, const Minibatch *batch, const Sheet *outputs,
                                   float *bias_slopes)
{
    double loss = 0;
    for (size_t i = 0; i < batch->count; i++) {
        if (network->classifies) {
            float *chance = &sheet_row(outputs, (size_t)batch->targets[i])[i];
            loss -= batch->shares[i] * logf(*chance);
            *chance -= 1;
        } else {
            const float error = outputs->values[i] -= batch->targets[i];
            loss += batch->shares[i] * error * error / 2;
        }
    }
    for (size_t unit = 0; unit < outputs->rows; unit++) {
        float *row = sheet_row(outputs, unit), sum = 0;
        for (size_t i = 0; i < batch->count; i++)
            sum += row[i] *= batch->shares[i];
        bias_slopes[unit] = sum;
    }
    return loss;
}

static void turn_inputs(const Minibatch *batch, size_t inputs, Sum *restrict by_input)
{
    for (size_t j = 0; j < inputs; j++)
        by_input[j].count = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        const Sum sample = batch->inputs[i];
        for (const Term *term = sample.terms; term < sample.terms + sample.count; term++) {
            Sum *sum = &by_input[term->row];
            sum->terms[sum->count++] = (Term){i, term->factor};
        }
    }
}

double network_gradient(const Network *network, const Minibatch *batch, const Pass *pass,
                        const Network *gradient)
{
    const size_t last = network->count - 1;
    const Sheet *misses = network_forward(network, batch, pass);
    const double loss = compare_with_targets(network, batch, misses, gradient->layers[last].biases.values);
    Sheet outputs = first_rows(pass->outputs[last - 1], batch),
          errors = first_rows(pass->errors[last - 1], batch);
    combine_dense(misses->values, misses->width, 1, &outputs, &gradient->layers[last].weights);
    combine_dense(misses->values, 1, misses->width, &network->layers[last].weights, &errors);
    for (size_t l = last - 1; l > 0; l--) {
        deactivate(network->activation, &outputs, &errors, gradient->layers[l].biases.values);
        outputs = first_rows(pass->outputs[l - 1], batch);
        combine_dense(outputs.values, 1, outputs.width, &errors, &gradient->layers[l].weights);
        multiply_rows(&errors, &network->layers[l].weights, &pass->errors[l - 1]);
        errors = first_rows(pass->errors[l - 1], batch);
    }
    deactivate(network->activation, &outputs, &errors, gradient->layers[0].biases.values);
    turn_inputs(batch, network->layers[0].inputs, pass->by_input);
    combine_sparse(pass->by_input, &errors, &gradient->layers[0].weights);
    return loss;
}

#include "stages/learners/mlp/network.h"
#include "tests/support/africa.h"
#include "tests/support/learning.h"
#include "tests/support/test.h"

static double activation_by_definition(Activation activation, double x)
{
    if (activation == ACTIVATION_RELU)
        return fmax(x, 0);
    return activation == ACTIVATION_TANH ? tanh(x) : 1 / (1 + exp(-x));
}

enum { MOST_UNITS = 250 };

/* One sample's loss, in double precision. */
static double loss_by_definition(const Network *network, const double *inputs, float target)
{
    double values[2][MOST_UNITS] = {{0}};
    for (size_t l = 0; l < network->count; l++) {
        const Layer *layer = &network->layers[l];
        const bool hidden = l + 1 < network->count;
        for (size_t unit = 0; unit < layer->units; unit++) {
            double sum = layer->biases.values[unit];
            for (size_t j = 0; j < layer->inputs; j++)
                sum += inputs[j] *
                       (hidden ? sheet_row(&layer->weights, j)[unit] : sheet_row(&layer->weights, unit)[j]);
            values[l % 2][unit] = hidden ? activation_by_definition(network->activation, sum) : sum;
        }
        inputs = values[l % 2];
    }
    if (!network->classifies)
        return pow(inputs[0] - target, 2) / 2;
    double total = 0;
    for (size_t unit = 0; unit < network->layers[network->count - 1].units; unit++)
        total += exp(inputs[unit]);
    return log(total) - inputs[(size_t)target];
}

typedef struct {
    Network network, gradient;
    Matrix x;
    Minibatch batch;
} Trial;

static double batch_loss(const Trial *trial)
{
    double loss = 0;
    for (size_t i = 0; i < trial->x.rows; i++)
        loss += trial->batch.shares[i] *
                loss_by_definition(&trial->network, matrix_row(&trial->x, i), trial->batch.targets[i]);
    return loss;
}

static Trial random_trial(Arena *arena, Rng *rng, Activation activation, bool classifies)
{
    const size_t layers = 2 + rng_below(rng, 3), samples = 1 + rng_below(rng, 35);
    size_t sizes[5];
    for (size_t l = 0; l < layers; l++)
        sizes[l] = 1 + rng_below(rng, l == 1 ? MOST_UNITS : 40);
    sizes[layers] = classifies ? 2 + rng_below(rng, 18) : 1;
    Trial trial = {.network = network_new(arena, sizes, layers, activation, classifies),
                   .gradient = network_new(arena, sizes, layers, activation, classifies),
                   .x = matrix_zeroed(arena, samples, sizes[0])};
    network_randomise(&trial.network, rng);
    float *targets = NEW(arena, float, samples), *shares = NEW(arena, float, samples);
    for (size_t i = 0; i < samples; i++) {
        for (size_t j = 0; j < sizes[0]; j++)
            matrix_row(&trial.x, i)[j] = rng_uniform(rng) < 0.6 ? 0 : rng_normal(rng);
        targets[i] = classifies ? (float)rng_below(rng, sizes[layers]) : (float)rng_normal(rng);
        shares[i] = (float)rng_uniform(rng);
    }
    trial.batch = (Minibatch){samples, network_inputs(arena, &trial.x), targets, shares};
    return trial;
}

/* Padding is probed too: its gradient must be zero, or it would grow into further units. */
static void assert_slopes(const Trial *trial, Rng *rng, const Sheet *values, const Sheet *slopes)
{
    for (size_t probe = 0; probe < 5; probe++) {
        const size_t at = rng_below(rng, values->rows * values->width);
        const float value = values->values[at], above = value + 1e-6F, below = value - 1e-6F;
        values->values[at] = above;
        const double high = batch_loss(trial);
        values->values[at] = below;
        const double low = batch_loss(trial);
        values->values[at] = value;
        assert_near(slopes->values[at], (high - low) / ((double)above - below), 2e-5);
    }
}

TEST(gradients_match_finite_differences)
{
    Rng rng = rng_seeded(1);
    for (size_t turn = 0; turn < 60; turn++) {
        const Trial trial = random_trial(arena, &rng, (Activation)(turn % 3), turn % 2);
        const Pass pass = pass_for_training(arena, &trial.network, trial.x.rows + rng_below(&rng, 20));
        assert_near(network_gradient(&trial.network, &trial.batch, &pass, &trial.gradient),
                    batch_loss(&trial), 1e-5);
        for (size_t l = 0; l < trial.network.count; l++) {
            const Layer *layer = &trial.network.layers[l], *slopes = &trial.gradient.layers[l];
            assert_slopes(&trial, &rng, &layer->weights, &slopes->weights);
            assert_slopes(&trial, &rng, &layer->biases, &slopes->biases);
        }
    }
}

TEST(is_as_accurate_as_scikit_learn)
{
    const Africa africa = africa_load(arena);
    const Variant variant =
        learner_from(arena, "{type: mlp, hidden: 200, activation: relu, alpha: 0.0174366429, "
                            "learning_rate: 0.0001, batch_size: 32, epochs: 123}");
    const LearnerType *mlp = learner_of(&variant);
    const size_t seeds = 5;
    double correct = 0;
    for (size_t seed = 0; seed < seeds; seed++) {
        const void *fitted;
        Error err;
        assert_ok(
            mlp->fit(&(Fit){arena, variant.options, &africa.training, rng_seeded(seed), NULL}, &fitted, &err),
            err);
        const Predictions predictions =
            learner_predict(arena, mlp, fitted, &africa.test, africa.training.classes.count);
        for (size_t i = 0; i < africa.test.x.rows; i++)
            correct += predictions_class(&predictions, i) == africa.test_y[i];
    }
    assert_near(correct / (double)(seeds * africa.test.x.rows), 0.762763, 0.02);
}

/* A saddle, which no straight line follows, far from zero and in large units. */
static Examples saddle(Arena *arena, uint64_t seed, double scale)
{
    Rng rng = rng_seeded(seed);
    const Matrix x = matrix_unset(arena, 300, 2);
    double *y = NEW(arena, double, x.rows);
    for (size_t i = 0; i < x.rows; i++) {
        const double u = 2 * rng_uniform(&rng) - 1, v = 2 * rng_uniform(&rng) - 1;
        matrix_row(&x, i)[0] = scale * u;
        matrix_row(&x, i)[1] = scale * v;
        y[i] = 5000 + 300 * u * v;
    }
    return (Examples){.x = x, .type = TARGET_QUANTITY, .y = y};
}

static double error_on_saddle(Arena *arena, const char *settings)
{
    const Examples training = saddle(arena, 1, 1), test = saddle(arena, 2, 1);
    const Predictions predictions = fit_and_predict(arena, settings, &training, &(Queries){.x = test.x});
    double squares = 0;
    for (size_t i = 0; i < test.x.rows; i++)
        squares += pow(predictions.values.values[i] - test.y[i], 2);
    return sqrt(squares / (double)test.x.rows);
}

/* Its standard deviation is 100. */
TEST(learns_a_curved_quantity_unless_the_penalty_forbids)
{
    assert_true(error_on_saddle(arena, "{type: mlp}") < 10);
    assert_true(error_on_saddle(arena, "{type: mlp, hidden: [20, 10], activation: tanh}") < 10);
    assert_true(error_on_saddle(arena, "{type: mlp, alpha: 100}") > 90);
}

TEST(says_when_it_stops_short_or_diverges)
{
    const Examples modest = saddle(arena, 1, 1), huge = saddle(arena, 1, 1e30);
    const Variant patient = learner_from(arena, "{type: mlp}"),
                  hasty = learner_from(arena, "{type: mlp, epochs: 20}");
    Notes notes = {.arena = arena};
    fit_learner(arena, &patient, &modest, &notes);
    assert_int_equal(notes.list.count, 0);
    fit_learner(arena, &hasty, &modest, &notes);
    assert_int_equal(notes.list.count, 1);
    assert_int_equal(notes.list.items[0].level, NOTE_WARNING);
    assert_contains(notes.list.items[0].text, "did not converge in 20 epochs");
    assert_contains(fit_failure(arena, &patient, &huge), "diverged");
}

TEST(needs_a_hidden_layer)
{
    Variant variant;
    Error err;
    assert_false(
        variant_read(arena, &learner_family, node_literal(arena, "{type: mlp, hidden: []}"), &variant, &err));
    assert_contains(err.message, "from 1 to 20 layers");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(gradients_match_finite_differences),
        CASE(is_as_accurate_as_scikit_learn),
        CASE(learns_a_curved_quantity_unless_the_penalty_forbids),
        CASE(says_when_it_stops_short_or_diverges),
        CASE(needs_a_hidden_layer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

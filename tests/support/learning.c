#include "tests/support/learning.h"

#include "tests/support/test.h"

Variant learner_from(Arena *arena, const char *settings)
{
    Variant learner = {0};
    Error err;
    assert_ok(variant_read(arena, &learner_family, node_literal(arena, settings), &learner, &err), err);
    return learner;
}

const void *fit_learner(Arena *arena, const Variant *learner, const Examples *examples, Notes *notes)
{
    const void *fitted = NULL;
    Error err;
    assert_ok(learner_of(learner)->fit(&(Fit){arena, learner->options, examples, rng_seeded(1), notes},
                                       &fitted, &err),
              err);
    return fitted;
}

const char *fit_failure(Arena *arena, const Variant *learner, const Examples *examples)
{
    const void *fitted = NULL;
    Error err = {""};
    assert_false(learner_of(learner)->fit(&(Fit){arena, learner->options, examples, rng_seeded(1), NULL},
                                          &fitted, &err));
    return text_copy(arena, err.message);
}

Predictions fit_and_predict(Arena *arena, const char *settings, const Examples *examples,
                            const Queries *queries)
{
    const Variant learner = learner_from(arena, settings);
    return learner_predict(arena, learner_of(&learner), fit_learner(arena, &learner, examples, NULL), queries,
                           examples_outputs(examples));
}

static Predictions copy_predictions(Arena *arena, const Predictions *predictions)
{
    return (Predictions){
        matrix_copy(arena, &predictions->values),
        predictions->classes ? COPY(arena, int, predictions->classes, predictions->values.rows) : NULL};
}

static void keep_refit(const Batch *batch, const Refit *refit)
{
    const Deliveries *kept = batch->context;
    Delivered *item = &kept->items[refit->setting * batch->folds.count + refit->fold];
    item->deliveries++;
    if (refit->failure) {
        item->failure = text_copy(kept->arena, refit->failure);
        return;
    }
    item->test = copy_predictions(kept->arena, &refit->test);
    if (batch->extra)
        item->extra = copy_predictions(kept->arena, &refit->extra);
    if (batch->wants_fitted && refit->fitted) {
        const Rows rows = batch->folds.items[refit->fold].test;
        const Queries test = {.x =
                                  matrix_take_rows(kept->arena, &batch->examples->x, rows.items, rows.count)};
        item->from_fitted = learner_predict(kept->arena, kept->learner, refit->fitted, &test,
                                            examples_outputs(batch->examples));
    }
}

const Deliveries *keep_deliveries(Arena *arena, const LearnerType *learner, Batch *batch)
{
    Deliveries *kept = NEW(arena, Deliveries, 1);
    *kept = (Deliveries){arena, learner, NEW(arena, Delivered, batch->option_count * batch->folds.count)};
    batch->deliver = keep_refit;
    batch->context = kept;
    return kept;
}

#include "stages/learners/transfer/components.h"

#include "stages/numerics/paired_test.h"
#include "stages/numerics/resample.h"

size_t components_count(const void *options)
{
    const NumberOrWord components = ((const ComponentOptions *)options)->components;
    return components.word == UNSET_CHOICE ? (size_t)components.number : 0;
}

size_t components_largest(const void *const *options, size_t count)
{
    size_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t components = components_count(options[i]);
        if (components == 0)
            return 0;
        largest = components > largest ? components : largest;
    }
    return largest;
}

size_t components_most(const void *options)
{
    const size_t most = (size_t)((const ComponentOptions *)options)->max_components;
    return components_count(options) > most ? components_count(options) : most;
}

bool components_check(const void *options, Error *err)
{
    const NumberOrWord components = ((const ComponentOptions *)options)->components;
    if (components.word == UNSET_CHOICE && components.number != floor(components.number))
        return fail(err, "'components' must be a whole number or auto, not %g", components.number);
    return true;
}

const char *components_exhausted(Arena *arena, size_t extracted)
{
    return text_format(arena,
                       "The training samples hold only %zu component%s; asking for more changes nothing.",
                       extracted, plural(extracted));
}

static const void *with_components(Arena *arena, const LearnerType *learner, const void *options,
                                   size_t count)
{
    ComponentOptions *copy = arena_copy(arena, options, 1, learner->spec.options_size);
    copy->components = (NumberOrWord){UNSET_CHOICE, (double)count};
    return copy;
}

static void keep_error(const Batch *batch, const Refit *refit)
{
    matrix_row(batch->context, refit->setting + 1)[refit->fold] =
        refit->failure ? NAN : batch->examples->y[refit->fold] - refit->test.values.values[0];
}

/* A row for each number of components. Row 0 has the errors of the plain mean. */
static Matrix leave_one_out_errors(Arena *arena, const LearnerType *learner, const void *options,
                                   const Examples *examples)
{
    const size_t samples = examples->x.rows, most = components_most(options);
    const void **settings = NEW(arena, const void *, most);
    for (size_t i = 0; i < most; i++)
        settings[i] = with_components(arena, learner, options, i + 1);
    Matrix errors = matrix_unset(arena, most + 1, samples);
    double sum = 0;
    for (size_t i = 0; i < samples; i++)
        sum += examples->y[i];
    for (size_t i = 0; i < samples; i++)
        errors.values[i] = examples->y[i] - sum / (double)samples;
    learner_refit(learner, &(Batch){examples, settings, most, folds_leave_one_out(arena, samples),
                                    .deliver = keep_error, .context = &errors});
    return errors;
}

static double chance_of_gain(const Matrix *errors, size_t component)
{
    return paired_test_normal(
        (PairedErrors){matrix_row(errors, component - 1), matrix_row(errors, component), errors->columns});
}

static size_t choose(const LearnerType *learner, const ComponentOptions *options, const Examples *examples,
                     Notes *notes)
{
    Arena *scratch = arena_create();
    const Matrix errors = leave_one_out_errors(scratch, learner, options, examples);
    const size_t most = errors.rows - 1;
    size_t chosen = 0;
    while (chosen < most && chance_of_gain(&errors, chosen + 1) <= options->significance)
        chosen++;
    if (chosen == 0)
        note_warning(
            notes,
            "Even the first component does not predict left-out samples significantly better than their mean "
            "does (p = %.2g); the model has that one component, and is not to be trusted.",
            chance_of_gain(&errors, 1));
    else
        note(notes,
             "Chose %zu component%s by van der Voet's test on leave-one-out errors (p = %.2g; %s); every "
             "refit keeps that number.",
             chosen, plural(chosen), chance_of_gain(&errors, chosen),
             chosen == most
                 ? "max_components allows no more"
                 : text_format(scratch, "for one more, p = %.2g", chance_of_gain(&errors, chosen + 1)));
    arena_destroy(scratch);
    return chosen ? chosen : 1;
}

const void *components_decided(Arena *arena, const LearnerType *learner, const Fit *fit)
{
    if (components_count(fit->options))
        return fit->options;
    return with_components(arena, learner, fit->options,
                           choose(learner, fit->options, fit->examples, fit->notes));
}

const Node *components_settle(const StageCall *call, const Variant *learner, const Examples *examples,
                              Error *err)
{
    if (components_count(learner->options))
        return learner->settings;
    Training training; /* so that unfit data is refused once, and not by each refit */
    if (!training_prepare(call->arena, examples, &training, err))
        return NULL;
    const size_t chosen = choose(learner_of(learner), learner->options, examples, call->notes);
    return node_with(call->arena, learner->settings, "components", node_number(call->arena, (double)chosen));
}

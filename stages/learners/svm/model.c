/* What a trained model does: predict, and be stored. */
#include "stages/learners/svm/svm.h"

#include "stages/numerics/extremes.h"

Matrix svm_outputs(Arena *arena, const Svm *svm, const Matrix *x)
{
    enum { BAND = 16 }; /* vectors at a time, whose kernel values stay in the nearest cache */
    static const uint32_t first_twice[2]; /* for a lone query, whose products would be summed otherwise */
    const Matrix moved = measured_from(arena, svm->origin, x);
    const Points queries =
        points_from_rows(arena, &moved, x->rows == 1 ? (Rows){first_twice, 2} : rows_all(arena, x->rows));
    const Matrix outputs = matrix_unset(arena, svm->machine_count, x->rows);
    for (size_t m = 0; m < svm->machine_count; m++)
        for (size_t i = 0; i < x->rows; i++)
            matrix_row(&outputs, m)[i] = svm->machines[m].bias;
    Matrix values = matrix_unset(arena, BAND, queries.by_predictor.columns);
    size_t *next = NEW(arena, size_t, svm->machine_count);
    for (size_t first = 0; first < svm->vectors.rows; first += BAND) {
        values.rows = fewer(svm->vectors.rows - first, BAND);
        const Matrix vectors = matrix_slice(&svm->vectors, first, values.rows);
        kernel_rows(&svm->kernel, &vectors, &queries, &values);
        for (size_t m = 0; m < svm->machine_count; m++) {
            const Machine *machine = &svm->machines[m];
            for (; next[m] < machine->count && machine->vectors[next[m]] < first + BAND; next[m]++)
                vector_add(matrix_row(&outputs, m), machine->coefficients[next[m]],
                           matrix_row(&values, machine->vectors[next[m]] - first), x->rows);
        }
    }
    return outputs;
}

/* Room to work out one query, for the classes seen in training. */
typedef struct {
    double *votes, *chances;
    Matrix pairwise, work;
} Ballot;

static void hold_ballot(const Svm *svm, const Matrix *outputs, size_t query, const Ballot *ballot)
{
    /* No pair is ever quite certain, which keeps the coupling well posed. */
    const double doubt = 1e-7;
    const size_t classes = svm->classes.count;
    for (size_t c = 0; c < classes; c++)
        ballot->votes[c] = 0;
    for (size_t first = 0, m = 0; first < classes; first++)
        for (size_t second = first + 1; second < classes; second++, m++) {
            const double output = matrix_row(outputs, m)[query];
            const double chance =
                svm->calibrated ? sigmoid_chance(svm->machines[m].sigmoid, output) : output > 0;
            ballot->votes[output > 0 ? first : second]++;
            matrix_row(&ballot->pairwise, first)[second] = fmin(fmax(chance, doubt), 1 - doubt);
            matrix_row(&ballot->pairwise, second)[first] = 1 - matrix_row(&ballot->pairwise, first)[second];
        }
    couple_pairs(&ballot->pairwise, &ballot->work, ballot->chances);
}

static void classify(const Svm *svm, const Matrix *outputs, const Predictions *out, Arena *scratch)
{
    const size_t classes = svm->classes.count;
    const Ballot ballot = {NEW(scratch, double, classes), NEW(scratch, double, classes),
                           matrix_zeroed(scratch, classes, classes),
                           matrix_zeroed(scratch, classes, classes)};
    for (size_t i = 0; i < out->values.rows; i++) {
        hold_ballot(svm, outputs, i, &ballot);
        double *chances = matrix_row(&out->values, i);
        for (size_t c = 0; c < out->values.columns; c++)
            chances[c] = 0;
        size_t winner = 0;
        for (size_t c = 0; c < classes; c++) {
            chances[svm->classes.items[c]] = ballot.chances[c];
            winner = ballot.votes[c] > ballot.votes[winner] ? c : winner;
        }
        if (out->classes)
            out->classes[i] = (int)svm->classes.items[winner];
    }
}

void svm_predict(const void *fitted, const Queries *queries, const Predictions *out, Arena *scratch)
{
    const Svm *svm = fitted;
    const Matrix outputs = svm_outputs(scratch, svm, &queries->x);
    if (svm->method == SVM_CLASSIFY) {
        classify(svm, &outputs, out, scratch);
        return;
    }
    for (size_t i = 0; i < queries->x.rows; i++) {
        const double output = outputs.values[i];
        double *values = matrix_row(&out->values, i);
        if (out->values.columns == 1) {
            values[0] = output;
            continue;
        }
        values[1] = svm->method == SVM_ONE_CLASS ? sigmoid_chance(svm->machines->sigmoid, output)
                                                 : fmin(fmax(output, 0), 1);
        values[0] = 1 - values[1];
    }
}

void svm_save(const void *fitted, Writer *to)
{
    const Svm *svm = fitted;
    write_size(to, svm->method);
    write_size(to, svm->kernel.type);
    write_number(to, svm->kernel.gamma);
    write_number(to, svm->kernel.offset);
    write_size(to, svm->kernel.degree);
    matrix_save(&svm->vectors, to);
    write_size(to, svm->origin != NULL);
    if (svm->origin)
        WRITE_ARRAY(to, svm->origin, svm->vectors.columns);
    write_size(to, svm->classes.count);
    WRITE_ARRAY(to, svm->classes.items, svm->classes.count);
    write_size(to, svm->calibrated);
    write_size(to, svm->machine_count);
    for (const Machine *machine = svm->machines; machine < svm->machines + svm->machine_count; machine++) {
        write_size(to, machine->count);
        WRITE_ARRAY(to, machine->vectors, machine->count);
        WRITE_ARRAY(to, machine->coefficients, machine->count);
        write_number(to, machine->bias);
        write_number(to, machine->sigmoid.slope);
        write_number(to, machine->sigmoid.intercept);
    }
}

const void *svm_load(Reader *from)
{
    Svm *svm = NEW(from->arena, Svm, 1);
    svm->method = (SvmMethod)read_size(from);
    svm->kernel.type = (KernelType)read_size(from);
    svm->kernel.gamma = read_number(from);
    svm->kernel.offset = read_number(from);
    svm->kernel.degree = read_size(from);
    svm->vectors = matrix_load(from);
    svm->origin = read_size(from) ? READ_ARRAY(from, double, svm->vectors.columns) : NULL;
    svm->classes.count = read_count(from);
    svm->classes.items = READ_ARRAY(from, uint32_t, svm->classes.count);
    svm->calibrated = read_size(from);
    svm->machine_count = read_count(from);
    Machine *machines = NEW(from->arena, Machine, svm->machine_count);
    for (Machine *machine = machines; machine < machines + svm->machine_count; machine++) {
        machine->count = read_count(from);
        machine->vectors = READ_ARRAY(from, uint32_t, machine->count);
        machine->coefficients = READ_ARRAY(from, double, machine->count);
        machine->bias = read_number(from);
        machine->sigmoid.slope = read_number(from);
        machine->sigmoid.intercept = read_number(from);
    }
    svm->machines = machines;
    return svm;
}

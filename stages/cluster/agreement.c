#include "stages/cluster/agreement.h"

#include "stages/figures/figure.h"
#include "stages/learners/method/refit_log.h"
#include "stages/learners/rules/budget.h"

enum { SIZES_SHOWN = 100 };
/* The columns of a fold's sums. Those of the prunings follow. */
enum { TESTED, SMALL_RIGHT, LARGE_RIGHT, FIRST_PRUNING };

typedef struct {
    const Validation *validation;
    size_t sizes;
    Matrix sums; /* of the test samples' weights, for each fold */
    RefitLog log;
} Job;

/* For each node, the weight of the test samples that pass through it and are of its class. */
static const double *rightly_at_nodes(Arena *arena, const Tree *tree, const Examples *examples, Rows test)
{
    size_t *classes = NEW_UNSET(arena, size_t, tree->values.rows);
    for (size_t i = 0; i < tree->values.rows; i++)
        classes[i] = tree_class(tree, i);
    double *rightly = NEW(arena, double, tree->values.rows);
    for (size_t i = 0; i < test.count; i++) {
        const size_t row = test.items[i], class = (size_t)examples->y[row];
        for (size_t at = 0;;) {
            const TreeNode *node = &tree->nodes[at];
            rightly[at] += classes[at] == class ? examples_weight(examples, row) : 0;
            if (!node->left)
                break;
            at = node->left + (matrix_row(&examples->x, row)[node->column] > node->threshold);
        }
    }
    return rightly;
}

/* Of the leaves that those splits make, or with NULL of the tree's own. */
static double sum_at_leaves(const Tree *tree, const bool *splits, const double *values)
{
    double sum = values[0];
    for (size_t i = 0; i < tree->values.rows; i++) {
        const size_t left = tree->nodes[i].left;
        if (splits ? splits[i] : left != 0)
            sum += values[left] + values[left + 1] - values[i];
    }
    return sum;
}

static void add_sums(const Rules *rules, const Examples *examples, Rows rows, size_t sizes, double *sums)
{
    Arena *scratch = arena_create(), *of_size = arena_create();
    for (size_t i = 0; i < rows.count; i++)
        sums[TESTED] += examples_weight(examples, rows.items[i]);
    sums[SMALL_RIGHT] =
        sum_at_leaves(&rules->small, NULL, rightly_at_nodes(scratch, &rules->small, examples, rows));
    const double *rightly = rightly_at_nodes(scratch, &rules->large, examples, rows);
    sums[LARGE_RIGHT] = sum_at_leaves(&rules->large, NULL, rightly);
    const Budgets *budgets = budgets_find(scratch, &rules->large, sizes, 1);
    for (size_t i = 0; i < sizes; i++, arena_clear(of_size))
        sums[FIRST_PRUNING + i] =
            sum_at_leaves(&rules->large, budgets_splits(of_size, budgets, i + 1), rightly);
    arena_destroy(of_size);
    arena_destroy(scratch);
}

static void score_fold(void *context, const Refit *refit, const Fitted *fitted)
{
    const Job *job = context;
    if (refit_log_add(&job->log, refit->fold, refit))
        add_sums(fitted->state, job->validation->examples, job->validation->folds.items[refit->fold].test,
                 job->sizes, matrix_row(&job->sums, refit->fold));
}

static Agreement agreement_at(const double *fitted, const double *held_out, size_t column, size_t leaves)
{
    return (Agreement){(double)leaves, fitted[column] / fitted[TESTED], held_out[column] / held_out[TESTED]};
}

bool agreements_measure(Arena *arena, const Method *method, const Rules *rules, const Validation *validation,
                        Notes *notes, Agreements *out, Error *err)
{
    const Examples *examples = validation->examples;
    const size_t budget = (size_t)((const RulesOptions *)method->learner.options)->leaves,
                 large = tree_leaves(&rules->large), shown = large < SIZES_SHOWN ? large : SIZES_SHOWN,
                 sizes = shown > budget ? shown : budget, folds = validation->folds.count;
    Job job = {validation, sizes, matrix_zeroed(arena, folds, FIRST_PRUNING + sizes),
               refit_log_new(arena, folds)};
    method_refit(method, &(Refits){.examples = examples,
                                   .folds = validation->folds,
                                   .wants_fitted = true,
                                   .deliver = score_fold,
                                   .context = &job});
    const size_t failed = refit_log_close(&job.log, 0, folds, notes);
    if (failed != NOT_FOUND)
        return fail(err, "without fold %zu: %s", failed + 1, job.log.failures[failed]);
    double *fitted = NEW(arena, double, job.sums.columns), *held_out = NEW(arena, double, job.sums.columns);
    add_sums(rules, examples, rows_all(arena, examples->x.rows), sizes, fitted);
    for (size_t fold = 0; fold < folds; fold++)
        vector_add(held_out, 1, matrix_row(&job.sums, fold), job.sums.columns);
    Agreement *pruned = NEW(arena, Agreement, sizes);
    for (size_t i = 0; i < sizes; i++)
        pruned[i] = agreement_at(fitted, held_out, FIRST_PRUNING + i, i + 1);
    *out = (Agreements){agreement_at(fitted, held_out, SMALL_RIGHT, tree_leaves(&rules->small)),
                        agreement_at(fitted, held_out, LARGE_RIGHT, large), pruned, sizes};
    return true;
}

static void add_columns(Arena *arena, Table *table, const Agreement *rows)
{
    double *leaves = table_add_numbers(arena, table, "leaves"),
           *fitted = table_add_numbers(arena, table, "fitted"),
           *held_out = table_add_numbers(arena, table, "held_out");
    for (size_t i = 0; i < table->rows; i++) {
        leaves[i] = rows[i].leaves;
        fitted[i] = rows[i].fitted;
        held_out[i] = rows[i].held_out;
    }
}

void agreements_write(const StageCall *call, const Agreements *agreements, size_t budget)
{
    static const char *const trees[] = {"rules", "pruned", "large"};
    const Agreement rows[] = {agreements->small, agreements->pruned[budget - 1], agreements->large};
    Table summary = {.rows = COUNT_OF(rows)}, sizes = {.rows = agreements->pruned_count};
    table_add(call->arena, &summary, (Column){.name = "tree", .texts = trees});
    add_columns(call->arena, &summary, rows);
    add_columns(call->arena, &sizes, agreements->pruned);
    stage_table(call, "summary", &summary);
    stage_table(call, "sizes", &sizes);
    summary.rows = 1;
    stage_table(call, "chosen", &summary);
    figure_add(call,
               &(Figure){.name = "sizes",
                         .title = "Agreement against the size of the tree",
                         .caption =
                             "Lines are the best prunings of the large tree. Points are the rules, which a "
                             "search improved. Only the held-out share says how they do on new samples.",
                         .x_label = "Leaves",
                         .y_label = "Share of samples that agree",
                         LAYERS({MARK_LINE, "sizes", .x = "leaves", .y = "fitted", .key = "fitted"},
                                {MARK_LINE, "sizes", .x = "leaves", .y = "held_out", .key = "held out"},
                                {MARK_POINTS, "chosen", .x = "leaves", .y = "fitted", .key = "fitted"},
                                {MARK_POINTS, "chosen", .x = "leaves", .y = "held_out", .key = "held out"})});
}

/* mars, tree and forest beside their peers in R, on the oak's fixed folds. */
#include "stages/numerics/scores.h"
#include "tests/support/learning.h"
#include "tests/support/test.h"

static Table reference(Arena *arena, const char *name)
{
    return read_csv(arena, shared_path(arena, text_format(arena, "reference/sdm/oak_h11_%s.csv", name)));
}

typedef enum { UNWEIGHTED, BALANCED, AS_MOPA } Weighting;

/* mopa rounds the ratio of the weights to tenths. */
static const double *weights_as_mopa(Arena *arena, const Examples *examples)
{
    double presences = 0, *weights = NEW(arena, double, examples->x.rows);
    for (size_t i = 0; i < examples->x.rows; i++)
        presences += examples->y[i];
    for (size_t i = 0; i < examples->x.rows; i++)
        weights[i] =
            examples->y[i] == 1 ? round(10 * ((double)examples->x.rows - presences) / presences) : 10;
    return weights;
}

static Pairs held_out(Arena *arena, const char *settings, Weighting weighting)
{
    static const char *const bands[] = {"bio2", "bio4", "bio9", "bio15", "bio18", "bio19"};
    const Table table = reference(arena, "table");
    const Examples all = {.x = matrix_unset(arena, table.rows, COUNT_OF(bands)),
                          .predictors = {bands, COUNT_OF(bands)},
                          .type = TARGET_PRESENCE,
                          .y = numbers_of(&table, "presence"),
                          .classes = {(const char *const[]){"0", "1"}, 2},
                          .balanced = weighting == BALANCED};
    for (size_t cell = 0; cell < all.x.rows * all.x.columns; cell++)
        all.x.values[cell] = numbers_of(&table, bands[cell % all.x.columns])[cell / all.x.columns];
    const double *folds = numbers_of(&table, "fold");
    double *predicted = numbers_missing(arena, table.rows);
    bool *trains = NEW(arena, bool, table.rows);
    for (int fold = 1; fold <= 10; fold++) {
        for (size_t i = 0; i < table.rows; i++)
            trains[i] = folds[i] != fold;
        Examples training = examples_take(arena, &all, rows_flagged(arena, trains, table.rows));
        if (weighting == AS_MOPA)
            training.weights = weights_as_mopa(arena, &training);
        const Matrix chances = fit_and_predict(arena, settings, &training, &(Queries){.x = all.x}).values;
        for (size_t i = 0; i < table.rows; i++)
            predicted[i] = trains[i] ? predicted[i] : matrix_row(&chances, i)[1];
    }
    return (Pairs){all.y, predicted, NULL, table.rows};
}

static const char pruned_tree[] = "{type: tree, cp: 0.01, min_split: 20, min_leaf: 7}";

TEST(each_is_within_a_hundredth_of_its_peers_auc_or_better)
{
    const struct {
        const char *settings, *peer;
        Weighting weighting;
    } cases[] = {{"{type: mars}", "earth", AS_MOPA},
                 {"{type: mars}", "earth", BALANCED},
                 {"{type: mars}", "earth_unweighted", UNWEIGHTED},
                 {pruned_tree, "rpart", AS_MOPA},
                 {pruned_tree, "rpart", BALANCED},
                 {"{type: forest}", "ranger", AS_MOPA}};
    const Table scores = reference(arena, "scores");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Pairs pairs = held_out(arena, cases[i].settings, cases[i].weighting);
        const double ours = presence_scores(arena, pairs).of[METRIC_AUC];
        const Table peer = rows_where(arena, &scores, "learner", cases[i].peer);
        const double theirs = numbers_of(&peer, "auc_rank")[0];
        print_message("%s: AUC %.4f, %s %.4f\n", cases[i].settings, ours, cases[i].peer, theirs);
        assert_true(ours >= theirs - 0.01);
    }
}

TEST(the_pruned_tree_gives_the_predictions_of_rpart_barring_ties)
{
    const Pairs ours = held_out(arena, pruned_tree, AS_MOPA);
    const Table theirs = reference(arena, "heldout");
    /* In fold 7, splits on bio2, bio9 and bio18 gain just the same, and the choice moves two samples. */
    for (size_t i = 0; i < ours.count; i++) {
        const double id = numbers_of(&theirs, "id")[i];
        if (id != 393 && id != 496)
            assert_near(ours.predicted[i], numbers_of(&theirs, "rpart")[i], 1e-7);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(each_is_within_a_hundredth_of_its_peers_auc_or_better),
        CASE(the_pruned_tree_gives_the_predictions_of_rpart_barring_ties),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

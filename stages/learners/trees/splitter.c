#include "stages/learners/trees/splitter.h"

#include <math.h>

/* Gains closer than this share of a node's impurity are equal, so that rounding does not choose a split. */
static const double tie = 1e-10;

Splitter splitter_new(Arena *arena, const TreeTask *task)
{
    const size_t samples = task->ranks->samples, columns = task->ranks->count;
    const Splitter splitter = {.task = task,
                               .by_class = task->classes && (task->classes != 2 || task->rule.entropy),
                               .lister = lister_new(arena, task->ranks),
                               .samples = NEW_UNSET(arena, Sample, samples),
                               .columns = NEW_UNSET(arena, uint32_t, columns),
                               .picks = NEW_UNSET(arena, uint32_t, columns),
                               .tallies = NEW(arena, ClassTally, task->classes),
                               .present = NEW_UNSET(arena, uint32_t, task->classes)};
    for (uint32_t c = 0; c < columns; c++)
        splitter.columns[c] = c;
    double total = 0;
    for (size_t i = 0; i < samples; i++)
        total += task->weights[i];
    const double units = ldexp(1, 60 - ilogb(total));
    for (size_t i = 0; i < samples; i++) {
        const Weight weight = (Weight)(task->weights[i] * units);
        splitter.samples[i] = (Sample){.weight = weight > 0 ? weight : 1,
                                       .class_number = splitter.by_class ? (size_t)task->y[i] : 0};
    }
    return splitter;
}

static bool weigh_classes(Splitter *splitter, Rows rows, double *shares)
{
    const size_t classes = splitter->task->classes;
    ClassTally *tallies = splitter->tallies;
    for (size_t c = 0; c < classes; c++)
        tallies[c].total = 0;
    Weight weight = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const Sample sample = splitter->samples[rows.items[i]];
        tallies[sample.class_number].total += sample.weight;
        weight += sample.weight;
    }
    size_t present = 0;
    for (uint32_t c = 0; c < classes; c++) {
        shares[c] = (double)tallies[c].total / (double)weight;
        splitter->present[present] = c;
        present += tallies[c].total > 0;
    }
    splitter->weight = weight;
    splitter->present_count = present;
    return present > 1;
}

static bool weigh_quantity(Splitter *splitter, Rows rows, double *value)
{
    /* Measuring from one of the values keeps the digits that differ, and the mean of equal values exact. */
    const double *y = splitter->task->y, origin = y[rows.items[0]];
    Weight weight = 0;
    double sum = 0;
    bool differ = false;
    for (size_t i = 0; i < rows.count; i++) {
        const uint32_t row = rows.items[i];
        weight += splitter->samples[row].weight;
        sum += (double)splitter->samples[row].weight * (y[row] - origin);
        differ |= y[row] != origin;
    }
    splitter->weight = weight;
    value[0] = splitter->mean = origin + sum / (double)weight;
    if (splitter->task->classes) {
        value[1] = splitter->mean < 0 ? 0 : splitter->mean > 1 ? 1 : splitter->mean;
        value[0] = 1 - value[1];
    }
    return differ;
}

bool splitter_weigh(Splitter *splitter, Rows rows, double *value)
{
    return splitter->by_class ? weigh_classes(splitter, rows, value) : weigh_quantity(splitter, rows, value);
}

ALWAYS_INLINE void prepare_classes(Splitter *splitter)
{
    const bool entropy = splitter->task->rule.entropy;
    const double weight = (double)splitter->weight;
    splitter->impurity = splitter->concentration = 0;
    for (size_t i = 0; i < splitter->present_count; i++) {
        ClassTally *tally = &splitter->tallies[splitter->present[i]];
        const double total = (double)tally->total, share = total / weight;
        tally->scale = entropy ? 1 / share : 1;
        tally->pull = 2 * tally->scale * share;
        splitter->concentration += tally->scale * share * share;
        splitter->impurity += entropy ? -total * log(share) : total * (1 - share);
    }
}

ALWAYS_INLINE void prepare_quantity(Splitter *splitter)
{
    const Rows rows = splitter->lister.rows;
    const double *y = splitter->task->y, mean = splitter->mean;
    double squares = 0;
    for (size_t i = 0; i < rows.count; i++) {
        Sample *sample = &splitter->samples[rows.items[i]];
        const double deviation = y[rows.items[i]] - mean;
        sample->deviation = (double)sample->weight * deviation;
        squares += sample->deviation * deviation;
    }
    splitter->impurity = squares;
}

/* Cut i sends entries i and above to the right. A scan passes from the last entry down to cut `lowest`, and
 * considers the cuts from `highest` on. */
typedef struct {
    size_t column;
    const double *values;
    size_t count, highest, lowest;
} Scan;

ALWAYS_INLINE bool parts_values(const Scan *scan, const Entry *entries, size_t cut)
{
    return cut <= scan->highest && scan->values[entries[cut].place] != scan->values[entries[cut - 1].place];
}

ALWAYS_INLINE void accept(Splitter *splitter, const Scan *scan, size_t cut, double gain)
{
    const Entry *entries = splitter->lister.entries;
    const double low = scan->values[entries[cut - 1].place], high = scan->values[entries[cut].place];
    const double middle = low / 2 + high / 2;
    splitter->best = (Split){true, scan->column, entries[cut].place, middle < high ? middle : low, gain};
    splitter->bar = gain + tie * splitter->impurity;
}

/* With W the node's weight, L and R the two sides' and S the right side's sum of deviations, the sum of
 * squares falls by W S^2 / (L R). Comparing products saves dividing. */
ALWAYS_INLINE void scan_quantity(Splitter *splitter, const Scan *scan)
{
    const Entry *entries = splitter->lister.entries;
    const Sample *samples = splitter->samples;
    const Weight weight = splitter->weight;
    double sum = 0, bar = splitter->bar / (double)weight;
    Weight right = 0;
    for (size_t cut = scan->count; cut >= scan->lowest; cut--) {
        const Sample *sample = &samples[entries[cut].row];
        right += sample->weight;
        sum += sample->deviation;
        const double sides = (double)right * (double)(weight - right);
        if (__builtin_expect(sum * sum > bar * sides, false) && parts_values(scan, entries, cut)) {
            accept(splitter, scan, cut, (double)weight * (sum * sum / sides));
            bar = splitter->bar / (double)weight;
        }
    }
}

ALWAYS_INLINE double weighted_log(Weight part, double whole)
{
    return part ? (double)part * log((double)part / whole) : 0;
}

ALWAYS_INLINE double class_gain(const Splitter *splitter, Weight right_weight)
{
    const double right = (double)right_weight, left = (double)(splitter->weight - right_weight);
    double sum = 0;
    for (size_t i = 0; i < splitter->present_count; i++) {
        const ClassTally *tally = &splitter->tallies[splitter->present[i]];
        if (splitter->task->rule.entropy) {
            sum += weighted_log(tally->right, right) + weighted_log(tally->total - tally->right, left);
        } else {
            const double excess = (double)tally->right * left - (double)(tally->total - tally->right) * right;
            sum += excess * excess;
        }
    }
    return splitter->task->rule.entropy ? splitter->impurity + sum : sum / (left * right * (left + right));
}

/* With r the weight of a class on the right and p its share of the node, Gini's gain is W / (L R) times the
 * sum of (r - R p)^2. Scaling each term by 1 / p gives Pearson's chi-squared, which the gain in entropy never
 * exceeds. Expanded, that sum takes one update for each sample however many classes there are, and the gain
 * itself is worked out only where the sum says that it may be the best. */
ALWAYS_INLINE void scan_classes(Splitter *splitter, const Scan *scan)
{
    const Entry *entries = splitter->lister.entries;
    const Sample *samples = splitter->samples;
    ClassTally *tallies = splitter->tallies;
    for (size_t i = 0; i < splitter->present_count; i++)
        tallies[splitter->present[i]].right = 0;
    const Weight weight = splitter->weight;
    const double concentration = splitter->concentration;
    double squares = 0, pull = 0, bar = splitter->bar / (double)weight;
    Weight right = 0;
    for (size_t cut = scan->count; cut >= scan->lowest; cut--) {
        const Sample sample = samples[entries[cut].row];
        ClassTally *tally = &tallies[sample.class_number];
        squares += tally->scale * (double)sample.weight * (double)(2 * tally->right + sample.weight);
        pull += tally->pull * (double)sample.weight;
        tally->right += sample.weight;
        right += sample.weight;
        const double needed = pull - (double)right * concentration + bar * (double)(weight - right);
        if (__builtin_expect(squares > (double)right * needed, false) && parts_values(scan, entries, cut)) {
            const double gain = class_gain(splitter, right);
            if (gain > splitter->bar) {
                accept(splitter, scan, cut, gain);
                bar = splitter->bar / (double)weight;
            }
        }
    }
}

/* Narrows a scan to the one cut at a threshold `along` the way from the node's least value to its greatest.
 */
static double fix_threshold(const Lister *lister, Scan *scan, double along)
{
    const Entry *entries = lister->entries;
    const double least = scan->values[entries[scan->count == lister->rows.count].place];
    const double greatest = scan->values[entries[scan->count].place];
    const double drawn = (1 - along) * least + along * greatest;
    const double threshold = drawn >= least && drawn < greatest ? drawn : least;
    size_t cut = scan->count + 1;
    while (cut > 1 && scan->values[entries[cut - 1].place] > threshold)
        cut--;
    scan->highest = cut < scan->highest ? cut : scan->highest;
    scan->lowest = cut > scan->lowest ? cut : scan->lowest;
    return threshold;
}

ALWAYS_INLINE void try_column(Splitter *splitter, size_t column, Rng *rng)
{
    const SplitRule *rule = &splitter->task->rule;
    /* Drawn whether needed or not, so that the stream does not depend on which columns are sparse. */
    const double along = rule->random_thresholds ? rng_uniform(rng) : 0;
    const size_t count = lister_list(&splitter->lister, column);
    if (count < rule->min_leaf)
        return;
    const size_t on_floor = splitter->lister.rows.count - count;
    Scan scan = {.column = column,
                 .values = splitter->task->ranks->columns[column].values,
                 .count = count,
                 .highest = count + 1 - rule->min_leaf,
                 .lowest = 1 + (on_floor < rule->min_leaf ? rule->min_leaf - on_floor : 0)};
    const double threshold = rule->random_thresholds ? fix_threshold(&splitter->lister, &scan, along) : 0;
    if (splitter->by_class)
        scan_classes(splitter, &scan);
    else
        scan_quantity(splitter, &scan);
    if (rule->random_thresholds && splitter->best.column == column)
        splitter->best.threshold = threshold;
}

ALWAYS_INLINE void swap_columns(uint32_t *columns, size_t a, size_t b)
{
    const uint32_t column = columns[a];
    columns[a] = columns[b];
    columns[b] = column;
}

VECTORIZED static void search(Splitter *splitter, Rng *rng)
{
    if (splitter->by_class)
        prepare_classes(splitter);
    else
        prepare_quantity(splitter);
    const SplitRule *rule = &splitter->task->rule;
    const size_t count = splitter->task->ranks->count;
    splitter->best = (Split){0};
    /* A split that gains nothing is still taken: the next may gain from it. */
    splitter->bar = -splitter->impurity;
    size_t tried = 0;
    /* Nothing can beat a split that leaves no impurity. */
    while (tried < count &&
           (!splitter->best.found || (tried < rule->tries && splitter->bar < splitter->impurity))) {
        const size_t pick = rule->random_columns ? tried + rng_below(rng, count - tried) : tried;
        splitter->picks[tried] = (uint32_t)pick;
        swap_columns(splitter->columns, tried, pick);
        try_column(splitter, splitter->columns[tried++], rng);
    }
    for (uint32_t i = 0; i < tried; i++) {
        splitter->columns[i] = i;
        splitter->columns[splitter->picks[i]] = splitter->picks[i];
    }
}

Split splitter_search(Splitter *splitter, Rng *rng)
{
    search(splitter, rng);
    const TreeTask *task = splitter->task;
    Split best = splitter->best;
    best.gain = best.gain > 0 ? best.gain * (!task->classes        ? 1
                                             : !splitter->by_class ? 2
                                             : task->rule.entropy  ? M_LOG2E
                                                                   : 1)
                              : 0;
    return best;
}

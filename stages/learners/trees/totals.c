#include "stages/learners/trees/totals.h"

#include <math.h>

Totals totals_new(Arena *arena, const TreeTask *task, Rows rows)
{
    const size_t samples = task->ranks->samples;
    const Totals totals = {.task = task,
                           .by_class = task->classes > 0,
                           .min_leaf = task->rule.min_leaf,
                           .samples = NEW_UNSET(arena, Sample, samples),
                           .classes = NEW(arena, ClassTotal, task->classes),
                           .present = NEW_UNSET(arena, uint32_t, task->classes)};
    double sum = 0;
    for (size_t i = 0; i < rows.count; i++)
        sum += task->weights[rows.items[i]];
    const double units = ldexp(1, 60 - ilogb(sum));
    for (size_t i = 0; i < rows.count; i++) {
        const uint32_t row = rows.items[i];
        const Weight weight = (Weight)(task->weights[row] * units);
        totals.samples[row] = (Sample){.weight = weight + (weight == 0),
                                       .class_number = totals.by_class ? (uint32_t)task->y[row] : 0};
    }
    return totals;
}

static bool weigh_classes(Totals *totals, const Weight *by_class, double *shares)
{
    const size_t count = totals->task->classes;
    ClassTotal *classes = totals->classes;
    Weight weight = 0;
    for (size_t c = 0; c < count; c++)
        weight += classes[c].total = by_class[c];
    size_t present = 0;
    for (uint32_t c = 0; c < count; c++) {
        shares[c] = classes[c].share = (double)classes[c].total / (double)weight;
        totals->present[present] = c;
        present += classes[c].total > 0;
    }
    totals->weight = weight;
    totals->present_count = present;
    return present > 1;
}

static bool weigh_quantity(Totals *totals, Rows rows, double *value)
{
    /* Measuring from one of the values keeps the digits that differ, and the mean of equal values exact. */
    const double *y = totals->task->y, origin = y[rows.items[0]];
    Weight weight = 0;
    double sum = 0, least = origin, greatest = origin;
    for (size_t i = 0; i < rows.count; i++) {
        const uint32_t row = rows.items[i];
        weight += totals->samples[row].weight;
        sum += (double)totals->samples[row].weight * (y[row] - origin);
        least = y[row] < least ? y[row] : least;
        greatest = y[row] > greatest ? y[row] : greatest;
    }
    const double rounded = origin + sum / (double)weight;
    const double mean = rounded < least ? least : rounded > greatest ? greatest : rounded;
    totals->weight = weight;
    totals->mean = mean;
    totals->farthest = greatest - mean > mean - least ? greatest - mean : mean - least;
    *value = mean;
    return least < greatest;
}

bool totals_weigh(Totals *totals, Rows rows, const Weight *by_class, double *value)
{
    totals->count = rows.count;
    return totals->by_class ? weigh_classes(totals, by_class, value) : weigh_quantity(totals, rows, value);
}

void totals_part_classes(const Totals *totals, const Weight *on_right, Weight *left, Weight *right)
{
    for (size_t c = 0, count = totals->task->classes; c < count; c++) {
        const Weight total = totals->classes[c].total, own = on_right[c] & -(Weight)(total > 0);
        right[c] = own;
        left[c] = total - own;
    }
}

static double entropy_term(Weight part, Weight whole)
{
    return part && part != whole ? (double)part * log((double)whole / (double)part) : 0;
}

void totals_prepare(Totals *totals, Rows rows)
{
    const bool entropy = totals->task->rule.entropy;
    const double *y = totals->task->y, mean = totals->mean;
    double impurity = 0, concentration = 0;
    for (size_t i = 0; !totals->by_class && i < rows.count; i++) {
        Sample *sample = &totals->samples[rows.items[i]];
        const double deviation = y[rows.items[i]] - mean;
        sample->deviation = (double)sample->weight * deviation;
        impurity += sample->deviation * deviation;
    }
    for (size_t i = 0; i < totals->present_count; i++) {
        ClassTotal *class = &totals->classes[totals->present[i]];
        class->scale = entropy ? 1 / class->share : 1;
        concentration += class->scale * class->share * class->share;
        impurity += entropy ? entropy_term(class->total, totals->weight)
                            : class->share * (double)(totals->weight - class->total);
    }
    totals->impurity = impurity;
    totals->concentration = concentration;
}

/* Leaving samples out never adds to a side's impurity times its weight. */
double totals_entropy_bound(const Totals *totals, const Side *smaller, const Side *larger)
{
    double remaining = 0;
    for (size_t i = 0; i < totals->present_count; i++) {
        const uint32_t c = totals->present[i];
        remaining +=
            entropy_term(smaller->by_class[c], smaller->weight) +
            entropy_term(totals->classes[c].total - larger->by_class[c], totals->weight - larger->weight);
    }
    return totals->impurity - remaining;
}

double totals_gain(const Totals *totals, const Side *right)
{
    if (totals->task->rule.entropy)
        return totals_entropy_bound(totals, right, right);
    const double weight = (double)totals->weight;
    const double on_right = (double)right->weight, on_left = (double)(totals->weight - right->weight);
    if (!totals->by_class)
        return weight * (right->deviation * right->deviation / (on_left * on_right));
    double sum = 0;
    for (size_t i = 0; i < totals->present_count; i++) {
        const uint32_t c = totals->present[i];
        const double excess = (double)right->by_class[c] * on_left -
                              (double)(totals->classes[c].total - right->by_class[c]) * on_right;
        sum += excess * excess;
    }
    return sum / (on_left * on_right * weight);
}

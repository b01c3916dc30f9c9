/* What `evaluate` yields, for `compare`; and the tables that more than one of these stages writes. */
#pragma once

#include "stages/learners/method/held_out.h"

typedef struct {
    const char *target;
    Names samples; /* by the rows in `held` */
    HeldOut held;  /* without chances */
} Evaluation;

extern const ValueKind evaluation_kind;

/* A column for each score of that type of target, and a row for each of `scores`. */
void add_score_columns(Arena *arena, Table *table, TargetType type, const Scores *scores);
/* The tables `confusion` and `classes`, and the figure. */
void write_class_tables(const StageCall *call, const Matrix *confusion, Names classes);

#define CLASS_TABLES \
    {"classes", TABLE_DETAIL, \
     "Each `class` against the rest: samples `observed` and `predicted`, `precision`, `recall`, `f1`, " \
     "`kappa`."}, \
    { \
        "confusion", TABLE_DETAIL, \
            "Each pair of `observed` and `predicted` classes: `count`, and its `percent` of the observed " \
            "class." \
    }

/* The ends of the central `level` of a column of bootstrap scores. */
void bootstrap_interval(Arena *scratch, const Matrix *scores, size_t column, double level, double *low,
                        double *high);

#define PARAMS_INTERVALS(Options, least) \
    {PARAM_INT(Options, bootstrap), .fallback = "1000", .min = (least), .max = 1e6, \
     .help = "Resamples of the held-out predictions, for the intervals."}, \
    { \
        PARAM_REAL(Options, level), .fallback = "0.95", .min = 0, .max = 1, .above_min = true, \
                                    .below_max = true, \
                                    .help = "The share of resamples that an interval holds." \
    }

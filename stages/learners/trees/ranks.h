/* The predictors, sorted once. Trees are grown on places in that order, and look at values only to set
 * thresholds. */
#pragma once

#include "engine/stage/table.h"
#include "stages/numerics/matrix.h"

/* A column is sparse if its least value is common, as zero is in an assemblage (and whatever zero becomes
 * when it is standardised). The samples at that floor are never listed: they are the rest of a node. */
typedef struct {
    uint32_t column; /* of the matrix */
    bool sparse;
    const uint32_t *places; /* for each sample, its value's position in `values`: 0 on the floor */
    const double *values;   /* distinct and ascending */
    Rows listed; /* the samples off the floor, highest first; only if the ranks are `short_columns` */
} RankedColumn;

/* So that a place and the number of a list fit one key; see lists.c. */
enum { MOST_RANKED = 1 << 25 };

enum { SHORT_COLUMN = 2048 };

/* Rows of flags come in groups of this many words, to be handled as one vector. */
enum { FLAG_GROUP = 4 };

typedef struct {
    size_t samples, count;
    const RankedColumn *columns; /* in order of name, so that their order in a file changes no tree */
    bool short_columns;          /* none has more than SHORT_COLUMN samples off its floor */
    /* For each sample, `flag_words` words that say where it is off the floor: column c has bit
     * c / flag_words of word c % flag_words. There are none if no column is sparse. */
    size_t flag_words;
    const uint64_t *flags;
} Ranks;

/* Compilers would make a loop of these into shuffles of vectors, which are slower than plain loads. */
ALWAYS_INLINE uint32_t place_at(const volatile uint32_t *places, uint32_t row)
{
    return places[row];
}

/* `names` may be empty, to keep the columns in their order. */
Ranks ranks_make(Arena *arena, const Matrix *x, Names names);

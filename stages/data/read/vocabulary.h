/* What the names of columns and rows usually mean. */
#pragma once

#include "engine/base/text.h"

/* A name has the first meaning that fits it. */
typedef enum {
    MEANS_SAMPLE_NAME,
    MEANS_SAMPLE_ID,
    MEANS_LON,
    MEANS_LAT,
    MEANS_X,
    MEANS_Y,
    MEANS_DEPTH,
    MEANS_AGE,
    MEANS_RECORD, /* the core or site, where a file has several */
    MEANS_ACCEPTED_NAME,
    MEANS_TAXON_NAME,
    MEANS_ORIGINAL_NAME,
    MEANS_VALUE,
    MEANS_GROUP,
    MEANS_ELEMENT,
    MEANS_CONTEXT,
    MEANS_UNITS,
    MEANS_TAXON_DETAIL,
    MEANS_TOTAL,
    MEANS_SUBTOTAL,
    MEANS_DETAIL,
    MEANS_ENVIRONMENT,
    MEANS_ORGANISM, /* it looks like the name of a taxon; most taxa are MEANS_UNKNOWN all the same */
    MEANS_UNKNOWN,
} Meaning;

const Meaning *names_meanings(Arena *arena, Names names);
/* The first position with that meaning, or NOT_FOUND. */
size_t meaning_find(const Meaning *meanings, size_t count, Meaning meaning);
size_t meaning_count(const Meaning *meanings, size_t count, Meaning meaning);

/* "Total", "Mean" or the like, where a sample's name would be. */
bool is_summary_name(Arena *arena, const char *name);

/* In lower case, with one space for each run of punctuation: "Depth_sed [m]" is "depth sed m". */
const char *name_words(Arena *arena, const char *name);
/* Whether `word` is one of the words, which have single spaces between them. */
bool words_have(const char *words, const char *word);
/* `wanted` ends with NULL. */
bool words_have_any(const char *words, const char *const *wanted);

/* A file that says what each taxon is merged into. */
#pragma once

#include "engine/base/index.h"
#include "engine/stage/stage.h"
#include "stages/prepare/condition.h"

typedef struct {
    Source file;
    const char *from, *to, *sheet, *object, *encoding;
    Conditions where;
    int blank;
} MergeTable;

extern const Spec merge_table_spec;

typedef struct {
    const char *from;
    const char *to; /* NULL excludes */
} MergePair;

typedef VECTOR(MergePair) MergePairs;

/* Appends the file's rows in order. A name may come more than once. `taxa` holds the name_key() of each taxon
 * that is to be merged. */
bool merge_table_read(const StageCall *call, const MergeTable *settings, const Index *taxa, MergePairs *pairs,
                      Error *err);

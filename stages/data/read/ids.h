/* Which columns name the samples. */
#pragma once

#include "stages/data/read/draft.h"

typedef struct {
    size_t positions[8]; /* among the fields */
    size_t count;        /* 0 for row numbers */
} Key;

/* The fields that `id` names. */
bool key_from_setting(const Draft *draft, const Field *fields, size_t count, Key *out, Error *err);
/* The first field with that meaning and no cell missing, or NOT_FOUND. */
size_t field_find_complete(const Field *fields, size_t count, size_t rows, Meaning meaning);
/* The key's cells in one row, with slashes between them. */
const char *key_text(Arena *arena, const Field *fields, Key key, size_t row);
/* Makes the key's cells the draft's ids, which must be present and differ. */
bool draft_set_ids(Draft *draft, Key key, Error *err);

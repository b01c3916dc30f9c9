/* Matching the names of taxa and columns across tables. Case, stray spaces, Unicode form and R's habit of
 * turning punctuation into dots make no difference; a misspelling never matches. */
#pragma once

#include "engine/base/error.h"
#include "engine/base/notes.h"

/* Two names match if their keys are equal. */
const char *name_key(Arena *arena, const char *name);

/* Unless they are size classes on opposite sides of a limit, as 'Poaceae <37' and 'Poaceae >37' are. */
bool names_are_opposed(const char *a, const char *b);

/* For each of `wanted`, its position in `among` or NOT_FOUND. Exact matches come first, so names that differ
 * only in case stay apart where both sides keep them apart; any other tie fails. Each of `among` is matched
 * at most once. The pairs that are not spelt alike are noted. */
bool names_match(Arena *arena, Names wanted, Names among, Notes *notes, const size_t **positions, Error *err);
/* That note, from texts of the form "'a' as 'A'". */
void names_note_pairs(Arena *arena, Names pairs, Notes *notes);

/* One name that must be there. `what` is "taxon" or "column", for the error, which suggests the nearest. */
bool name_lookup(Arena *arena, Names among, const char *name, const char *what, size_t *position, Error *err);

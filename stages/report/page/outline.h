/* Which stages' results the page shows, and in what order. */
#pragma once

#include "engine/stage/overview.h"

/* The table in which a check gives its verdicts. */
#define VERDICT_TABLE "verdict"

/* What the recipe says of one stage's results. */
typedef struct {
    const char *stage, *title, *caption;
    Names show;
} Section;

extern const Spec section_spec;
typedef LIST_OF(const Section *) Sections;

typedef struct {
    const StageOverview *stage;
    const Section *section; /* NULL if the recipe says nothing */
    bool hidden;
} Entry;

/* An entry for every stage: those of `sections` first, each with its parts, and then the rest. */
const Entry *outline_make(Arena *arena, const Overview *overview, Sections sections, Names hide);
/* Whether a figure or table is to be shown; `usually` is the answer if the recipe does not say. */
bool entry_shows(const Entry *entry, const char *name, bool usually);

/* The methods section: every stage's Spec.methods, filled in and put in an order that reads well. */
#pragma once

#include "stages/report/methods/origins.h"
#include "stages/report/page/outline.h"

typedef struct {
    NameVector paragraphs, references; /* plain text */
    const char *bibtex;                /* empty if nothing is cited */
    Origins data;
} Methods;

/* Follows the order of the page's outline, as far as each stage's inputs allow. */
bool methods_write(const StageCall *call, const Overview *overview, const Entry *entries, Methods *out,
                   Error *err);
/* The paragraphs, the sources of the data and the references as one text file. */
const char *methods_text(Arena *arena, const Methods *methods);

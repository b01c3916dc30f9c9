#include "stages/report/page/outline.h"

static const Param params[] = {
    {PARAM_TYPED(Section, stage, param_stage_name, const char *), .required = true, .help = "Whose results."},
    {PARAM_TEXT(Section, title), .help = "The heading; by default the stage's name."},
    {PARAM_TEXT(Section, caption), .help = "A paragraph below the heading."},
    {PARAM_NAMES(Section, show),
     .help =
         "Only these figures and tables, named as in their files: `scores` for `figures/STAGE-scores.svg`, "
         "`folds` for `STAGE/folds.csv`. By default every figure and the main tables."},
    {0},
};

const Spec section_spec = {.name = "a section", .params = params, .options_size = sizeof(Section)};

/* The position of its own section, or else that of the stage which it is part of, or else the end. */
static size_t place_of(const StageOverview *stage, Sections sections)
{
    size_t place = sections.count;
    for (size_t i = 0; i < sections.count; i++) {
        if (text_equal(sections.items[i]->stage, stage->name))
            return i;
        if (text_equal(sections.items[i]->stage, stage->part_of))
            place = i;
    }
    return place;
}

const Entry *outline_make(Arena *arena, const Overview *overview, Sections sections, Names hide)
{
    VECTOR(Entry) entries = {0};
    for (size_t place = 0; place <= sections.count; place++)
        for (int parts = 0; parts < 2; parts++)
            for (size_t i = 0; i < overview->stage_count; i++) {
                const StageOverview *stage = &overview->stages[i];
                const bool own =
                    place < sections.count && text_equal(sections.items[place]->stage, stage->name);
                if (own == parts || place_of(stage, sections) != place)
                    continue;
                const bool hidden = names_find(hide, stage->name) != NOT_FOUND ||
                                    (!own && stage->part_of && names_find(hide, stage->part_of) != NOT_FOUND);
                PUSH(arena, &entries, (Entry){stage, own ? sections.items[place] : NULL, hidden});
            }
    return entries.items;
}

bool entry_shows(const Entry *entry, const char *name, bool usually)
{
    if (entry->hidden || !entry->section || !entry->section->show.items)
        return usually && !entry->hidden;
    return names_find(entry->section->show, name) != NOT_FOUND;
}

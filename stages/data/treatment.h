/* The things that are done to a dataset's taxa: merging, dropping and changing units. Each is recorded in the
 * result's `treatment`, so that a model can put a raw fossil sheet through the very same functions. */
#pragma once

#include "stages/data/dataset.h"
#include "stages/data/merge_scheme.h"

/* Merged taxa stand where their first part stood. Excluded taxa leave the sum of counts; percentages and
 * proportions are not summed again. `targets`, if not NULL, receives each old taxon's new name or NULL. */
bool dataset_merge(Arena *arena, const Dataset *data, const MergeScheme *scheme, Notes *notes, Dataset *out,
                   Names *targets, Error *err);
/* Keeps the flagged taxa. */
Dataset dataset_keep(Arena *arena, const Dataset *data, const bool *keep);
/* To percent or proportion: of the taxa now present if `resum`, or else of the sum as it was. A barren sample
 * stays all zeros. Data whose units are `other` can only be summed again. */
Dataset dataset_convert(Arena *arena, const Dataset *data, Units to, bool resum);

/* Does to `data` what the treatment did, less any first steps that it has already been through. `merged`
 * receives the samples with the merges alone done, to tell what was lost. Excluded taxa leave the sum,
 * unless they were a part of the percentages that the treatment began with. */
bool treatment_replay(Arena *arena, Treatment treatment, const Dataset *data, Notes *notes, Dataset *merged,
                      Dataset *out, Error *err);

/* Whether any step amalgamated the taxa. */
bool treatment_merges(Treatment treatment);
/* What the treatment's merges make of each taxon of `data`: its new name, or NULL if it is excluded. */
bool treatment_targets(Arena *arena, Treatment treatment, const Dataset *data, Names *out, Error *err);

/* The taxa that were filtered out, which are thus no surprise in another sheet. */
NameVector treatment_dropped(Arena *arena, Treatment treatment);

/* The treatment of samples that were read in these units. */
Treatment treatment_start(Arena *arena, Units units);
void treatment_save(Treatment treatment, Writer *to);
Treatment treatment_load(Reader *from);

/* A biomization scheme: the plant functional types of each taxon and of each biome, and each taxon's weight
 * and threshold. Each part is given in the recipe or in a file. */
#pragma once

#include "engine/stage/stage.h"

typedef MAP_OF(Names) Memberships;
typedef MAP_OF(double) TaxonNumbers;

/* The first member of the options of whatever takes a scheme. */
typedef struct {
    Source taxa_file, biomes_file, weights_file;
    Memberships taxa, biomes;
    TaxonNumbers weights, thresholds;
    double threshold;
} Scheme;

#define TYPE_LIST ITEM(param_list, .item = ITEM(param_text, .help = ""))

/* clang-format off */
#define PARAMS_SCHEME \
    {PARAM_FILE(Scheme, taxa_file), \
     .help = "A table with a row for each taxon, named in its first column. Either the other columns are plant " \
             "functional types, with 1 or x where the taxon belongs, or their cells name its types."}, \
    {PARAM_FILE(Scheme, biomes_file), \
     .help = "A table of the same form with a row for each biome, giving the types that it holds."}, \
    {PARAM_FILE(Scheme, weights_file), \
     .help = "A table with a row for each taxon, and the columns `weight`, `threshold` or both."}, \
    {PARAM_MAP(Scheme, taxa), .item = TYPE_LIST, .help = "In place of `taxa_file`: each taxon's types."}, \
    {PARAM_MAP(Scheme, biomes), .item = TYPE_LIST, .help = "In place of `biomes_file`: each biome's types."}, \
    {PARAM_MAP(Scheme, weights), .item = ITEM(param_real, .min = 0, .max = INFINITY), \
     .help = "In place of `weights_file`: the weights of those taxa whose weight is not 1."}, \
    {PARAM_MAP(Scheme, thresholds), .item = ITEM(param_real, .min = 0, .max = 100), \
     .help = "In place of `weights_file`: the thresholds of those taxa that have their own."}, \
    {PARAM_REAL(Scheme, threshold), .fallback = "0.5", .min = 0, .max = 100, \
     .help = "The percent that a taxon must exceed to count, unless it has a threshold of its own."}
/* clang-format on */

#define SCHEME_METHOD \
    "A biome holds every taxon that belongs to one of its plant functional types. A sample's affinity for " \
    "it " \
    "is the sum, over those taxa, of sqrt(weight x (percent - threshold)), for those above their threshold " \
    "(Prentice et al. 1996). The sample is assigned to the biome of greatest affinity. A tie goes to the " \
    "biome " \
    "with the fewest taxa in the scheme, and then to the first by name. A sample with no affinity for any " \
    "biome is not assigned."

/* For a Spec. */
bool scheme_check(const void *options, Error *err);
/* The scheme with its files read into the settings that stand for them. `within` starts the roles of its
 * settings: "learner.", or "" for a stage's own. */
bool scheme_read_files(const StageCall *call, const Scheme *scheme, const char *within, Scheme *out,
                       Error *err);
/* `settings` with those of a scheme that has no files in place of their own. */
const Node *scheme_as_settings(Arena *arena, const Scheme *scheme, const Node *settings);

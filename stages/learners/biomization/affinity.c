#include "stages/learners/biomization/affinity.h"

#include "engine/base/index.h"
#include "stages/data/names.h"

#include <string.h>

enum { NAMES_SHOWN = 20 };

/* Percentages and affinities that differ by less are equal. The square root would magnify the rounding of a
 * value that lies on its threshold enough to break a tie. */
#define ROUNDING 1e-10

/* The types that occur in some memberships, each once. */
typedef struct {
    NameVector names;
    Index *positions;
} Types;

static Types types_in(Arena *arena, Memberships memberships)
{
    Types types = {.positions = index_create(arena, memberships.count)};
    for (size_t i = 0; i < memberships.count; i++)
        for (size_t k = 0; k < memberships.items[i].count; k++) {
            const char *type = memberships.items[i].items[k];
            if (index_add(types.positions, type, types.names.count) == types.names.count)
                PUSH(arena, &types.names, type);
        }
    return types;
}

static Names unmatched(Arena *arena, Names names, const size_t *positions)
{
    NameVector left = {0};
    for (size_t i = 0; i < names.count; i++)
        if (positions[i] == NOT_FOUND)
            PUSH(arena, &left, names.items[i]);
    return NAMES_OF(left);
}

/* The scheme's taxa by its biomes. */
static bool link_taxa_to_biomes(Arena *arena, const Scheme *scheme, Notes *notes, Matrix *holds, Error *err)
{
    const Types of_taxa = types_in(arena, scheme->taxa), of_biomes = types_in(arena, scheme->biomes);
    const size_t *same;
    if (!names_match(arena, NAMES_OF(of_taxa.names), NAMES_OF(of_biomes.names), notes, &same, err))
        return false;
    const Names idle = unmatched(arena, NAMES_OF(of_taxa.names), same);
    if (idle.count == of_taxa.names.count)
        return fail(err,
                    "the taxa's plant functional types (%s) are none of the biomes' (%s); a table must have "
                    "its taxa or biomes in rows",
                    names_join(arena, idle, 4), names_join(arena, NAMES_OF(of_biomes.names), 4));
    if (idle.count)
        note_warning(notes, "No biome holds %zu of the taxa's plant functional types: %s.", idle.count,
                     names_join(arena, idle, NAMES_SHOWN));
    const Matrix type_in = matrix_zeroed(arena, of_biomes.names.count, scheme->biomes.count);
    for (size_t biome = 0; biome < scheme->biomes.count; biome++)
        for (size_t k = 0; k < scheme->biomes.items[biome].count; k++)
            matrix_row(&type_in,
                       index_find(of_biomes.positions, scheme->biomes.items[biome].items[k]))[biome] = 1;
    *holds = matrix_zeroed(arena, scheme->taxa.count, scheme->biomes.count);
    for (size_t taxon = 0; taxon < scheme->taxa.count; taxon++)
        for (size_t k = 0; k < scheme->taxa.items[taxon].count; k++) {
            const size_t type = same[index_find(of_taxa.positions, scheme->taxa.items[taxon].items[k])];
            for (size_t biome = 0; type != NOT_FOUND && biome < holds->columns; biome++)
                matrix_row(holds, taxon)[biome] =
                    fmax(matrix_row(holds, taxon)[biome], matrix_row(&type_in, type)[biome]);
        }
    return true;
}

static const size_t *count_taxa(Arena *arena, const Matrix *holds, Names biomes, Notes *notes)
{
    size_t *sizes = NEW(arena, size_t, biomes.count);
    NameVector empty = {0};
    for (size_t biome = 0; biome < biomes.count; biome++) {
        for (size_t taxon = 0; taxon < holds->rows; taxon++)
            sizes[biome] += matrix_row(holds, taxon)[biome] > 0;
        if (sizes[biome] == 0)
            PUSH(arena, &empty, biomes.items[biome]);
    }
    if (empty.count)
        note_warning(notes, "No taxon belongs to %s, so no sample can be assigned there.",
                     names_join(arena, NAMES_OF(empty), NAMES_SHOWN));
    return sizes;
}

/* A number for each of the scheme's taxa, or NULL on failure. */
static const double *for_each_taxon(Arena *arena, Names taxa, TaxonNumbers given, double otherwise,
                                    const char *what, Notes *notes, Error *err)
{
    const Names named = {given.keys, given.count};
    const size_t *positions;
    if (!names_match(arena, named, taxa, notes, &positions, err))
        return NULL;
    double *numbers = NEW_UNSET(arena, double, taxa.count);
    for (size_t i = 0; i < taxa.count; i++)
        numbers[i] = otherwise;
    for (size_t i = 0; i < given.count; i++)
        if (positions[i] != NOT_FOUND)
            numbers[positions[i]] = given.items[i];
    const Names strays = unmatched(arena, named, positions);
    if (strays.count)
        note_warning(notes, "A %s is given for taxa that the scheme does not list: %s.", what,
                     names_join(arena, strays, NAMES_SHOWN));
    return numbers;
}

static bool match_taxa(Arena *arena, Names taxa, Names listed, Notes *notes, const size_t **positions,
                       Error *err)
{
    if (!names_match(arena, taxa, listed, notes, positions, err))
        return false;
    const Names unknown = unmatched(arena, taxa, *positions);
    if (unknown.count == taxa.count)
        return fail(err, "the samples' taxa (%s) are none of the scheme's (%s); use the scheme's names",
                    names_join(arena, taxa, 4), names_join(arena, listed, 4));
    if (unknown.count)
        note_warning(
            notes, "The scheme does not list %zu of the samples' %zu taxa, which count towards no biome: %s.",
            unknown.count, taxa.count, names_join(arena, unknown, NAMES_SHOWN));
    if (taxa.count - unknown.count < listed.count)
        note(notes, "The samples have %zu of the scheme's %zu taxa.", taxa.count - unknown.count,
             listed.count);
    return true;
}

bool biomizer_new(Arena *arena, const Scheme *scheme, Names taxa, double whole, Notes *notes, Biomizer *out,
                  Error *err)
{
    const Names listed = {scheme->taxa.keys, scheme->taxa.count},
                biomes = {scheme->biomes.keys, scheme->biomes.count};
    Matrix links;
    const size_t *positions;
    if (!link_taxa_to_biomes(arena, scheme, notes, &links, err) ||
        !match_taxa(arena, taxa, listed, notes, &positions, err))
        return false;
    const double *listed_weights = for_each_taxon(arena, listed, scheme->weights, 1, "weight", notes, err);
    const double *listed_thresholds =
        for_each_taxon(arena, listed, scheme->thresholds, scheme->threshold, "threshold", notes, err);
    if (!listed_weights || !listed_thresholds)
        return false;
    const Matrix holds = matrix_zeroed(arena, taxa.count, biomes.count);
    double *weights = NEW(arena, double, taxa.count), *thresholds = NEW(arena, double, taxa.count);
    for (size_t i = 0; i < taxa.count; i++)
        if (positions[i] != NOT_FOUND) {
            memcpy(matrix_row(&holds, i), matrix_row(&links, positions[i]), biomes.count * sizeof(double));
            weights[i] = listed_weights[positions[i]];
            thresholds[i] = listed_thresholds[positions[i]];
        }
    *out =
        (Biomizer){biomes, holds, count_taxa(arena, &links, biomes, notes), weights, thresholds, 100 / whole};
    return true;
}

void biomizer_affinities(const Biomizer *biomizer, const double *sample, double *affinities)
{
    memset(affinities, 0, biomizer->biomes.count * sizeof *affinities);
    for (size_t taxon = 0; taxon < biomizer->holds.rows; taxon++) {
        const double excess = sample[taxon] * biomizer->to_percent - biomizer->thresholds[taxon];
        if (excess <= ROUNDING)
            continue;
        const double score = sqrt(biomizer->weights[taxon] * excess),
                     *holds = matrix_row(&biomizer->holds, taxon);
        for (size_t biome = 0; biome < biomizer->biomes.count; biome++)
            affinities[biome] += score * holds[biome];
    }
}

static bool beats(const Biomizer *biomizer, const double *affinities, size_t one, size_t other)
{
    if (fabs(affinities[one] - affinities[other]) > ROUNDING)
        return affinities[one] > affinities[other];
    if (biomizer->sizes[one] != biomizer->sizes[other])
        return biomizer->sizes[one] < biomizer->sizes[other];
    return strcmp(biomizer->biomes.items[one], biomizer->biomes.items[other]) < 0;
}

size_t biomizer_best(const Biomizer *biomizer, const double *affinities, size_t except)
{
    size_t best = NOT_FOUND;
    for (size_t biome = 0; biome < biomizer->biomes.count; biome++)
        if (biome != except && affinities[biome] > 0 &&
            (best == NOT_FOUND || beats(biomizer, affinities, biome, best)))
            best = biome;
    return best;
}

void biomizer_save(const Biomizer *biomizer, Writer *to)
{
    write_names(to, biomizer->biomes);
    matrix_save(&biomizer->holds, to);
    WRITE_ARRAY(to, biomizer->sizes, biomizer->biomes.count);
    WRITE_ARRAY(to, biomizer->weights, biomizer->holds.rows);
    WRITE_ARRAY(to, biomizer->thresholds, biomizer->holds.rows);
    write_number(to, biomizer->to_percent);
}

const Biomizer *biomizer_load(Reader *from)
{
    Biomizer *biomizer = NEW(from->arena, Biomizer, 1);
    biomizer->biomes = read_names(from);
    biomizer->holds = matrix_load(from);
    biomizer->sizes = READ_ARRAY(from, size_t, biomizer->biomes.count);
    biomizer->weights = READ_ARRAY(from, double, biomizer->holds.rows);
    biomizer->thresholds = READ_ARRAY(from, double, biomizer->holds.rows);
    biomizer->to_percent = read_number(from);
    return biomizer;
}

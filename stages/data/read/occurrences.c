/* Downloads from GBIF and other Darwin Core sources hold records that are no usable presences. */
#include "engine/base/index.h"
#include "stages/data/read/draft.h"

static const Field *field_called(const Draft *draft, const char *name)
{
    for (size_t i = 0; i < draft->fields.count; i++)
        if (strcasecmp(draft->fields.items[i].name, name) == 0)
            return &draft->fields.items[i];
    return NULL;
}

bool draft_is_darwin_core(const Draft *draft)
{
    return field_called(draft, "decimalLatitude") &&
           (field_called(draft, "gbifID") || field_called(draft, "occurrenceStatus") ||
            field_called(draft, "basisOfRecord"));
}

typedef enum { FLAW_ABSENT, FLAW_UNPLACED, FLAW_AT_ORIGIN, FLAW_REPEATED, FLAW_COUNT } Flaw;

static const char *const flaw_words[FLAW_COUNT] = {"marked ABSENT", "without coordinates", "at 0,0",
                                                   "duplicate"};

typedef struct {
    double lon, lat;
    size_t species;
} Point;

static const Flaw *find_flaws(const Draft *draft, const double *lon, const double *lat)
{
    const Field *status = field_called(draft, "occurrenceStatus"),
                *species = draft_field(draft, MEANS_TAXON_NAME);
    Index *names = index_create(draft->arena, 16), *seen = index_create(draft->arena, draft->rows);
    Point *points = NEW(draft->arena, Point, draft->rows);
    Flaw *flaws = NEW(draft->arena, Flaw, draft->rows);
    for (size_t row = 0; row < draft->rows; row++) {
        points[row] = (Point){lon[row], lat[row],
                              species ? index_add(names, field_cell(draft->arena, species, row), row) : 0};
        if (status && strcasecmp(field_cell(draft->arena, status, row), "absent") == 0)
            flaws[row] = FLAW_ABSENT;
        else if (isnan(lon[row]) || isnan(lat[row]))
            flaws[row] = FLAW_UNPLACED;
        else if (lon[row] == 0 && lat[row] == 0)
            flaws[row] = FLAW_AT_ORIGIN;
        else
            flaws[row] = index_add_bytes(seen, (Bytes){&points[row], sizeof *points}, row) != row
                             ? FLAW_REPEATED
                             : FLAW_COUNT;
    }
    return flaws;
}

bool occurrences_clean(Draft *draft, Dataset *data, Error *err)
{
    const int records = draft->options->records;
    if (records == RECORDS_ALL || (records != RECORDS_CLEAN && !draft_is_darwin_core(draft)))
        return true;
    const double *lon = dataset_role(data, ROLE_LON), *lat = dataset_role(data, ROLE_LAT);
    if (!lon || !lat)
        return fail(
            err,
            "no record has coordinates; name their columns under 'lon' and 'lat', or set 'records: all'");
    const Flaw *flaws = find_flaws(draft, lon, lat);
    VECTOR(uint32_t) kept = {0};
    size_t counts[FLAW_COUNT + 1] = {0};
    for (size_t row = 0; row < draft->rows; row++) {
        counts[flaws[row]]++;
        if (flaws[row] == FLAW_COUNT)
            PUSH(draft->arena, &kept, (uint32_t)row);
    }
    NameVector reasons = {0};
    for (size_t flaw = 0; flaw < FLAW_COUNT; flaw++)
        if (counts[flaw] > 0)
            PUSH(draft->arena, &reasons,
                 text_format(draft->arena, "%zu %s%s", counts[flaw], flaw_words[flaw],
                             flaw == FLAW_REPEATED ? plural(counts[flaw]) : ""));
    const char *removed = names_join(draft->arena, NAMES_OF(reasons), FLAW_COUNT);
    if (kept.count == 0)
        return fail(err, "no record is a usable presence (%s); 'records: all' keeps them", removed);
    if (reasons.count == 0)
        return true;
    note(draft->notes, "Read %zu records and kept %zu. Removed %s; 'records: all' keeps them.", draft->rows,
         kept.count, removed);
    data->values = *draft_matrix(draft);
    data->packed = NULL;
    *data = dataset_take(draft->result, data, (Rows){kept.items, kept.count});
    return true;
}

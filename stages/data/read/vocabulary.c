#include "stages/data/read/vocabulary.h"

#include "engine/base/error.h"
#include "engine/stage/param.h"
#include "stages/data/names.h"

#include <pcre2.h>
#include <pthread.h>
#include <string.h>

#define DEGREES "( ?(dd|deg|degrees?|decimal|wgs ?84|°? ?[nsew]|°))*"
#define ANY "( .*)?"
#define DEPTH_ABROAD \
    "tiefe|teufe|profondeur|profundidade?|profondità|diepte|djup|dybde|syvyys|głębokość|hloubka|глубина|" \
    "深度"
#define AGE_ABROAD "alter|âge|edad|idade|età|ouderdom|ålder|alder (år|kal)|ikä|wiek|stáří|возраст|年龄"

/* Each must match the whole of a name's words. */
static const char *const patterns[MEANS_UNKNOWN] = {
    [MEANS_SAMPLE_NAME] = "samples?|sample ?(name|label|code|code "
                          "label)|proben?|[ée]chantillon|muestra|amostra|campione|próbka|проба",
    [MEANS_SAMPLE_ID] = "id|(sample|proben?) ?(id|no|nr|num|number|nummer)|id sample|gbifid",
    [MEANS_LON] = "(dd |decimal ?|site )?(lon|long|lng|longitude?)" DEGREES,
    [MEANS_LAT] = "(dd |decimal ?|site )?(lat|latitude?)" DEGREES,
    [MEANS_X] = "x",
    [MEANS_Y] = "y",
    [MEANS_DEPTH] =
        "((taxon|taxa|species) )?((sample|core|mid|mean|composite|sediment) ?)?(depths? ?|(" DEPTH_ABROAD
        ")( |$))"
        "((sed|sediment|rock|comp|mid|midpoint|in|en|[cm]?m|[см]?м|c?mbsf|c?mblf|mcd|(centi|milli)?met(re|er)"
        "s?) ?)*|"
        "cm|c?mbsf|c?mblf|mcd",
    [MEANS_AGE] = "((cal|calibrated|median|mean|best|est) ?)?(ages?|" AGE_ABROAD
                  ")( ?(median|mean|best|model|cal|calibrated|in|"
                  "k?yrs?|years?|k?a|bp|b2k|b p|ad|ce))*|(cal ?)?(k?yrs?|years?|ka) ?(cal ?)?(bp|b2k)|cal "
                  "?bp|(cal ?)?(kyrs?|ka)",
    [MEANS_RECORD] = "(record|dataset|site|core|entity|lake|event|station|locality)( ?(id|name|code|no))?",
    [MEANS_ACCEPTED_NAME] = "acc ?varname|accepted ?(taxon ?)?name|accepted taxon",
    [MEANS_TAXON_NAME] =
        "(taxon|taxa|species|variable|var|scientific|pollen) ?name|taxon|taxa|species|variable|"
        "pollen (type|taxon)|taxon clean",
    [MEANS_ORIGINAL_NAME] = "original ?(var|taxon)? ?name",
    [MEANS_VALUE] =
        "((taxon|pollen) )?counts?|values?|abundance|percent|percentage|proportion|n|nisp|cover|freq|grains|"
        "individuals|number|rel(ative)? ?abund(ance)?",
    [MEANS_GROUP] = "(ecological|ecol|eco)? ?group ?(id)?",
    [MEANS_ELEMENT] = "element",
    [MEANS_CONTEXT] = "context",
    [MEANS_UNITS] = "units?",
    [MEANS_TAXON_DETAIL] = "name|code|taphonomy|symmetry|element ?type|taxon ?(id|group|code)|(acc )?var|"
                           "family|author",
    [MEANS_TOTAL] =
        "(.* )?((sub|grand ?)?totals?|sums?|summe|somme|suma)" ANY "|(pollen|count|row)sums?|"
        "total(pollen|count)s?|tlp|σ.*|gesamt(summe)?|totaa?le?|summa|сумма|(pollen|spores?) tot" ANY
        "|(grains|pollen|valves|specimens) counted|(count|sample) size",
    [MEANS_SUBTOTAL] =
        "n?ap|ap nap|(non ?)?arboreal( pollen)?|trees?( (and )?shrubs)?|shrubs|(upland )?herbs|aquatics",
    [MEANS_DETAIL] =
        "(.* "
        ")?(id|depth|age|ages|year|years|date|elevation|altitude|thickness|latitude|longitude|volume|weight|"
        "concentration|conc|influx|spike|tablets?|marker|exotic|charcoal|loi|uncertainty|error|bp|cm "
        "?3|" DEPTH_ABROAD "|" AGE_ABROAD ")" ANY "|"
        "(site|dataset|sample|analysisunit|chronology|entity|core|record|plot)(id|name)|age(older|younger|"
        "type|min|max)|"
        "intcal ?\\d*" ANY "|(alt|elev|elv)( m| m ?a ?s ?l)?|(chron|chronology) ?\\d*" ANY
        "|c14|14c|top|bottom|month|day|zone|fold|plot|"
        "level|slide|no|nr|row|index|unnamed \\d+|easting|northing|utm" ANY
        "|presence|reali[sz]ation|replicate|"
        "lyc(opodium)?( spores)? (added|counted)|(min|max|minimum|maximum|median|mean|lower|upper)( ?age "
        "?(bp)?| ?95)?|sd|"
        "(bce? )?(ad|ce)|(ad|ce) bce?|section|drive|lab (code|no|nr|number)|x 1|slope|aspect|richness|samp "
        "(vol|m)" ANY,
    [MEANS_ENVIRONMENT] =
        "(mtco|mtwa|mtcm|mtwm|mat|map|maat|gdd ?\\d*|mi|alpha|ph|tp|tn|doc|aet|pet|bio ?\\d+|"
        "[tp] ?(ann|jan|jul|july|djf|mam|jja|son|min|max|mean|sum|win))( (°? ?c|deg ?c|mm))?|"
        "(.* )?((sum|win|ann)?(sst|sss)|temp|temperature|precip|precipitation|prec|rainfall|salinity|"
        "conductivity|cond|alkalinity|wtd)" ANY,
    [MEANS_ORGANISM] =
        ".*(aceae|oideae|idae|iflorae)" ANY
        "|.+ (undiff|indet|spp?|agg)|(?!(site|sample|entity|soil) ).*(us|a|um|is|x) type|"
        "(abies|acacia|acer|alnus|ambrosia|artemisia|betula|calluna|carpinus|carya|castanea|cedrus|"
        "compositae|corylus|"
        "ephedra|eucalyptus|fagus|fraxinus|gramineae|juglans|juniperus|larix|nothofagus|olea|picea|pinus|"
        "plantago|"
        "podocarpus|populus|quercus|rumex|salix|sphagnum|tilia|tsuga|ulmus|achnanthes|aulacoseira|cyclotella|"
        "cymbella|eunotia|fragilaria|navicula|nitzschia|pinnularia|tabellaria|globigerina|globigerinoides|"
        "globorotalia|neogloboquadrina|ammonia|elphidium|chironomus|tanytarsus|procladius|amphitrema|arcella|"
        "assulina|difflugia|nebela|bosmina|daphnia|candona)" ANY,
};

static pcre2_code *compiled[MEANS_UNKNOWN];

static void compile(void)
{
    for (size_t i = 0; i < MEANS_UNKNOWN; i++) {
        int code;
        PCRE2_SIZE offset;
        compiled[i] = pcre2_compile((PCRE2_SPTR)patterns[i], PCRE2_ZERO_TERMINATED,
                                    PCRE2_UTF | PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_NO_AUTO_CAPTURE,
                                    &code, &offset, NULL);
        if (!compiled[i])
            fatal("cannot compile the pattern %s", patterns[i]);
    }
}

const char *name_words(Arena *arena, const char *name)
{
    char *words = text_copy(arena, name_key(arena, name)), *to = words;
    for (const char *at = words; *at; at++)
        if (*at != '.' && *at != '_')
            *to++ = *at;
        else if (to > words && to[-1] != ' ')
            *to++ = ' ';
    to[to > words && to[-1] == ' ' ? -1 : 0] = '\0';
    return words;
}

bool words_have(const char *words, const char *word)
{
    const size_t length = strlen(word);
    for (const char *at = words; length > 0 && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

bool is_summary_name(Arena *arena, const char *name)
{
    if (!strchr("TtSsMmAaGgCc", *name) || strpbrk(name, "0123456789"))
        return false;
    return names_find(
               names_from(WORDS("total", "totals", "sum", "sums", "grand total", "subtotal", "total count",
                                "total counts", "column total", "column sum", "summe", "somme", "suma",
                                "gesamt", "mean", "average", "median", "min", "minimum", "max", "maximum")),
               name_words(arena, name)) != NOT_FOUND;
}

const Meaning *names_meanings(Arena *arena, Names names)
{
    enum { LONGEST_NAME = 200 };
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile);
    Meaning *meanings = NEW(arena, Meaning, names.count);
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    for (size_t i = 0; i < names.count; i++) {
        const char *words = strlen(names.items[i]) <= LONGEST_NAME ? name_words(arena, names.items[i]) : "";
        if (words[strspn(words, "0123456789 +-")] == '\0')
            meanings[i] = MEANS_UNKNOWN;
        while (meanings[i] < MEANS_UNKNOWN && pcre2_match(compiled[meanings[i]], (PCRE2_SPTR)words,
                                                          PCRE2_ZERO_TERMINATED, 0, 0, match, NULL) < 0)
            meanings[i]++;
    }
    pcre2_match_data_free(match);
    return meanings;
}

size_t meaning_find(const Meaning *meanings, size_t count, Meaning meaning)
{
    for (size_t i = 0; i < count; i++)
        if (meanings[i] == meaning)
            return i;
    return NOT_FOUND;
}

size_t meaning_count(const Meaning *meanings, size_t count, Meaning meaning)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += meanings[i] == meaning;
    return found;
}

bool words_have_any(const char *words, const char *const *wanted)
{
    for (; *wanted; wanted++)
        if (words_have(words, *wanted))
            return true;
    return false;
}

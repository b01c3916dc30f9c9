/* Parameter tables. One table is the only source of a stage's or learner's validation, defaults, help,
 * schema, reference page and cache key. Reading a recipe's settings through it fills a struct of checked
 * options. */
#pragma once

#include "engine/stage/node.h"

#include <limits.h>
#include <math.h>
#include <stddef.h>

typedef struct Param Param;
typedef struct ParamReader ParamReader;
typedef struct ValueKind ValueKind;

/* Anything that has settings: a stage type, a learner, or a record nested in either. */
typedef struct {
    const char *name;
    const char *summary; /* one sentence */
    const char *details; /* optional paragraphs of Markdown: method, limits, references */
    /* Stages and learners: its words in the report's methods section, as a template that
     * stages/report/methods/prose.h describes. Empty if there is nothing worth printing. */
    const char *methods;
    const Param *params; /* ends with {0} */
    size_t options_size;
    /* Optional: rules that span settings. Called once each setting is valid by itself. */
    bool (*check)(const void *options, Error *err);
} Spec;

/* Alternatives that a setting picks from by `type`, such as the learners. */
typedef struct {
    const char *name;
    const Spec *const *members; /* ends with NULL */
} Family;

typedef struct {
    const char *form; /* for help: "a whole number" */
    size_t size;      /* of the field */
    /* Checks `node` and fills the field. Returns the setting in canonical form, on which the cache key rests:
     * two nodes with one canonical form must fill the field alike. Returns NULL after raising a problem. */
    const Node *(*read)(ParamReader *reader, const Param *param, const Node *node, void *field);
    const char *schema; /* JSON Schema, as JSON; the engine works it out for its own composite types */
} ParamType;

struct Param {
    const char *name;
    const ParamType *type;
    size_t offset;
    const char *help;
    bool required;
    const char *fallback; /* the default, as YAML */
    /* Numbers, unless both are 0. */
    double min, max;
    bool above_min, below_max;     /* the bound itself is not allowed */
    const char *const *choices;    /* choices and words: WORDS("a", "b") */
    const Param *item;             /* lists and mappings: ITEM(param_real, .min = 0, .max = 1) */
    const Spec *record;            /* records */
    const Family *family;          /* variants */
    const ValueKind *const *kinds; /* inputs: KINDS(&dataset_kind). NULL takes any stage, for its tables. */
    bool gathers;                  /* inputs: may vary over the axes of the stage's `over` */
    const char *one_axis_fault;    /* inputs that must gather two or more axes: what to say of fewer */
    /* Files: those beside it that are read with it. ".prj" replaces its extension; "+.aux.xml" follows that.
     */
    const char *const *sidecars;
    bool keeps_name; /* files: the name, without its folder, matters too */
    bool optional;   /* PARAMS_SOURCE_WITH: neither `file` nor `url` need be given */
};

/* An optional setting that is not given and has no default leaves its field zeroed, except for these. */
#define UNSET_INT LONG_MIN /* a real is NAN */
enum { UNSET_CHOICE = -1 };

/* A number, or one of the parameter's `choices` in its place. */
typedef struct {
    int word; /* UNSET_CHOICE for a number */
    double number;
} NumberOrWord;

/* A setting that names another stage. See stage_input(). */
typedef struct {
    bool given;
    size_t slot;
} Input;

/* A setting that names a file, whose content goes into the key. See stage_file(). */
typedef struct {
    bool given;
    size_t slot;
    const char *name; /* only under `keeps_name`, which puts it into the key too */
} Source;

/* A member of a family, with its own options. */
typedef struct {
    const Spec *spec;
    const void *options;
    const Node *settings; /* canonical, `type` included */
} Variant;

/* The field of a list; Names serves for a list of text. `items` is NULL only if the setting is not given. */
#define LIST_OF(Type) \
    struct { \
        const __typeof__(Type) *items; \
        size_t count; \
    }

/* The field of a mapping with keys of the user's choosing. They come sorted, so their order cannot matter. */
#define MAP_OF(Type) \
    struct { \
        const __typeof__(Type) *items; \
        size_t count; \
        const char *const *keys; \
    }

extern const ParamType param_bool, param_int, param_real, param_text, param_choice, param_number_or_word,
    param_list, param_map, param_record, param_variant, param_input, param_stage_name, param_file,
    param_address, param_digest, param_credit;

#define PARAM(Options, field, of_type) .name = #field, .type = &(of_type), .offset = offsetof(Options, field)
/* As PARAM, and does not compile unless the field has that C type. */
#define PARAM_TYPED(Options, field, of_type, CType) \
    .name = #field, .type = &(of_type), \
    .offset = _Generic(((Options *)0)->field, __typeof__(CType) \
                       : offsetof(Options, field))

#define PARAM_BOOL(Options, field) PARAM_TYPED(Options, field, param_bool, bool)
#define PARAM_INT(Options, field) PARAM_TYPED(Options, field, param_int, long)
#define PARAM_REAL(Options, field) PARAM_TYPED(Options, field, param_real, double)
#define PARAM_TEXT(Options, field) PARAM_TYPED(Options, field, param_text, const char *)
/* The field holds the word's position in `choices`. */
#define PARAM_CHOICE(Options, field) PARAM_TYPED(Options, field, param_choice, int)
#define PARAM_NUMBER_OR_WORD(Options, field) PARAM_TYPED(Options, field, param_number_or_word, NumberOrWord)
#define PARAM_INPUT(Options, field) PARAM_TYPED(Options, field, param_input, Input)
#define PARAM_VARIANT(Options, field) PARAM_TYPED(Options, field, param_variant, Variant)
/* One value alone counts as a list of one. */
#define PARAM_LIST(Options, field) PARAM(Options, field, param_list)
#define PARAM_NAMES(Options, field) \
    PARAM_TYPED(Options, field, param_list, Names), .item = ITEM(param_text, .help = "")
#define PARAM_MAP(Options, field) PARAM(Options, field, param_map)
/* The field is a pointer to the record's struct of options. */
#define PARAM_RECORD(Options, field) PARAM(Options, field, param_record)
/* A path alone. */
#define PARAM_FILE(Options, field) PARAM_TYPED(Options, field, param_file, Source)
/* Four rows, `file`, `url`, `sha256` and `credit`, for one Source that must be called `file`. */
#define PARAMS_SOURCE(Options) PARAMS_SOURCE_WITH(Options, .optional = false)
/* The same, with the first row's other fields spelt out. */
#define PARAMS_SOURCE_WITH(Options, ...) \
    {PARAM_FILE(Options, file), .help = "The file, relative to the recipe that names it.", __VA_ARGS__}, \
        {.name = "url", .type = &param_address, .help = "Where the file is published. Needs `sha256`."}, \
        {.name = "sha256", \
         .type = &param_digest, \
         .help = "The file's SHA-256. Any other content is refused."}, \
    { \
        .name = "credit", .type = &param_credit, \
        .help = "Whom to cite for it, as the report's methods should say." \
    }

#define ITEM(of_type, ...) (&(const Param){.type = &(of_type), __VA_ARGS__})
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define KINDS(...) ((const ValueKind *const[]){__VA_ARGS__, NULL})

typedef struct {
    const char *role; /* the setting's name; "a.b" inside a record */
    const Param *param;
    const Node *name;
} InputSetting;

typedef struct {
    const char *role;
    const Node *file, *url, *sha256; /* each may be NULL, but not both of the first two */
    const char *const *sidecars;
    const Node *credit; /* may be NULL */
} SourceSetting;

/* Start one as {.arena = arena, .problems = problems}. */
struct ParamReader {
    Arena *arena;
    Problems *problems;
    Names shared_keys; /* allowed in the outermost mapping, and read by someone else */
    const char *role;  /* of the setting being read */
    VECTOR(InputSetting) inputs;
    VECTOR(SourceSetting) sources;
    VECTOR(const Node *) stage_names; /* of param_stage_name: stages that must exist, but are not inputs */
};

/* Reads a mapping of settings into new options. Returns the settings in canonical form, defaults filled in,
 * or NULL after raising every problem. */
const Node *spec_read(ParamReader *reader, const Spec *spec, const Node *settings, const void **options);
/* For a type that is made of other types: reads `node` as `param` describes it. */
const Node *param_read(ParamReader *reader, const Param *param, const Node *node, void *field);
/* Raises "'setting' must be WANTED, not VALUE", and returns NULL. */
const Node *param_refuse(ParamReader *reader, const Node *node, const char *wanted);
/* What a parameter accepts, in words: "a number from 0 to 1". */
const char *param_form(Arena *arena, const Param *param);

Names family_names(Arena *arena, const Family *family);
const Spec *family_find(const Family *family, const char *name);
/* Reads settings outside a recipe, such as those a model stored or a search drew. */
bool variant_read(Arena *arena, const Family *family, const Node *settings, Variant *out, Error *err);

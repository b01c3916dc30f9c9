/* The seam between the engine and the stages. A stage is a parameter table and one function, which sees
 * checked options and knows nothing of YAML, caching or scheduling.
 *
 * What the function makes must follow from its options, its inputs' and files' content and its random stream
 * alone, whatever the number of threads: those are all that the cache key holds. */
#pragma once

#include "engine/base/notes.h"
#include "engine/base/rng.h"
#include "engine/stage/objects.h"
#include "engine/stage/param.h"
#include "engine/stage/table.h"

/* Where a table goes. `varve show` prints any but the last. */
typedef enum {
    TABLE_HEADLINE,   /* the results folder and the report */
    TABLE_DETAIL,     /* the results folder */
    TABLE_ON_REQUEST, /* the results folder under `export: true`; for a kind's view */
    TABLE_SHOWN,      /* nowhere; for the view of a kind that is exported as files */
    TABLE_INTERNAL,   /* only figures draw on it */
} TableUse;

typedef struct {
    const char *name;
    TableUse use;
    const char *help; /* says what a row is, and names the columns */
} TableSpec;

typedef struct FileComparison FileComparison;
typedef struct StageCall StageCall;

/* A kind of value that passes between stages, such as a dataset. A value is read-only once made. */
struct ValueKind {
    const char *name;
    void (*save)(const void *value, Writer *to);
    /* Builds the value in the reader's arena. */
    const void *(*load)(Reader *from);
    /* Optional: the whole value as a table, made only when it is asked for. */
    TableSpec view;
    bool (*make_view)(Arena *arena, const void *value, Table *out, Error *err);
    /* Optional: a small table that is stored with every task that yields this kind. */
    TableSpec digest;
    Table (*make_digest)(Arena *arena, const void *value);
    /* Optional: calls stage_fact() for what any stage that yields this kind may say of it. */
    void (*state_facts)(const StageCall *call, const void *value);
    /* Optional: exports each task's value as a file, in place of the view. */
    const char *file_suffix;
    bool (*write_file)(const void *value, const char *path, Error *err);
    /* Optional: compares the values in two such files whose bytes differ. The first may come from anyone. */
    bool (*compare_files)(const char *packed, const char *rerun, FileComparison *out, Error *err);
};

typedef struct CallState CallState;

/* One task: one run of a stage, for one combination of axes. */
struct StageCall {
    Arena *arena; /* lives until the task's outputs are stored */
    const void *options;
    Rng rng; /* from the seed, the stage's type and `replicate`; a constant unless the type `draws` */
    Notes *notes;
    Store *store;
    CallState *state;
};

/* What a stage that stands for others knows of itself. */
typedef struct {
    const char *name;
    const Node *written;   /* its settings, to hand on, so that the others follow the same axes */
    const Node *first;     /* the same with each `$name` replaced, as for its first task */
    const ValueKind *kind; /* of the input that its type `expands_by`; NULL if that is not given */
} Expansion;

/* Another program, as it is shown to the person who must allow it. */
typedef struct {
    Names words;      /* its name and arguments */
    const char *code; /* a script that stands in the recipe, or NULL */
} Execution;

typedef struct StageType {
    Spec spec;
    /* Optional: this is a second form of the type with the same name, taken when that input yields that kind.
     */
    struct {
        const char *input;
        const ValueKind *kind;
    } form;
    /* Optional: these settings, which cannot vary over an axis, say what a stage makes. `apply` sets
     * `yields`, `exports` and `tables` in the stage's own copy of the type. It sees no other options, and one
     * that is wrong or not given is zeroed. */
    struct {
        const char *const *settings;
        void (*apply)(Arena *arena, const void *options, struct StageType *type);
    } shape;
    const ValueKind *yields; /* NULL if it makes only tables */
    bool exports;            /* the default of `export` */
    /* All that it may make; ends with {0}. `varve show` defaults to the kind's view, or else to the first; a
     * first that is a headline also goes before a view that is TABLE_SHOWN. */
    const TableSpec *tables;
    /* Whether the seed matters under these options. Having this also gives the stage a `replicate` setting.
     */
    bool (*draws)(const void *options);
    bool (*run)(const StageCall *call, Error *err);
    /* Required of a type that runs another program; it then runs only under --allow-commands. */
    Execution (*executes)(Arena *arena, const void *options);
    /* It runs after all other stages, even failed ones, and sees them through stage_overview(). */
    bool gathers_all;
    /* Optional: a mapping of names to further stages that this one stands for, from its settings alone.
     * An entry under its own name replaces its settings. */
    const Node *(*expand)(Arena *arena, const Expansion *stage);
    const char *expands_by; /* optional: an input */
} StageType;

/* For `draws`. */
bool always_draws(const void *options);

/* Inputs. Values are opened on demand, shared between tasks, and valid until the task ends. These functions
 * may be called from a loop's turns. Those that return a pointer return NULL on failure. */

/* What one task made. */
typedef struct {
    const ValueKind *kind; /* NULL if it yields no value */
    Hash value;
    Hash products;
    const char *const *labels; /* its label on each of the axes that go with it */
} Handle;

typedef struct {
    Names axes; /* those of `over` that this input varies over, by name */
    const Handle *items;
    size_t count;
} Members;

/* For an input that `gathers`: every task behind it, in the order of the axes' labels. */
Members stage_members(const StageCall *call, Input input);
const Handle *stage_handle(const StageCall *call, Input input);
/* Opens any stored value: a member, or one that another value refers to. */
const void *stage_open(const StageCall *call, const ValueKind *kind, Hash value, Error *err);
const void *stage_input(const StageCall *call, Input input, Error *err);
/* A local path to the verified file. Go by its content alone: its name is not in the key. */
const char *stage_file(const StageCall *call, Source source);
/* The paths of those of its `sidecars` that exist. They are in the key, and no other file may be read. */
Names stage_sidecars(const StageCall *call, Source source);

/* Outputs. Each is stored as it is at the call. Not for a loop's turns. */

void stage_yield(const StageCall *call, const void *value);
/* Stores a further value, for the one that is yielded to refer to with write_reference(). */
bool stage_store(const StageCall *call, const ValueKind *kind, const void *value, Hash *hash, Error *err);
void stage_table(const StageCall *call, const char *name, const Table *table);
/* Bytes that mean nothing to the engine, for a stage that gathers this one: a figure's description, say. */
void stage_attach(const StageCall *call, const char *name, Bytes content);
/* The same for what refers to objects in the cache, which are then kept as long as the task's outputs. */
void stage_attach_written(const StageCall *call, const char *name, const Writer *content);
/* Something that the task found or decided, which Spec.methods may quote as `found.NAME`. The facts are
 * stored as one attachment, a mapping in YAML. */
void stage_fact(const StageCall *call, const char *name, const Node *value);
void stage_fact_text(const StageCall *call, const char *name, const char *text);
void stage_fact_number(const StageCall *call, const char *name, double number);
#define FACTS_ATTACHMENT "facts"
/* A file for the top of the results folder. Only for a stage that gathers all. */
void stage_publish(const StageCall *call, const char *path, Bytes content);

typedef enum { PRODUCT_TABLE, PRODUCT_ATTACHMENT, PRODUCT_FILE } ProductType;

typedef struct {
    ProductType type;
    const char *name;
    Table table;
    Bytes content; /* of the other two types */
} Product;

typedef VECTOR(Product) Products;

/* What the members made besides their values. Tables of one name are stacked, behind a leading column of text
 * for each axis (named AXIS_axis if the stage has a column of the axis's name); of attachments with one name
 * the first is kept. */
bool stage_products(const StageCall *call, Arena *arena, Members members, Products *out, Error *err);
/* NULL if there is none. */
const Product *products_find(const Products *products, ProductType type, const char *name);

/* Stacks a table for each member in that way. */
Table members_stack(Arena *arena, Members members, const Table *parts);

typedef VECTOR(const TableSpec *) TableSpecs;

/* Those declared by the type and by the kind that it yields, with the default of `varve show` first. */
TableSpecs stage_type_tables(Arena *arena, const StageType *type);
/* One of them, or NULL. */
const TableSpec *stage_type_table(const StageType *type, const char *name);

/* A command of the command line that needs to know more than the engine does. */
typedef struct {
    const char *name;
    const char *usage; /* its arguments */
    const char *summary;
    const char *details; /* lines for `varve help NAME`, such as its options */
    /* `out` is printed on standard output. Failure ends the program with the status for bad usage. */
    bool (*run)(Arena *arena, Names arguments, Buffer *out, Error *err);
} Command;

/* Everything the program can do. The engine is handed this and knows no stage, kind or learner by name. */
typedef struct {
    const StageType *const *stages; /* ends with NULL */
    const Family *const *families;  /* ends with NULL */
    /* Optional: facts about this machine that can change a result's last digits, for the manifest. */
    void (*describe_machine)(Arena *arena, Node *facts);
    const char *machine_variable;   /* with that: the one in the environment that can change them */
    const Command *const *commands; /* optional; ends with NULL */
} Catalog;

/* A type's first form. */
const StageType *catalog_find(const Catalog *catalog, const char *name);
/* Its second, or NULL. */
const StageType *catalog_second_form(const Catalog *catalog, const StageType *type);
Names catalog_names(Arena *arena, const Catalog *catalog);

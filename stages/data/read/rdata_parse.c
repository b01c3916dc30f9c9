/* From bytes to the outline of objects. The format gives no object's size, so functions, environments and
 * byte code must be walked too, only to find where the next object starts. */
#include "stages/data/read/rdata_object.h"

#include <string.h>

enum { TYPE_BITS = 0xff, HAS_ATTRIBUTES = 1 << 9, HAS_TAG = 1 << 10, WORKSPACE_MAGIC_SIZE = 5 };
/* As a string's length it means NA, and as a vector's, that a longer length follows. */
#define NO_LENGTH UINT32_MAX

typedef VECTOR(const RObject *) Objects;

/* After the first fault every read yields nothing, so only loops need to ask whether there was one. */
typedef struct {
    Arena *arena;
    const uint8_t *start, *at, *end;
    Objects shared; /* what a reference may name */
    size_t depth, objects;
    bool failed;
    Error *err;
} Parser;

static const RObject null_object = {.type = R_NULL};
static const RObject environment_object = {.type = R_ENVIRONMENT};

#define STOP(parser, ...) \
    do { \
        if (!(parser)->failed) \
            error_set((parser)->err, __VA_ARGS__); \
        (parser)->failed = true; \
    } while (0)

static void damaged(Parser *parser, const char *what)
{
    STOP(parser, "this R file is damaged: %s near byte %zu; save or download it again", what,
         (size_t)(parser->at - parser->start));
}

static const uint8_t *take(Parser *parser, uint64_t count, size_t size)
{
    if (count > (size_t)(parser->end - parser->at) / size)
        STOP(parser, "this R file is cut short; save or download it again");
    if (parser->failed)
        return NULL;
    parser->at += count * size;
    return parser->at - count * size;
}

static uint32_t take_word(Parser *parser)
{
    const uint8_t *at = take(parser, 1, 4);
    return at ? r_word(at) : 0;
}

static size_t take_length(Parser *parser)
{
    const uint32_t length = take_word(parser);
    if (length != NO_LENGTH)
        return length;
    const uint8_t *at = take(parser, 1, 8);
    return at ? r_long_word(at) : 0;
}

static const uint8_t *take_strings(Parser *parser, size_t count)
{
    const uint8_t *first = parser->at;
    for (size_t i = 0; i < count && !parser->failed; i++) {
        if ((take_word(parser) & (TYPE_BITS | HAS_ATTRIBUTES)) != R_STRING)
            damaged(parser, "text was expected");
        const uint32_t size = take_word(parser);
        take(parser, size == NO_LENGTH ? 0 : size, 1);
    }
    return first;
}

static bool count_objects(Parser *parser, size_t more)
{
    if (more > RDATA_MAX_OBJECTS - parser->objects)
        STOP(parser, "this R file holds more than %d objects, which is the limit; save the table by itself",
             RDATA_MAX_OBJECTS);
    else
        parser->objects += more;
    return !parser->failed;
}

/* If this succeeds, the caller lowers the depth again. */
static bool descend(Parser *parser)
{
    if (parser->depth == RDATA_MAX_DEPTH)
        STOP(parser,
             "this R file nests objects more than %d deep, which is the limit; save the table by itself",
             RDATA_MAX_DEPTH);
    parser->depth += !parser->failed;
    return !parser->failed;
}

static const RObject *parse_flagged(Parser *parser, uint32_t flags);

static const RObject *parse_object(Parser *parser)
{
    count_objects(parser, 1);
    return parse_flagged(parser, take_word(parser));
}

static void skip_objects(Parser *parser, size_t count)
{
    for (size_t i = 0; i < count; i++)
        parse_object(parser);
}

static bool is_pair(uint32_t type)
{
    return type == R_PAIRLIST || type == R_CALL || type == R_CLOSURE || type == R_PROMISE || type == R_DOTS;
}

/* A chain of pairs becomes one array. If it ends in something other than NULL, that is the last item. */
static void parse_pairs(Parser *parser, uint32_t flags, RObject *object)
{
    Objects items = {0}, tags = {0};
    for (; is_pair(flags & TYPE_BITS); flags = take_word(parser)) {
        const RObject *attributes = flags & HAS_ATTRIBUTES ? parse_object(parser) : NULL;
        if (items.count == 0)
            object->attributes = attributes;
        PUSH(parser->arena, &tags, flags & HAS_TAG ? parse_object(parser) : &null_object);
        PUSH(parser->arena, &items, parse_object(parser));
    }
    const RObject *last = parse_flagged(parser, flags);
    if (last->type != R_NULL) {
        PUSH(parser->arena, &tags, &null_object);
        PUSH(parser->arena, &items, last);
    }
    object->items = items.items;
    object->tags = tags.items;
    object->length = items.count;
}

static void parse_list(Parser *parser, RObject *object)
{
    const size_t length = take_length(parser);
    if (!count_objects(parser, length))
        return;
    const RObject **items = NEW_UNSET(parser->arena, const RObject *, length);
    for (size_t i = 0; i < length && !parser->failed; i++)
        items[i] = parse_flagged(parser, take_word(parser));
    object->items = items;
    object->length = length;
}

static bool is_compiled_pair(uint32_t kind)
{
    return kind == R_CALL || kind == R_PAIRLIST || kind == R_CALL_WITH_ATTRIBUTES ||
           kind == R_PAIRLIST_WITH_ATTRIBUTES || kind == R_SHARED_CALL;
}

/* Within byte code, calls have a form of their own, in which every part is led by its kind. */
static void skip_constant(Parser *parser, uint32_t kind)
{
    if (!descend(parser))
        return;
    for (; is_compiled_pair(kind); kind = take_word(parser)) {
        if (kind == R_SHARED_CALL) {
            take_word(parser);
            kind = take_word(parser);
        }
        skip_objects(parser, kind == R_CALL_WITH_ATTRIBUTES || kind == R_PAIRLIST_WITH_ATTRIBUTES ? 2 : 1);
        skip_constant(parser, take_word(parser));
    }
    if (kind == R_SHARED_CALL_USE)
        take_word(parser);
    else
        parse_object(parser);
    for (uint32_t left = kind == R_BYTECODE ? take_word(parser) : 0; left > 0 && !parser->failed; left--)
        skip_constant(parser, take_word(parser));
    parser->depth--;
}

static void resolve_sequence(Parser *parser, RType type, const RObject *state, RObject *object)
{
    const bool is_sound = state->type == R_DOUBLE && state->form == R_STORED && state->length == 3;
    const double length = is_sound ? r_double(state->cells) : -1;
    if (length >= 0 && length <= 0x1p52)
        *object =
            (RObject){.type = type, .form = R_SEQUENCE, .length = (size_t)length, .cells = state->cells};
    else
        damaged(parser, "a sequence makes no sense");
}

static bool is_wrapper(const RObject *name)
{
    return r_is_symbol(name, "wrap_logical") || r_is_symbol(name, "wrap_integer") ||
           r_is_symbol(name, "wrap_real") || r_is_symbol(name, "wrap_string") ||
           r_is_symbol(name, "wrap_list");
}

/* R's alternative representations: a class, a state that only that class understands, and attributes. */
static void parse_altrep(Parser *parser, RObject *object)
{
    const RObject *class_info = parse_object(parser);
    const RObject *state = parse_object(parser);
    const RObject *attributes = parse_object(parser);
    if (class_info->type != R_PAIRLIST)
        damaged(parser, "a class was expected");
    if (parser->failed)
        return;
    const RObject *name = class_info->items[0];
    const RObject *inner = state->type == R_PAIRLIST && state->length == 2 ? state->items[0] : NULL;
    if (r_is_symbol(name, "compact_intseq"))
        resolve_sequence(parser, R_INTEGER, state, object);
    else if (r_is_symbol(name, "compact_realseq"))
        resolve_sequence(parser, R_DOUBLE, state, object);
    else if (inner && is_wrapper(name))
        *object = *inner;
    else if (inner && r_is_symbol(name, "deferred_string") &&
             (inner->type == R_INTEGER || inner->type == R_DOUBLE))
        *object = (RObject){
            .type = R_CHARACTER, .form = R_DEFERRED, .length = inner->length, .items = state->items};
    else
        object->items = class_info->items;
    object->attributes = attributes;
}

/* The bytes in a cell, or 0 for a type that is not a plain array. */
static size_t cell_size(RType type)
{
    switch (type) {
    case R_RAW:
    case R_SPECIAL:
    case R_BUILTIN:
        return 1;
    case R_LOGICAL:
    case R_INTEGER:
        return 4;
    case R_DOUBLE:
        return 8;
    case R_COMPLEX:
        return 16;
    default:
        return 0;
    }
}

/* For the types whose attributes, if any, come last. */
static void parse_content(Parser *parser, RObject *object)
{
    const RType type = object->type;
    if (type == R_SYMBOL || type == R_ENVIRONMENT || type == R_POINTER || type == R_WEAK_REFERENCE ||
        type == R_PERSISTENT || type == R_PACKAGE || type == R_NAMESPACE)
        PUSH(parser->arena, &parser->shared,
             type == R_SYMBOL ? object : COPY(parser->arena, RObject, object, 1)); /* so none holds itself */
    if (cell_size(type)) {
        object->length = take_length(parser);
        object->cells = take(parser, object->length, cell_size(type));
    } else if (type == R_SYMBOL || type == R_CHARACTER) {
        object->length = type == R_SYMBOL ? 1 : take_length(parser);
        object->cells = take_strings(parser, object->length);
    } else if (type == R_LIST || type == R_EXPRESSION) {
        parse_list(parser, object);
    } else if (type == R_ENVIRONMENT) {
        take_word(parser);       /* whether it is locked */
        skip_objects(parser, 4); /* its parent, its variables as a list and as a hash table, its attributes */
    } else if (type == R_PERSISTENT || type == R_PACKAGE || type == R_NAMESPACE) {
        take_word(parser);
        take_strings(parser, take_word(parser));
    } else if (type == R_POINTER) {
        skip_objects(parser, 2);
    } else if (type == R_BYTECODE) {
        take_word(parser); /* how many calls are shared */
        skip_constant(parser, R_BYTECODE);
    } else if (type == R_STRING) {
        const uint32_t size = take_word(parser);
        take(parser, size == NO_LENGTH ? 0 : size, 1);
    } else if (type != R_S4 && type != R_WEAK_REFERENCE) {
        damaged(parser, "an object is of no known type");
    }
}

static const RObject *parse_reference(Parser *parser, uint32_t flags)
{
    const size_t position = flags >> 8 ? flags >> 8 : take_word(parser);
    if (position >= 1 && position <= parser->shared.count)
        return parser->shared.items[position - 1];
    damaged(parser, "a reference leads nowhere");
    return &null_object;
}

static const RObject *parse_flagged(Parser *parser, uint32_t flags)
{
    const RType type = flags & TYPE_BITS;
    if (type == R_NULL || type == R_MISSING_ARGUMENT || type == R_UNBOUND)
        return &null_object;
    if (type == R_GLOBAL_ENVIRONMENT || type == R_BASE_ENVIRONMENT || type == R_EMPTY_ENVIRONMENT ||
        type == R_BASE_NAMESPACE)
        return &environment_object;
    if (type == R_REFERENCE)
        return parse_reference(parser, flags);
    if (!descend(parser))
        return &null_object;
    RObject *object = NEW(parser->arena, RObject, 1);
    object->type = type;
    if (is_pair(type)) {
        parse_pairs(parser, flags, object);
    } else if (type == R_ALTREP) {
        parse_altrep(parser, object);
    } else {
        parse_content(parser, object);
        if (flags & HAS_ATTRIBUTES)
            object->attributes = parse_object(parser);
    }
    parser->depth--;
    return parser->failed ? &null_object : object;
}

/* A '?' in the pattern stands for any byte. */
static bool starts_like(Bytes bytes, const char *pattern, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (i == bytes.size || (pattern[i] != '?' && pattern[i] != ((const char *)bytes.data)[i]))
            return false;
    return true;
}
#define STARTS_LIKE(bytes, pattern) starts_like(bytes, pattern, sizeof(pattern) - 1)

static bool is_workspace(Bytes bytes)
{
    return STARTS_LIKE(bytes, "RDX?\nX\n");
}

/* The name of a form that R can write but this reader does not take, or NULL. */
static const char *foreign_form(Bytes bytes)
{
    /* The last number is the oldest R that can read it. Without that, a column named A would match. */
    if (STARTS_LIKE(bytes, "RDA?\nA\n") || STARTS_LIKE(bytes, "A\n2\n??????\n131840\n") ||
        STARTS_LIKE(bytes, "A\n3\n??????\n197888\n"))
        return "R's text form (ascii = TRUE)";
    if (STARTS_LIKE(bytes, "RDB?\nB\n") || STARTS_LIKE(bytes, "B\n?\0\0\0"))
        return "R's machine-specific form (xdr = FALSE)";
    return STARTS_LIKE(bytes, "RDX1\n") ? "the form of R before 1.4 (version = 1)" : NULL;
}

bool rdata_recognise(Bytes bytes)
{
    return is_workspace(bytes) || STARTS_LIKE(bytes, "X\n\0\0\0") || foreign_form(bytes);
}

bool r_parse(Arena *arena, Bytes bytes, RFile *out, Error *err)
{
    if (!rdata_recognise(bytes))
        return fail(err, "this is not a file from R's save() or saveRDS()");
    if (foreign_form(bytes))
        return fail(err, "this file is in %s, which is not read; save it again with R's default settings",
                    foreign_form(bytes));
    const uint8_t *start = bytes.data;
    Parser parser = {.arena = arena, .start = start, .at = start, .end = start + bytes.size, .err = err};
    *out = (RFile){.is_workspace = is_workspace(bytes)};
    take(&parser, (out->is_workspace ? WORKSPACE_MAGIC_SIZE : 0) + strlen("X\n"), 1);
    const uint32_t version = take_word(&parser);
    if (version != 2 && version != 3)
        STOP(&parser, "this R file has serialisation version %u; save it again with version = 3", version);
    take(&parser, 2, 4); /* the versions of R that wrote it and that can read it */
    const uint32_t encoding_size = version == 3 ? take_word(&parser) : 0;
    const uint8_t *encoding = take(&parser, encoding_size, 1);
    if (encoding && encoding_size)
        out->encoding = text_slice(arena, (const char *)encoding, encoding_size);
    out->root = parse_object(&parser);
    if (out->is_workspace && out->root->type != R_PAIRLIST && out->root->type != R_NULL)
        damaged(&parser, "a list of objects was expected");
    return !parser.failed;
}

RString r_next_string(const uint8_t **at)
{
    const uint32_t size = r_word(*at + 4);
    const RString string = {r_word(*at), size == NO_LENGTH ? (Bytes){0} : (Bytes){*at + 8, size}};
    *at += 8 + string.bytes.size;
    return string;
}

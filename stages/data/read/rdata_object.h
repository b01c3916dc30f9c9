/* Within the RData reader: the outline of a file (R Internals, "Serialization Formats"). Cells stay in the
 * file's bytes until a table asks for them, so objects that are not wanted cost little and cannot fail. */
#pragma once

#include "stages/data/read/rdata.h"

#include <iconv.h>

/* R's own codes. Those from 238 exist only in files. */
typedef enum {
    R_SYMBOL = 1,
    R_PAIRLIST = 2,
    R_CLOSURE = 3,
    R_ENVIRONMENT = 4,
    R_PROMISE = 5,
    R_CALL = 6,
    R_SPECIAL = 7,
    R_BUILTIN = 8,
    R_STRING = 9,
    R_LOGICAL = 10,
    R_INTEGER = 13,
    R_DOUBLE = 14,
    R_COMPLEX = 15,
    R_CHARACTER = 16,
    R_DOTS = 17,
    R_LIST = 19,
    R_EXPRESSION = 20,
    R_BYTECODE = 21,
    R_POINTER = 22,
    R_WEAK_REFERENCE = 23,
    R_RAW = 24,
    R_S4 = 25,
    R_ALTREP = 238,
    R_PAIRLIST_WITH_ATTRIBUTES = 239,
    R_CALL_WITH_ATTRIBUTES = 240,
    R_BASE_ENVIRONMENT = 241,
    R_EMPTY_ENVIRONMENT = 242,
    R_SHARED_CALL_USE = 243,
    R_SHARED_CALL = 244,
    R_PERSISTENT = 247,
    R_PACKAGE = 248,
    R_NAMESPACE = 249,
    R_BASE_NAMESPACE = 250,
    R_MISSING_ARGUMENT = 251,
    R_UNBOUND = 252,
    R_GLOBAL_ENVIRONMENT = 253,
    R_NULL = 254,
    R_REFERENCE = 255,
} RType;

/* Where a vector's cells are. */
typedef enum {
    R_STORED,   /* at `cells` */
    R_SEQUENCE, /* `cells` holds three doubles: the length, the start and the step */
    R_DEFERRED, /* as.character() of items[0], under the `scipen` option in items[1] */
} RForm;

typedef struct RObject RObject;

struct RObject {
    RType type;
    RForm form;
    size_t length;
    const uint8_t *cells;        /* known to lie within the file; a symbol has one string */
    const RObject *const *items; /* of a list or a pairlist; an unknown ALTREP has its class */
    const RObject *const *tags;  /* of a pairlist */
    const RObject *attributes;   /* NULL if there are none */
};

typedef struct {
    const RObject *root; /* of a workspace, a pairlist of its objects */
    bool is_workspace;
    const char *encoding; /* of the session that wrote it, or NULL if it does not say */
} RFile;

bool r_parse(Arena *arena, Bytes bytes, RFile *out, Error *err);

static inline uint32_t r_word(const uint8_t *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static inline uint64_t r_long_word(const uint8_t *at)
{
    return (uint64_t)r_word(at) << 32 | r_word(at + 4);
}

static inline double r_double(const uint8_t *at)
{
    const union {
        uint64_t bits;
        double value;
    } cell = {r_long_word(at)};
    return cell.value;
}

typedef struct {
    uint32_t flags;
    Bytes bytes; /* NULL for NA */
} RString;

/* The string at `*at`, which moves on to the next. */
RString r_next_string(const uint8_t **at);
bool r_is_symbol(const RObject *object, const char *name);
/* NULL if there is none. */
const RObject *r_attribute(const RObject *object, const char *name);
bool r_inherits(const RObject *object, const char *class_name);
/* One of the whole numbers in a vector such as `dim`, or 0. */
int64_t r_integer_at(const RObject *vector, size_t position);
/* R writes the row names 1 to n as NA and then n or -n. */
bool r_is_row_count(const RObject *row_names);
bool r_is_data_frame(const RObject *object);
/* Whether it is a data frame, a matrix or a vector. */
bool r_is_table(const RObject *object);

typedef struct {
    size_t dimensions; /* 1 for a vector */
    size_t rows, columns;
} RShape;

RShape r_shape_of(const RObject *object);

/* Turns vectors into columns. Set the first three, and end with r_decoder_close(). */
typedef struct {
    Arena *arena;
    const char *encoding; /* of unmarked text */
    size_t expansion_left;
    const char *converting; /* what `converter` is open for, or NULL */
    iconv_t converter;
} RDecoder;

void r_decoder_close(RDecoder *decoder);
bool r_expand(RDecoder *decoder, size_t values, Error *err);
/* Whether it is a vector of logicals, integers, doubles or text. */
bool r_has_cells(const RObject *object);
/* The text of a symbol, or of the cells of a vector that r_has_cells(). */
bool r_texts(RDecoder *decoder, const RObject *vector, const char *const **out, Error *err);
/* The cells of such a vector, as its class has them. The column gets no name. */
bool r_column(RDecoder *decoder, const RObject *vector, Column *out, Error *err);
/* The first text of a symbol or a character vector, or NULL. */
const char *r_first_text(RDecoder *decoder, const RObject *object);
/* "a function", "a data frame, 3 x 2" */
const char *r_describe(RDecoder *decoder, const RObject *object);

typedef struct {
    const RObject *object;
    const char *path; /* empty at the top */
} RPlace;

/* Moves `place` along the path, and on through lists of one thing, to an object that r_is_table(). */
bool r_find_table(RDecoder *decoder, const char *path, RPlace *place, Error *err);

/* The binary form of whatever the cache holds. Equal values must give equal bytes, so write structs that
 * have padding field by field. Only the build that wrote the bytes reads them (its identity is in every
 * key), so there are no versions here.
 *
 * Reading past the end yields zeros and sets `broken`; check that once, at the end. */
#pragma once

#include "engine/base/hash.h"
#include "engine/base/text.h"

typedef struct {
    Buffer bytes;
    Buffer references; /* the hashes given to write_reference() */
} Writer;

void write_size(Writer *to, size_t value);
void write_number(Writer *to, double value);
/* NULL is kept. */
void write_text(Writer *to, const char *text);
void write_names(Writer *to, Names names);
void write_hash(Writer *to, Hash hash);
/* The hash of another stored value, which must be kept as long as this one is. Read it with read_hash(). */
void write_reference(Writer *to, Hash hash);
/* The items alone; the reader must know their count. */
void write_array(Writer *to, const void *items, size_t count, size_t size);
#define WRITE_ARRAY(to, items, count) write_array(to, items, count, sizeof *(items))
/* Numbers, with one form for NAN and for 0, and placed so that read_doubles() need not copy them. */
void write_doubles(Writer *to, const double *numbers, size_t count);
void writer_free(Writer *to);
/* The hash of what was written, which is then freed. */
Hash writer_hash(Writer *to);

typedef struct {
    Arena *arena; /* receives what is read */
    const char *start, *at, *end;
    bool borrows; /* texts and read_doubles() point into the bytes, where otherwise they are copied */
    bool broken;
    struct Store *store; /* for a value from the cache, where the objects that it refers to are */
} Reader;

Reader reader_open(Arena *arena, Bytes bytes);
/* For bytes that live as long as the arena. */
Reader reader_borrowing(Arena *arena, Bytes bytes);
size_t read_size(Reader *from);
/* A size that counts things still to be read, and so cannot exceed the bytes left. */
size_t read_count(Reader *from);
double read_number(Reader *from);
const char *read_text(Reader *from);
Names read_names(Reader *from);
Hash read_hash(Reader *from);
void *read_array(Reader *from, size_t count, size_t size) ALLOCATES;
#define READ_ARRAY(from, Type, count) ((Type *)read_array(from, count, sizeof(Type)))
const double *read_doubles(Reader *from, size_t count) ALLOCATES;
/* The next bytes where they lie, unaligned, or NULL if there are too few. */
const void *read_in_place(Reader *from, size_t size);

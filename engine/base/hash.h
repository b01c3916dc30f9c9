/* SHA-256. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/base/error.h"

#include <stdint.h>

/* All zeros stands for "none". */
typedef struct {
    uint8_t bytes[32];
} Hash;

typedef struct {
    char text[2 * sizeof(Hash) + 1];
} HashText;

Hash hash_bytes(Bytes bytes);
Hash hash_text(const char *text);
bool hash_file(const char *path, Hash *out, Error *err);

/* For content that comes in parts. */
typedef struct {
    uint32_t state[28];
} HashStream;

HashStream hash_stream_start(void);
void hash_stream_add(HashStream *stream, Bytes bytes);
Hash hash_stream_end(HashStream *stream);

bool hash_equal(Hash a, Hash b);
bool hash_is_none(Hash hash);
HashText hash_hex(Hash hash);
/* Accepts exactly 64 hex digits, of either case. */
bool hash_parse(const char *hex, Hash *out);

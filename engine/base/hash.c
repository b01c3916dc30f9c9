#include "engine/base/hash.h"

/* The direct interface: EVP would load OpenSSL's providers and configuration at every start. */
#define OPENSSL_API_COMPAT 10101
#include <openssl/sha.h>

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const char hex_digits[] = "0123456789abcdef";

/* Only the library looks inside, so its header need not be in ours. */
_Static_assert(sizeof(HashStream) == sizeof(SHA256_CTX), "a HashStream is a SHA256_CTX");

HashStream hash_stream_start(void)
{
    HashStream stream;
    SHA256_Init((SHA256_CTX *)&stream);
    return stream;
}

void hash_stream_add(HashStream *stream, Bytes bytes)
{
    SHA256_Update((SHA256_CTX *)stream, bytes.data, bytes.size);
}

Hash hash_stream_end(HashStream *stream)
{
    Hash hash;
    SHA256_Final(hash.bytes, (SHA256_CTX *)stream);
    return hash;
}

Hash hash_bytes(Bytes bytes)
{
    HashStream stream = hash_stream_start();
    hash_stream_add(&stream, bytes);
    return hash_stream_end(&stream);
}

Hash hash_text(const char *text)
{
    return hash_bytes((Bytes){text, strlen(text)});
}

bool hash_file(const char *path, Hash *out, Error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_errno(err, "cannot open %s", path);
    HashStream stream = hash_stream_start();
    char block[1 << 16];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;)
        hash_stream_add(&stream, (Bytes){block, size});
    const bool ok = !ferror(file) || fail_errno(err, "cannot read %s", path);
    fclose(file);
    *out = hash_stream_end(&stream);
    return ok;
}

bool hash_equal(Hash a, Hash b)
{
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

bool hash_is_none(Hash hash)
{
    return hash_equal(hash, (Hash){{0}});
}

HashText hash_hex(Hash hash)
{
    HashText hex = {{0}};
    for (size_t i = 0; i < sizeof hash.bytes; i++) {
        hex.text[2 * i] = hex_digits[hash.bytes[i] >> 4];
        hex.text[2 * i + 1] = hex_digits[hash.bytes[i] & 15];
    }
    return hex;
}

bool hash_parse(const char *hex, Hash *out)
{
    *out = (Hash){{0}};
    for (size_t i = 0; i < 2 * sizeof out->bytes; i++) {
        if (!isxdigit((unsigned char)hex[i]))
            return false;
        const ptrdiff_t digit = strchr(hex_digits, tolower((unsigned char)hex[i])) - hex_digits;
        out->bytes[i / 2] = (uint8_t)(out->bytes[i / 2] << 4 | digit);
    }
    return hex[2 * sizeof out->bytes] == '\0';
}

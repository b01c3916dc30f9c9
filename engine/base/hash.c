#include "engine/base/hash.h"

/* The direct interface: EVP would load OpenSSL's providers and configuration at every start. */
#define OPENSSL_API_COMPAT 10101
#include <openssl/sha.h>

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const char hex_digits[] = "0123456789abcdef";

Hash hash_bytes(Bytes bytes)
{
    Hash hash;
    SHA256_CTX state;
    SHA256_Init(&state);
    SHA256_Update(&state, bytes.data, bytes.size);
    SHA256_Final(hash.bytes, &state);
    return hash;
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
    SHA256_CTX state;
    SHA256_Init(&state);
    char block[1 << 16];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;)
        SHA256_Update(&state, block, size);
    const bool ok = !ferror(file) || fail_errno(err, "cannot read %s", path);
    fclose(file);
    SHA256_Final(out->bytes, &state);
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

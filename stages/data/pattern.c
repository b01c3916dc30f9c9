#include "stages/data/pattern.h"

#include <pcre2.h>

enum { LONGEST_NAME = 4096 };

static const char *reason(int code, char space[256])
{
    pcre2_get_error_message(code, (PCRE2_UCHAR *)space, 256);
    return space;
}

static pcre2_code *compile(const char *pattern, Error *err)
{
    int code;
    PCRE2_SIZE offset;
    pcre2_code *compiled =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                      PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C, &code, &offset, NULL);
    char space[256];
    if (!compiled)
        error_set(err, "'%s' is not a valid pattern: %s at character %zu", pattern, reason(code, space),
                  offset + 1);
    return compiled;
}

/* Fills `matches`, or `rewritten` if there is a replacement. */
static bool apply(Arena *arena, const char *pattern, const char *replacement, Names texts, bool *matches,
                  const char **rewritten, Error *err)
{
    pcre2_code *compiled = compile(pattern, err);
    if (!compiled)
        return false;
    pcre2_match_data *groups = pcre2_match_data_create_from_pattern(compiled, NULL);
    if (!groups)
        fatal("out of memory while matching a pattern");
    bool ok = true;
    for (size_t i = 0; ok && i < texts.count; i++) {
        const PCRE2_SPTR text = (PCRE2_SPTR)texts.items[i];
        int code = text ? pcre2_match(compiled, text, PCRE2_ZERO_TERMINATED, 0, 0, groups, NULL)
                        : PCRE2_ERROR_NOMATCH;
        char name[LONGEST_NAME], space[256];
        PCRE2_SIZE length = sizeof name;
        if (code >= 0 && replacement)
            code = pcre2_substitute(
                compiled, text, PCRE2_ZERO_TERMINATED, 0,
                PCRE2_SUBSTITUTE_MATCHED | PCRE2_SUBSTITUTE_REPLACEMENT_ONLY | PCRE2_SUBSTITUTE_UNSET_EMPTY,
                groups, NULL, (PCRE2_SPTR)replacement, PCRE2_ZERO_TERMINATED, (PCRE2_UCHAR *)name, &length);
        if (code < 0 && code != PCRE2_ERROR_NOMATCH)
            ok = fail(err, "the pattern '%s' failed on '%s': %s", pattern, texts.items[i],
                      reason(code, space));
        else if (replacement)
            rewritten[i] = code >= 0 ? text_slice(arena, name, length) : NULL;
        else if (matches)
            matches[i] = code >= 0;
    }
    pcre2_match_data_free(groups);
    pcre2_code_free(compiled);
    return ok;
}

bool pattern_match(const char *pattern, Names texts, bool *matches, Error *err)
{
    return apply(NULL, pattern, NULL, texts, matches, NULL, err);
}

bool pattern_rewrite(Arena *arena, const char *pattern, const char *replacement, Names texts,
                     const char **out, Error *err)
{
    return apply(arena, pattern, replacement, texts, NULL, out, err);
}

static const Node *read_pattern(ParamReader *reader, const Param *param, const Node *node, void *field)
{
    if (node->type != NODE_SCALAR)
        return param_refuse(reader, node, param->type->form);
    Error err;
    if (!pattern_match(node->text, (Names){0}, NULL, &err)) {
        problem(reader->problems, node, "%s", err.message);
        return NULL;
    }
    *(const char **)field = node->text;
    return node;
}

const ParamType param_pattern = {"a pattern", sizeof(const char *), read_pattern, "{\"type\": \"string\"}"};

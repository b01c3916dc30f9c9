#include "engine/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Writes the formatted text, then ": " and `tail` if there is one. */
PRINTF_LIKE(3, 0) static void compose(Error *err, const char *tail, const char *format, va_list args)
{
    char text[2 * sizeof err->message];
    vsnprintf(text, sizeof text, format, args);
    size_t length = strlen(text);
    if (tail)
        snprintf(text + length, sizeof text - length, ": %s", tail);
    length = strlen(text);
    if (length >= sizeof err->message) {
        length = sizeof err->message - sizeof "...";
        while (length > 0 && (text[length] & 0xC0) == 0x80) /* not in the middle of a UTF-8 character */
            length--;
        memcpy(text + length, "...", sizeof "...");
        length += strlen("...");
    }
    memcpy(err->message, text, length + 1);
}

void error_set(Error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    compose(err, NULL, format, args);
    va_end(args);
}

void error_set_errno(Error *err, const char *format, ...)
{
    char space[128];
    const char *reason = strerror_r(errno, space, sizeof space);
    va_list args;
    va_start(args, format);
    compose(err, reason, format, args);
    va_end(args);
}

void error_prefix(Error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    compose(err, err->message, format, args);
    va_end(args);
}

void fatal(const char *format, ...)
{
    Error err;
    va_list args;
    va_start(args, format);
    compose(&err, NULL, format, args);
    va_end(args);
    fprintf(stderr, "varve: %s\n", err.message);
    _exit(1);
}

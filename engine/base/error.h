/* Errors gather context on the way out: the innermost function says what is wrong, each caller adds where,
 * and only the command line prints. `return fail(err, ...)` is the idiom, so these all yield false. */
#pragma once

#include "engine/base/compiler.h"

#include <stdbool.h>

typedef struct {
    char message[2048];
} Error;

void error_set(Error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_set_errno(Error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_prefix(Error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Macros, so that compilers and analysers can see that the value is false. */
#define fail(...) (error_set(__VA_ARGS__), false)
/* Appends ": " and the system's words for errno. */
#define fail_errno(...) (error_set_errno(__VA_ARGS__), false)
/* Puts a place and ": " before the message that is there. */
#define fail_within(...) (error_prefix(__VA_ARGS__), false)

/* Ends the process with status 1. Only for what no caller can mend: no memory, no threads, a library missing
 * from the installation. Every file is written aside and renamed, so stopping at any moment is safe. */
_Noreturn void fatal(const char *format, ...) PRINTF_LIKE(1, 2);

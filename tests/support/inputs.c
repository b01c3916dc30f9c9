#include "tests/support/inputs.h"

#include "tests/support/test.h"

#include <stdlib.h>

const char *input_path(Arena *arena, const char *name)
{
    char *folder = realpath("tests/inputs/tables", NULL);
    assert_non_null(folder);
    const char *path = text_format(arena, "%s/%s", folder, name);
    free(folder);
    return path;
}

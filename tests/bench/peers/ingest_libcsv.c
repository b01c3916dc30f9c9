/* The least that reading a file through libcsv can cost: it only counts the cells. */
#include <csv.h>
#include <stdio.h>

static void count_cell(void *text, size_t length, void *count)
{
    (void)text, (void)length;
    ++*(size_t *)count;
}

int main(int argc, char **argv)
{
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    struct csv_parser parser;
    if (!file || csv_init(&parser, 0) != 0)
        return 1;
    static char block[1 << 16];
    size_t cells = 0;
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;)
        csv_parse(&parser, block, size, count_cell, NULL, &cells);
    csv_fini(&parser, count_cell, NULL, &cells);
    csv_free(&parser);
    printf("%zu\n", cells);
    return fclose(file);
}

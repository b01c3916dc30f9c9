#include "stages/numerics/sort.h"

#include "stages/numerics/order_key.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FEW = 48 };

/* An item is half of a key above a position. Items come in order of position. */
static void sort_items(uint64_t *items, uint64_t *spare, size_t count)
{
    if (count <= FEW) {
        for (size_t i = 1; i < count; i++) {
            const uint64_t item = items[i];
            size_t at = i;
            for (; at > 0 && items[at - 1] > item; at--)
                items[at] = items[at - 1];
            items[at] = item;
        }
        return;
    }
    uint32_t starts[4][256] = {{0}};
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < 4; byte++)
            starts[byte][(uint8_t)(items[i] >> (32 + 8 * byte))]++;
    for (size_t byte = 0; byte < 4; byte++) {
        for (uint32_t digit = 0, start = 0; digit < 256; digit++) {
            const uint32_t size = starts[byte][digit];
            starts[byte][digit] = start;
            start += size;
        }
        const uint64_t *from = byte % 2 ? spare : items;
        uint64_t *to = byte % 2 ? items : spare;
        for (size_t i = 0; i < count; i++)
            to[starts[byte][(uint8_t)(from[i] >> (32 + 8 * byte))]++] = from[i];
    }
}

uint32_t *sort_order(Arena *arena, const double *values, size_t count)
{
    uint64_t *items = NEW_UNSET(arena, uint64_t, 2 * count), *spare = items + count;
    for (size_t i = 0; i < count; i++)
        items[i] = order_key(values[i]) >> 32 << 32 | i;
    sort_items(items, spare, count);
    /* The upper half of a key holds six digits, so the lower half seldom has anything left to settle. */
    for (size_t first = 0, end = 1; first < count; first = end++) {
        uint64_t differences = 0;
        for (; end < count && items[end] >> 32 == items[first] >> 32; end++)
            differences |= values[(uint32_t)items[end]] != values[(uint32_t)items[first]];
        if (!differences)
            continue;
        for (size_t i = first; i < end; i++)
            items[i] = order_key(values[(uint32_t)items[i]]) << 32 | (uint32_t)items[i];
        sort_items(items + first, spare, end - first);
    }
    uint32_t *order = NEW_UNSET(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)items[i];
    return order;
}

Rows sort_present(Arena *arena, const double *values, size_t count)
{
    double *present = NEW_UNSET(arena, double, count);
    uint32_t *positions = NEW_UNSET(arena, uint32_t, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i])) {
            present[kept] = values[i];
            positions[kept++] = (uint32_t)i;
        }
    uint32_t *order = sort_order(arena, present, kept);
    for (size_t i = 0; i < kept; i++)
        order[i] = positions[order[i]];
    return (Rows){order, kept};
}

static int compare_rows(const void *a, const void *b)
{
    const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

void sort_rows_in_place(uint32_t *rows, size_t count)
{
    qsort(rows, count, sizeof *rows, compare_rows);
}

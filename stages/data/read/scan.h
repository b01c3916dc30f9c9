/* Finding a record's cells many bytes at a time, which its margins allow. */
#pragma once

#include "engine/base/compiler.h"
#include "stages/data/read/sheet.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { SCAN_WINDOW = 64, SCAN_SPARE_PLACES = 8 };

/* A bit for each byte of the window that is `wanted`. */
ALWAYS_INLINE uint64_t scan_for(const char *bytes, char wanted)
{
    uint64_t bits = 0;
#ifdef __SSE2__
    for (size_t i = 0; i < SCAN_WINDOW; i += 16) {
        const __m128i equal =
            _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(bytes + i)), _mm_set1_epi8(wanted));
        bits |= (uint64_t)(unsigned)_mm_movemask_epi8(equal) << i;
    }
#else
    typedef char Eight __attribute__((vector_size(8)));
    for (size_t i = 0; i < SCAN_WINDOW; i += 8) {
        Eight some;
        memcpy(&some, bytes + i, sizeof some);
        /* The product gathers the lowest bit of each byte in the highest byte. */
        bits |= (((uint64_t)(some == wanted) & 0x0101010101010101) * 0x0102040810204080 >> 56) << i;
    }
#endif
    return bits;
}

/* Each array has room for all the cells scanned, and SCAN_SPARE_PLACES more. */
typedef struct {
    const char **cells;
    uint32_t *positions; /* among those */
} CellPlaces;

typedef struct {
    size_t found;
    const char *after; /* the next cell */
} Scan;

/* Lists those of `count` cells that may not be zero: "0" is left out, and as a rule "0.0", spelt with
 * `point`. That is NUL if such a cell may mean anything else. */
ALWAYS_INLINE Scan scan_past_zeros(const char *window, size_t count, char point, CellPlaces places)
{
    Scan scan = {0};
    for (size_t passed = 0; !scan.after; window += SCAN_WINDOW) {
        uint64_t starts = scan_for(window - 1, '\0') | (passed == 0);
        if (passed + (size_t)__builtin_popcountll(starts) > count) {
            uint64_t beyond = starts;
            for (size_t i = passed; i < count; i++)
                beyond &= beyond - 1;
            starts ^= beyond;
            scan.after = window + __builtin_ctzll(beyond);
        }
        const uint64_t noughts = scan_for(window, '0'), lasts = scan_for(window + 1, '\0'),
                       ending = noughts & lasts;
        uint64_t others = starts & ~(ending | (noughts & scan_for(window + 1, point) & ending >> 2));
        size_t place = scan.found;
        scan.found += (size_t)__builtin_popcountll(others);
        /* Writing some places too many costs less than a branch that cannot be foreseen. */
        do
            for (size_t i = 0; i < SCAN_SPARE_PLACES; i++, others &= others - 1) {
                const int at = __builtin_ctzll(others | (uint64_t)1 << 63);
                const uint64_t before = starts & (((uint64_t)1 << at) - 1);
                places.cells[place] = window + at;
                places.positions[place++] = (uint32_t)(passed + (size_t)__builtin_popcountll(before));
            }
        while (others);
        passed += (size_t)__builtin_popcountll(starts);
    }
    return scan;
}

#include "engine/base/huge_pages.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <time.h>

enum { HUGE_PAGE = 2 << 20, MICROSECONDS_IN_SMALL_PAGES = 600, MOST_CREDIT = 10000 };

/* A huge page is usually ten times as quick as small ones, but five times as slow where the kernel must first
 * compact memory, or a virtual machine get it back from its host. So they are used while they have saved
 * time. */
static atomic_long credit = 1;

static long microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

void huge_pages_supply(void *memory, size_t size)
{
    for (size_t at = -(uintptr_t)memory % HUGE_PAGE; at + HUGE_PAGE <= size && atomic_load(&credit) > 0;
         at += HUGE_PAGE) {
        char *page = (char *)memory + at;
        const long before = microseconds();
        if (madvise(page, HUGE_PAGE, MADV_HUGEPAGE) != 0 ||
            madvise(page, HUGE_PAGE, MADV_POPULATE_WRITE) != 0)
            return;
        const long saved = MICROSECONDS_IN_SMALL_PAGES - (microseconds() - before);
        if (saved < 0 || atomic_load(&credit) < MOST_CREDIT)
            atomic_fetch_add(&credit, saved);
    }
}

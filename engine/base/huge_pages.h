/* Supplying memory a page of 4 kB at a time can take longer than the work that is then done in it. */
#pragma once

#include <stddef.h>

/* For memory that is about to be written all over: has the kernel supply it now, in huge pages, for as long
 * as that proves quicker. Its content is unchanged. */
void huge_pages_supply(void *memory, size_t size);

/* The few compiler features the code relies on. */
#pragma once

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Compiles a function once for each width of vector instructions; the widest that the processor has is
 * chosen at start-up. Helpers that it calls must be ALWAYS_INLINE to be compiled with it. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#define VECTORIZED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORIZED
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))

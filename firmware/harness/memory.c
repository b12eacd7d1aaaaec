/*
 * The routines that a compiler calls for plain C, such as a struct copy, even without a C library.
 * They go byte by byte, and leak accordingly. They are weak, so a target may bring its own.
 */
#include <stddef.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the ABI sets these names. */
#define WEAK __attribute__((weak))
#define ALIAS(name) __attribute__((weak, alias(#name)))

WEAK void *memmove(void *to, const void *from, size_t size) {
    unsigned char *target = to;
    const unsigned char *source = from;
    for (size_t done = 0; done < size; done++) {
        const size_t at = target < source ? done : size - 1 - done;
        target[at] = source[at];
    }
    return to;
}

WEAK void *memset(void *to, int value, size_t size) {
    unsigned char *target = to;
    for (size_t at = 0; at < size; at++) {
        target[at] = (unsigned char)value;
    }
    return to;
}

ALIAS(memmove) void *memcpy(void *to, const void *from, size_t size);

/* The names that the ARM run-time ABI gives them, for each alignment. */
#define RUN_TIME_ABI(alignment)                                                                    \
    ALIAS(memmove) void *__aeabi_memcpy##alignment(void *to, const void *from, size_t size);       \
    ALIAS(memmove) void *__aeabi_memmove##alignment(void *to, const void *from, size_t size);      \
    WEAK void __aeabi_memset##alignment(void *to, size_t size, int value) {                        \
        memset(to, value, size);                                                                   \
    }                                                                                              \
    WEAK void __aeabi_memclr##alignment(void *to, size_t size) { memset(to, 0, size); }

RUN_TIME_ABI()
RUN_TIME_ABI(4)
RUN_TIME_ABI(8)
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

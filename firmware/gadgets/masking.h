/**
 * Masking gadgets for any number of shares: steps on one share at a time, and the Boolean AND.
 *
 * Unless stated, all are PINI (Cassiers and Standaert, 2020), so they chain without refreshing as
 * long as share i stays share i. Each variant supplies the same few steps:
 *
 *   plain     secure when probes observe single values;
 *   hardened  also when they observe what changes in a register, on a bus or in a memory word.
 *
 * Both claims are about the pinned compiler at -O2. Reassess the binary if either changes.
 * No branch or address depends on a share.
 *
 * Keep shared values in static variables. A stack slot may later take another share, and then
 * leaks the difference.
 */
#ifndef MASKING_H
#define MASKING_H

#include "sca.h"

/** The secret is the XOR of all shares, or for prime_field.h their sum. */
typedef struct {
    uint32_t share[SHARES];
} masked_u32;

#define INLINE static inline __attribute__((always_inline, unused))
#define OUT_OF_LINE static __attribute__((noinline, unused))
#define UNROLLED _Pragma("clang loop unroll(full)")
#define ROLLED _Pragma("clang loop unroll(disable)")

/* `sca-lab cost` defines this in a build of its own, so that the timed code has no counters. */
#ifdef SCA_COUNT_GADGETS
__attribute__((weak)) uint32_t sca_and_gadgets, sca_squarings;
#define COUNT_GADGETS(counter, count) ((counter) += (count))
#else
#define COUNT_GADGETS(counter, count) ((void)0)
#endif

/** Hides a value's origin, so that the compiler cannot regroup terms and cancel a mask. */
INLINE uint32_t opaque(uint32_t value) {
    __asm__("" : "+r"(value));
    return value;
}

/* Each defines SHARE_WISE, which marks a function that works on one share of each operand. */
#if defined(VARIANT_HARDENED)
#include "steps_hardened.h"
#elif defined(VARIANT_PLAIN)
#include "steps_plain.h"
#else
#error "Define VARIANT_HARDENED or VARIANT_PLAIN."
#endif

/** Run `call`, a SHARE_WISE function of share `i`, for every share. */
#define FOR_EACH_SHARE(i, call)                                                                    \
    do {                                                                                           \
        ROLLED for (unsigned(i) = 0; (i) < SHARES; (i)++) {                                        \
            call;                                                                                  \
            end_share();                                                                           \
        }                                                                                          \
    } while (0)

/** A public constant as a sharing: itself in share 0, and zero in the others. */
INLINE uint32_t public_share(uint32_t constant, unsigned i) { return i == 0 ? constant : 0; }

/** The NOT of a shared value, of which this is share i. */
INLINE uint32_t not_share(uint32_t share, unsigned i) {
    return share ^ public_share(UINT32_MAX, i);
}

INLINE uint32_t rotate_right(uint32_t word, unsigned by) {
    return (word >> by) | (word << (-by & 31U));
}

/**
 * sum ^= a & b.
 *
 * Requires:   sum is neither a nor b. The sharings of a and b may be related.
 * Randomness: one fresh word for each pair of shares.
 */
GADGET void masked_xor_and(masked_u32 *sum, const masked_u32 *a, const masked_u32 *b) {
    COUNT_GADGETS(sca_and_gadgets, 1);
    sca_multiply(sum, a, b, SCA_ACCUMULATING);
}

/** product = a & b; otherwise as above. */
GADGET void masked_and(masked_u32 *product, const masked_u32 *a, const masked_u32 *b) {
    COUNT_GADGETS(sca_and_gadgets, 1);
    sca_multiply(product, a, b, SCA_OVERWRITING);
}

/**
 * sum ^= a & b, where `plain` uses the cheaper gadget of Ishai, Sahai and Wagner.
 *
 * That one is not PINI. It fails if the sharings of a and b are linearly related, so it suits only
 * circuits that were designed for it.
 */
INLINE void masked_xor_and_isw(masked_u32 *sum, const masked_u32 *a, const masked_u32 *b) {
#ifdef VARIANT_PLAIN
    COUNT_GADGETS(sca_and_gadgets, 1);
    sca_multiply(sum, a, b, SCA_ACCUMULATING_BY_ISW);
#else
    masked_xor_and(sum, a, b);
#endif
}

#endif

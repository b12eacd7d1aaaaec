/**
 * Boolean masking gadgets for any number of shares.
 *
 * All are PINI (Cassiers and Standaert, 2020), so they chain without refreshing as long as
 * share i stays share i. Each variant supplies the same few steps:
 *
 *   plain     secure when probes observe single values;
 *   hardened  also when they observe what changes in a register, on a bus or in a memory word.
 *
 * Both claims are about the pinned compiler at -O2. Reassess the binary if either changes.
 * No branch or address depends on a share.
 */
#ifndef MASKING_H
#define MASKING_H

#include "sca.h"

/** The secret is the XOR of all shares. */
typedef struct {
    uint32_t share[SHARES];
} masked_u32;

/**
 * Marks a function that works on one share of each of its operands. Keeping it out of line
 * confines those shares to registers that it restores, or that end_share() then clears.
 */
#define SHARE_WISE static __attribute__((noinline))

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
        _Pragma("clang loop unroll(disable)") for (unsigned(i) = 0; (i) < SHARES; (i)++) {         \
            call;                                                                                  \
            end_share();                                                                           \
        }                                                                                          \
    } while (0)

/** A public constant as a sharing: itself in share 0, and zero in the others. */
static inline uint32_t public_share(uint32_t constant, unsigned i) { return i == 0 ? constant : 0; }

static inline uint32_t rotate_right(uint32_t word, unsigned by) {
    return (word >> by) | (word << (-by & 31U));
}

/**
 * sum ^= a & b.
 *
 * Requires:   sum is neither a nor b. The sharings of a and b may be related.
 * Randomness: one fresh word for each pair of shares.
 */
static __attribute__((noinline, unused)) void masked_xor_and(masked_u32 *sum, const masked_u32 *a,
                                                             const masked_u32 *b) {
    for (unsigned i = 0; i < SHARES; i++) {
        add_own_product(&sum->share[i], &a->share[i], &b->share[i]);
        for (unsigned j = i + 1; j < SHARES; j++) {
            add_cross_products(sum->share, a->share, b->share, i, j);
        }
    }
}

#endif

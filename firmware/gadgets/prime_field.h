/**
 * Masking modulo the Mersenne prime 2^PRIME_BITS - 1, for 7 or 31 bits. Shares add up to the secret.
 *
 * Modulo 127 every share is fully reduced, since a second code for zero would tell something
 * about a sum's terms. With 31 bits that code remains, and comes up once in 2^31.
 */
#ifndef PRIME_FIELD_H
#define PRIME_FIELD_H

#include "masking.h"

#define PRIME ((1U << PRIME_BITS) - 1)

#if PRIME_BITS == 7

typedef uint32_t unreduced;

/** Takes a fraction of 2^32 to a number below the prime. */
INLINE uint32_t scaled(uint32_t fraction) { return (uint32_t)((uint64_t)fraction * PRIME >> 32); }

/** For n below 2^25. The low half of n * 2^32 / PRIME is the remainder as a fraction. */
INLINE uint32_t reduce(unreduced n) { return scaled(n * (UINT32_MAX / PRIME + 1)); }

/** Uniform to 3 parts in 10^8. Rejection would be exact, but its time varies. */
INLINE uint32_t random_element(void) { return scaled(*SCA_RANDOM); }

#elif PRIME_BITS == 31

typedef uint64_t unreduced;

/** For n below 2^62. */
INLINE uint32_t reduce(unreduced n) {
    const uint32_t folded = ((uint32_t)n & PRIME) + (uint32_t)(n >> PRIME_BITS);
    return (folded & PRIME) + (folded >> PRIME_BITS);
}

INLINE uint32_t random_element(void) { return *SCA_RANDOM >> 1; }

#else
#error "Define PRIME_BITS as 7 or 31."
#endif

INLINE uint32_t field_add(uint32_t a, uint32_t b) { return reduce(a + b); }

INLINE uint32_t field_subtract(uint32_t a, uint32_t b) { return reduce(a + (PRIME - b)); }

/** What one squaring hands from step to step. Its reader zeroes each word, so none meets the next. */
typedef struct {
    uint32_t blinded, blinding, mask, blindings;
} squaring;

SHARE_WISE void blind_share(squaring *gadgets, masked_u32 *sums, const masked_u32 *a, unsigned j) {
    UNROLLED for (unsigned k = 0; k < SQUARINGS; k++) {
        const uint32_t blinding = gadgets[k].blinding = random_element();
        const uint32_t mask = gadgets[k].mask = random_element();
        gadgets[k].blinded = reduce((2 * (unreduced)a[k].share[j]) + blinding);
        sums[k].share[j] = field_subtract(sums[k].share[j], mask);
    }
}

/* The product is masked and reduced before it joins the sum, whose size would otherwise leak. */
SHARE_WISE void add_cross_term(squaring *gadgets, masked_u32 *sums, const masked_u32 *a,
                               unsigned i) {
    UNROLLED for (unsigned k = 0; k < SQUARINGS; k++) {
        const uint32_t term = reduce(((unreduced)gadgets[k].blinded * a[k].share[i]) + gadgets[k].mask);
        sums[k].share[i] = field_add(sums[k].share[i], term);
        gadgets[k].blinded = gadgets[k].mask = 0;
    }
}

SHARE_WISE void collect_blinding(squaring *gadgets) {
    UNROLLED for (unsigned k = 0; k < SQUARINGS; k++) {
        gadgets[k].blindings = field_add(gadgets[k].blindings, gadgets[k].blinding);
        gadgets[k].blinding = 0;
    }
}

SHARE_WISE void add_own_term(squaring *gadgets, masked_u32 *sums, const masked_u32 *a, unsigned i) {
    UNROLLED for (unsigned k = 0; k < SQUARINGS; k++) {
        const uint32_t factor = field_subtract(a[k].share[i], gadgets[k].blindings);
        sums[k].share[i] = reduce(((unreduced)factor * a[k].share[i]) + sums[k].share[i]);
        gadgets[k].blindings = 0;
    }
}

/**
 * sums[k] += a[k]^2, for SQUARINGS words side by side (Cassiers et al., TCHES 2023). It is PINI.
 *
 * Requires:   the two arrays do not overlap.
 * Randomness: two fresh words for each squaring and pair of shares.
 */
GADGET void masked_add_squares(masked_u32 *sums, const masked_u32 *a) {
    SCRATCH squaring gadgets[SQUARINGS] = {{0}};
    COUNT_GADGETS(sca_squarings, SQUARINGS);
    ROLLED for (unsigned i = 0; i < SHARES; i++) {
        ROLLED for (unsigned j = i + 1; j < SHARES; j++) {
            blind_share(gadgets, sums, a, j);
            end_share();
            add_cross_term(gadgets, sums, a, i);
            end_share();
            collect_blinding(gadgets);
            end_share();
        }
        add_own_term(gadgets, sums, a, i);
        end_share();
    }
}

#endif

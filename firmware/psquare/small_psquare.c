/* Masked small-pSquare, with TWEAKS tweaks. Its two copies of F run side by side. */
#define BLOCK_WORDS 16
#define BRANCH_WORDS 4
#define PRIME_BITS 7
#define SQUARINGS 6
#define STEPS (TWEAKS == 0 ? 9 : TWEAKS == 1 ? 16 : 21)
#include "steps.h"

/* Share i of the state's word k, and of the three squarings of the F on this `side`. */
#define X(k) state[k].share[i]
#define BASE(k) bases[(3 * side) + (k)].share[i]
#define SUM(k) sums[(3 * side) + (k)].share[i]
#define FOR_EACH_SIDE UNROLLED for (unsigned side = 0; side < 2; side++)
#define FOR_EACH_IN_BRANCH(k) UNROLLED for (unsigned(k) = 0; (k) < BRANCH_WORDS; (k)++)

INLINE uint32_t scatter_bits(uint32_t word) {
    static const uint8_t PLACES[PRIME_BITS] = {5, 3, 0, 4, 1, 6, 2};
    uint32_t moved = 0;
    UNROLLED for (unsigned bit = 0; bit < PRIME_BITS; bit++) { moved |= (word >> bit & 1) << PLACES[bit]; }
    return moved;
}

/** The tweaks take turns, and each is updated after its use. */
INLINE void schedule_tweaks(void) {
    static const uint8_t FROM[BLOCK_WORDS] = {9, 5, 13, 15, 12, 7, 14, 2, 4, 6, 8, 3, 10, 1, 11, 0};
    ROLLED for (int step = 0; TWEAKS && step <= STEPS; step++) {
        ROLLED for (int k = 0; k < BLOCK_WORDS; k++) {
            round_tweaks[step][k] =
                step < TWEAKS ? tweak[(BLOCK_WORDS * step) + k]
                              : scatter_bits(reduce(round_tweaks[step - TWEAKS][FROM[k]] << k % PRIME_BITS));
        }
    }
}

INLINE uint32_t constant(uint64_t constants, unsigned number, unsigned i) {
    return public_share((uint32_t)__builtin_rotateleft64(constants, 16ULL * number) & PRIME, i);
}

SHARE_WISE void first_layer(unsigned i, unsigned first, uint64_t constants) {
    FOR_EACH_SIDE {
        const masked_u32 *branch = &state[(first + (2 * BRANCH_WORDS * side)) % BLOCK_WORDS];
        SUM(0) = branch[0].share[i];
        SUM(1) = BASE(0) = branch[1].share[i];
        SUM(2) = BASE(1) = branch[2].share[i];
        BASE(2) = field_add(branch[3].share[i], constant(constants, 2 * side, i));
    }
}

/** The matrix in eight additions. Afterwards F's output is BASE(2), then the three sums. */
SHARE_WISE void second_layer(unsigned i, uint64_t constants) {
    FOR_EACH_SIDE {
        const uint32_t upper = SUM(0) + SUM(1);
        const uint32_t lower = SUM(2) + BASE(2);
        const uint32_t upper_three = upper + SUM(2);
        const uint32_t lower_three = lower + SUM(0);
        const uint32_t w0 = (2 * upper) + lower_three;
        const uint32_t w2 = (2 * lower) + upper_three;
        SUM(0) = reduce(w0);
        SUM(1) = BASE(0) = reduce((4 * upper_three) + w0);
        SUM(2) = BASE(1) = reduce(w2);
        BASE(2) = reduce((4 * lower_three) + w2 + constant(constants, (2 * side) + 1, i));
    }
}

INLINE uint32_t output(unsigned i, unsigned side, unsigned k) { return k ? SUM(k - 1) : BASE(2); }

SHARE_WISE void finish_round(unsigned i) {
    FOR_EACH_IN_BRANCH(k) {
        const uint32_t first = X(k);
        X(k) = field_add(X(4 + k), output(i, 0, k));
        X(4 + k) = X(8 + k);
        X(8 + k) = field_add(X(12 + k), output(i, 1, k));
        X(12 + k) = first;
    }
}

SHARE_WISE void undo_round(unsigned i) {
    FOR_EACH_IN_BRANCH(k) {
        const uint32_t last = X(12 + k);
        X(12 + k) = field_subtract(X(8 + k), output(i, 1, k));
        X(8 + k) = X(4 + k);
        X(4 + k) = field_subtract(X(k), output(i, 0, k));
        X(k) = last;
    }
}

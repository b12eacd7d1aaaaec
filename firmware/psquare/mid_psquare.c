/* Masked mid-pSquare, with TWEAKS tweaks. */
#define BRANCH_WORDS 2
#define PRIME_BITS 31
#define SQUARINGS 1
#define STEPS (14 + (2 * TWEAKS))
#include "steps.h"

/* Share i of the state's word k, and of the squaring. */
#define X(k) state[k].share[i]
#define BASE bases[0].share[i]
#define SUM sums[0].share[i]

/** field_add() never turns PRIME into 0, which the designers' update relies on. */
INLINE void update_tweaks(uint32_t words[TWEAK_WORDS]) {
    uint32_t mixed[TWEAK_WORDS];
    UNROLLED for (unsigned k = 0; k < TWEAK_WORDS; k++) { mixed[k] = words[k] ^ words[k] >> 1 ^ PRIME >> 1; }
    UNROLLED for (unsigned k = 0; k < TWEAK_WORDS; k += 2) {
        words[k + 1] = field_add(mixed[k], mixed[(k + 3) % TWEAK_WORDS]);
        words[k] = field_add(mixed[k], words[k + 1]);
    }
}

/** Two tweaks are updated together, and take turns. */
INLINE void schedule_tweaks(void) {
    uint32_t words[TWEAK_WORDS];
    UNROLLED for (unsigned k = 0; k < TWEAK_WORDS; k++) { words[k] = tweak[k]; }
    ROLLED for (unsigned step = 0; TWEAKS && step <= STEPS; step++) {
        UNROLLED for (unsigned k = 0; k < BLOCK_WORDS; k++) {
            round_tweaks[step][k] = step % 2 ? words[TWEAK_WORDS - BLOCK_WORDS + k] : words[k];
        }
        ROLLED for (unsigned run = 0; run < 4; run++) { update_tweaks(words); }
    }
}

SHARE_WISE void first_layer(unsigned i, unsigned first, uint64_t constants) {
    SUM = X(first);
    BASE = field_add(X(first + 1), public_share((uint32_t)constants & PRIME, i));
}

/** Afterwards F's output is BASE, then SUM. */
SHARE_WISE void second_layer(unsigned i, uint64_t constants) {
    const uint32_t both = field_add(BASE, SUM);
    SUM = field_add(both, SUM);
    BASE = field_add(both, public_share((uint32_t)(constants >> 32) & PRIME, i));
}

SHARE_WISE void finish_round(unsigned i) {
    UNROLLED for (unsigned k = 0; k < BRANCH_WORDS; k++) {
        const uint32_t first = X(k);
        X(k) = field_add(X(2 + k), k ? SUM : BASE);
        X(2 + k) = first;
    }
}

SHARE_WISE void undo_round(unsigned i) {
    UNROLLED for (unsigned k = 0; k < BRANCH_WORDS; k++) {
        const uint32_t last = X(2 + k);
        X(2 + k) = field_subtract(X(k), k ? SUM : BASE);
        X(k) = last;
    }
}

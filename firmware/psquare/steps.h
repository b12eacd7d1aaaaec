/*
 * What small-pSquare and mid-pSquare have in common: steps of four Feistel rounds, with the key and a
 * public tweak added around each. A word of the state holds one element.
 *
 * The includer defines STEPS and the field before this, and the functions below after it.
 */
#include "block_cipher.h"
#include "prime_field.h"

enum { ROUNDS_IN_STEP = 4, TWEAK_WORDS = BLOCK_WORDS * (TWEAKS ? TWEAKS : 1) };

masked_u32 state[BLOCK_WORDS];
masked_u32 key[BLOCK_WORDS];
uint32_t tweak[TWEAK_WORDS];

/* What each layer of F squares, and what it adds the squares to. */
masked_u32 bases[SQUARINGS];
static masked_u32 sums[SQUARINGS];
static uint32_t round_tweaks[STEPS + 1][BLOCK_WORDS];

/** Fills round_tweaks. */
INLINE void schedule_tweaks(void);
/** F reads the state from word `first` on; its constants are in the bits of `constants`. */
SHARE_WISE void first_layer(unsigned i, unsigned first, uint64_t constants);
SHARE_WISE void second_layer(unsigned i, uint64_t constants);
/** Adds F's output to the state and moves the branches, or the reverse. */
SHARE_WISE void finish_round(unsigned i);
SHARE_WISE void undo_round(unsigned i);

INLINE uint64_t round_constants(unsigned round) {
    return __builtin_rotateleft64(0xc90fdaa22168c234, round);
}

INLINE uint32_t tweakey(unsigned i, unsigned step, unsigned k) {
    return key[k].share[i] + public_share(TWEAKS ? round_tweaks[step][k] : 0, i);
}

SHARE_WISE void add_tweakey(unsigned i, unsigned step) {
    for (unsigned k = 0; k < BLOCK_WORDS; k++) {
        state[k].share[i] = reduce((unreduced)state[k].share[i] + tweakey(i, step, k));
    }
}

SHARE_WISE void subtract_tweakey(unsigned i, unsigned step) {
    for (unsigned k = 0; k < BLOCK_WORDS; k++) {
        state[k].share[i] = reduce((unreduced)state[k].share[i] + ((2 * PRIME) - tweakey(i, step, k)));
    }
}

INLINE void apply_f(unsigned first, unsigned round) {
    const uint64_t constants = round_constants(round);
    FOR_EACH_SHARE(i, first_layer(i, first, constants));
    SCA_LABEL(squaring);
    masked_add_squares(sums, bases);
    FOR_EACH_SHARE(i, second_layer(i, constants));
    masked_add_squares(sums, bases);
}

void encrypt_block(void) {
    schedule_tweaks();
    SCA_LABEL(begin);
    ROLLED for (unsigned round = 0; round < ROUNDS_IN_STEP * STEPS; round++) {
        if (round % ROUNDS_IN_STEP == 0) {
            FOR_EACH_SHARE(i, add_tweakey(i, round / ROUNDS_IN_STEP));
        }
        apply_f(0, round);
        FOR_EACH_SHARE(i, finish_round(i));
        SCA_LABEL(round_done);
    }
    FOR_EACH_SHARE(i, add_tweakey(i, STEPS));
    SCA_LABEL(end);
}

void decrypt_block(void) {
    schedule_tweaks();
    SCA_LABEL(begin);
    FOR_EACH_SHARE(i, subtract_tweakey(i, STEPS));
    ROLLED for (unsigned round = ROUNDS_IN_STEP * STEPS; round-- > 0;) {
        apply_f(BLOCK_WORDS - BRANCH_WORDS, round);
        FOR_EACH_SHARE(i, undo_round(i));
        if (round % ROUNDS_IN_STEP == 0) {
            FOR_EACH_SHARE(i, subtract_tweakey(i, round / ROUNDS_IN_STEP));
        }
        SCA_LABEL(round_done);
    }
    SCA_LABEL(end);
}

/*
 * The rounds of an LS-design. Its eight little-endian rows are the planes of the state as it comes.
 *
 * The includer defines ROUNDS and the L-box before this, and the S-box after it.
 */
#include "block_cipher.h"
#include "lbox.h"

masked_u32 state[BLOCK_WORDS];
masked_u32 key[BLOCK_WORDS];

/* Share i of a row. */
#define X(row) PLANE(state, row, i)

INLINE void substitute(void);
INLINE void unsubstitute(void);

/** Touches share 0 only. */
SHARE_WISE void add_constant(unsigned round) {
    const unsigned i = 0;
#ifdef FULL_STATE_CONSTANTS
    const uint32_t doubled = IN_BOTH_HALVES(2199 * round);
    UNROLLED for (unsigned row = 0; row < 8; row++) {
        X(row) ^= (uint16_t)rotate_right(doubled, 16 - row);
    }
#else
#define FIRST_IMAGES(a, b, c, d, e, ...) {SPAN_4(0, a, b, c, d), e}
    static const uint16_t IMAGES[] = CALL(FIRST_IMAGES, LBOX);
    X(0) ^= IMAGES[round + 1];
#endif
}

SHARE_WISE void add_key(unsigned i) {
    store_planes(state, i, xor_planes(load_planes(state, i), load_planes(key, i)));
}

SHARE_WISE void mix_and_add_key(unsigned i) {
    fill_cache(FORWARD_LBOX);
    FOR_EACH_WORD(k) { state[k].share[i] = map_rows(FORWARD_LBOX, state[k].share[i]) ^ key[k].share[i]; }
}

SHARE_WISE void add_key_and_unmix(unsigned i) {
    fill_cache(BACKWARD_LBOX);
    FOR_EACH_WORD(k) { state[k].share[i] = map_rows(BACKWARD_LBOX, state[k].share[i] ^ key[k].share[i]); }
}

void encrypt_block(void) {
    SCA_LABEL(begin);
    FOR_EACH_SHARE(i, add_key(i));
    ROLLED for (unsigned round = 0; round < ROUNDS; round++) {
        add_constant(round);
        end_share();
        SCA_LABEL(key_added);
        substitute();
        SCA_LABEL(substituted);
        FOR_EACH_SHARE(i, mix_and_add_key(i));
        SCA_LABEL(round_done);
    }
    SCA_LABEL(end);
}

void decrypt_block(void) {
    SCA_LABEL(begin);
    ROLLED for (unsigned round = ROUNDS; round-- > 0;) {
        FOR_EACH_SHARE(i, add_key_and_unmix(i));
        unsubstitute();
        SCA_LABEL(substituted);
        add_constant(round);
        end_share();
        SCA_LABEL(round_done);
    }
    FOR_EACH_SHARE(i, add_key(i));
    SCA_LABEL(end);
}

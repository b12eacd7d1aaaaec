/*
 * Masked, bitsliced AES-128. The state fills half of each word that goes through the S-box, so the key
 * schedule's S-boxes ride in the other half.
 */
#include "block_cipher.h"
#include "sbox.h"

enum { ROUNDS = 10 };

masked_u32 state[BLOCK_WORDS];
masked_u32 key[BLOCK_WORDS];
static masked_u32 round_key[BLOCK_WORDS], substituted_key[BLOCK_WORDS];

static const uint8_t CONSTANTS[ROUNDS] = {0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80, 0x1b, 0x36};
static const uint8_t SHIFT_ROWS[16] = {0, 5, 10, 15, 4, 9, 14, 3, 8, 13, 2, 7, 12, 1, 6, 11};

SHARE_WISE void enter_sbox(unsigned i, const masked_u32 *block) {
    uint32_t x[8];
    UNROLLED for (unsigned p = 0; p < 8; p++) {
        x[7 - p] = halves(PLANE(block, p, i), PLANE(round_key, p, i));
    }
    split_halves(i, x);
}

SHARE_WISE void leave_sbox(unsigned i, masked_u32 *block) {
    uint32_t y[8];
    join_halves(i, y);
    FOR_EACH_WORD(k) {
        block[k].share[i] = halves(y[7 - (2 * k)], y[6 - (2 * k)]);
        substituted_key[k].share[i] = halves(y[7 - (2 * k)] >> 16, y[6 - (2 * k)] >> 16);
    }
}

/** Puts the block through the S-box, and the round key too, into substituted_key. */
OUT_OF_LINE void substitute(masked_u32 *block) {
    FOR_EACH_SHARE(i, enter_sbox(i, block));
    invert();
    FOR_EACH_SHARE(i, leave_sbox(i, block));
}

/** The inverse S-box is this, the S-box, and this again. */
SHARE_WISE void undo_affine_map(unsigned i) {
    uint32_t old[8];
    UNROLLED for (unsigned p = 0; p < 8; p++) { old[p] = PLANE(state, p, i); }
    UNROLLED for (unsigned p = 0; p < 8; p++) {
        const uint32_t sum = old[(p + 2) % 8] ^ old[(p + 5) % 8] ^ old[(p + 7) % 8];
        PLANE(state, p, i) = (uint16_t)(0x05 >> p & 1 ? not_share(sum, i) : sum);
    }
}

/** Each byte becomes the one `by` rows below it in its column. */
INLINE planes rotate_columns(planes x, unsigned by) {
    const uint32_t staying = 0x11111111U * (0xfU >> by);
    FOR_EACH_WORD(k) { x.word[k] = (x.word[k] >> by & staying) | (x.word[k] << (4 - by) & ~staying); }
    return x;
}

INLINE planes doubled(planes x) {
    const uint32_t top = x.word[3] >> 16;
    return xor_planes(shift_bytes_left(x, top), (planes){{top << 16, top << 16, top, 0}});
}

SHARE_WISE void mix_columns(unsigned i) {
    const planes x = load_planes(state, i);
    const planes below = rotate_columns(x, 1);
    const planes pairs = xor_planes(x, below);
    store_planes(state, i, xor_planes(xor_planes(below, doubled(pairs)), rotate_columns(pairs, 2)));
}

/** Followed by MixColumns, this undoes MixColumns. */
SHARE_WISE void prepare_unmixing(unsigned i) {
    const planes x = load_planes(state, i);
    store_planes(state, i, xor_planes(x, doubled(doubled(xor_planes(x, rotate_columns(x, 2))))));
}

SHARE_WISE void shift_rows(unsigned i) {
    store_planes(state, i, move_bytes(load_planes(state, i), SHIFT_ROWS, FORWARDS));
}

SHARE_WISE void unshift_rows(unsigned i) {
    store_planes(state, i, move_bytes(load_planes(state, i), SHIFT_ROWS, BACKWARDS));
}

SHARE_WISE void add_round_key(unsigned i) {
    store_planes(state, i, xor_planes(load_planes(state, i), load_planes(round_key, i)));
}

/** The first column takes in the last one, substituted and rotated, and the constant. */
INLINE void update_first_column(unsigned i, unsigned round) {
    const planes rotated = rotate_columns(load_planes(substituted_key, i), 1);
    const planes constant = one_byte(public_share(CONSTANTS[round], i), 0);
    FOR_EACH_WORD(k) {
        round_key[k].share[i] ^= (rotated.word[k] >> 12 & IN_BOTH_HALVES(0xf)) ^ constant.word[k];
    }
}

/** Each column takes in the one `by` places before it. */
INLINE void add_earlier_columns(unsigned i, unsigned by) {
    FOR_EACH_WORD(k) {
        round_key[k].share[i] ^= round_key[k].share[i] << 4 * by & IN_BOTH_HALVES(0xffffU << 4 * by & 0xffff);
    }
}

SHARE_WISE void next_round_key(unsigned i, unsigned round) {
    update_first_column(i, round);
    add_earlier_columns(i, 1);
    add_earlier_columns(i, 2);
}

/* Going back, the last column is needed before the S-box, and the first only after it. */
SHARE_WISE void restore_later_columns(unsigned i) { add_earlier_columns(i, 1); }
SHARE_WISE void restore_first_column(unsigned i, unsigned round) { update_first_column(i, round); }

INLINE void start(void) {
    SCA_LABEL(begin);
    FOR_EACH_SHARE(i, slice(i, state, state));
    FOR_EACH_SHARE(i, slice(i, round_key, key));
}

void encrypt_block(void) {
    start();
    FOR_EACH_SHARE(i, add_round_key(i));
    ROLLED for (unsigned round = 0; round < ROUNDS; round++) {
        SCA_LABEL(key_added);
        substitute(state);
        SCA_LABEL(substituted);
        FOR_EACH_SHARE(i, shift_rows(i));
        if (round < ROUNDS - 1) {
            FOR_EACH_SHARE(i, mix_columns(i));
        }
        FOR_EACH_SHARE(i, next_round_key(i, round));
        FOR_EACH_SHARE(i, add_round_key(i));
        SCA_LABEL(round_done);
    }
    FOR_EACH_SHARE(i, unslice(i, state));
    SCA_LABEL(end);
}

void decrypt_block(void) {
    static masked_u32 unused[BLOCK_WORDS];
    start();
    ROLLED for (unsigned round = 0; round < ROUNDS; round++) {
        substitute(unused);
        FOR_EACH_SHARE(i, next_round_key(i, round));
    }
    FOR_EACH_SHARE(i, add_round_key(i));
    ROLLED for (unsigned round = ROUNDS; round-- > 0;) {
        if (round < ROUNDS - 1) {
            FOR_EACH_SHARE(i, prepare_unmixing(i));
            FOR_EACH_SHARE(i, mix_columns(i));
        }
        FOR_EACH_SHARE(i, unshift_rows(i));
        FOR_EACH_SHARE(i, undo_affine_map(i));
        FOR_EACH_SHARE(i, restore_later_columns(i));
        substitute(state);
        FOR_EACH_SHARE(i, undo_affine_map(i));
        FOR_EACH_SHARE(i, restore_first_column(i, round));
        FOR_EACH_SHARE(i, add_round_key(i));
        SCA_LABEL(round_done);
    }
    FOR_EACH_SHARE(i, unslice(i, state));
    SCA_LABEL(end);
}

/*
 * Masked Pyjamask-96 (ROWS = 3) and Pyjamask-128 (ROWS = 4), with the key schedule run on shares.
 * Each row is a big-endian word of the block.
 */
#include "masking.h"

enum { ROUNDS = 14, KEY_ROWS = 4 };

/* The caller shares the plaintext into `state` and the key into `key`. Both are overwritten. */
masked_u32 state[ROWS];
masked_u32 key[KEY_ROWS];

/** Multiplies by the circulant matrix with this first column: one rotation for each set bit. */
static inline __attribute__((always_inline)) uint32_t circulant(uint32_t column, uint32_t word) {
    uint32_t product = 0;
#pragma clang loop unroll(full)
    for (unsigned by = 0; by < 32; by++) {
        if (column >> (31 - by) & 1U) {
            product ^= rotate_right(word, by);
        }
    }
    return product;
}

SHARE_WISE void add_round_key(unsigned i) {
    for (unsigned row = 0; row < ROWS; row++) {
        state[row].share[i] ^= key[row].share[i];
    }
}

SHARE_WISE void next_round_key(unsigned i, uint32_t round) {
    const uint32_t k0 = key[0].share[i];
    const uint32_t k1 = key[1].share[i];
    const uint32_t k2 = key[2].share[i];
    const uint32_t k3 = key[3].share[i];
    const uint32_t all = k0 ^ k1 ^ k2 ^ k3;
    key[0].share[i] = circulant(0xb881b9ca, k0 ^ all) ^ public_share(0x80U ^ round, i);
    key[1].share[i] = rotate_right(k1 ^ all, 8) ^ public_share(0x6a00, i);
    key[2].share[i] = rotate_right(k2 ^ all, 15) ^ public_share(0x3f0000, i);
    key[3].share[i] = rotate_right(k3 ^ all, 18) ^ public_share(0x24000000, i);
}

SHARE_WISE void mix_rows(unsigned i) {
    state[0].share[i] = circulant(0xa3861085, state[0].share[i]);
    state[1].share[i] = circulant(0x63417021, state[1].share[i]);
    state[2].share[i] = circulant(0x692cf280, state[2].share[i]);
#if ROWS == 4
    state[3].share[i] = circulant(0x48a54813, state[3].share[i]);
#endif
}

#if ROWS == 4

SHARE_WISE void sbox_head(unsigned i) { state[0].share[i] ^= state[3].share[i]; }

static inline void sbox_core(void) {
    masked_xor_and(&state[3], &state[0], &state[1]);
    masked_xor_and(&state[0], &state[1], &state[2]);
    masked_xor_and(&state[1], &state[2], &state[3]);
    masked_xor_and(&state[2], &state[0], &state[3]);
}

SHARE_WISE void sbox_tail(unsigned i) {
    const uint32_t r1 = state[1].share[i];
    const uint32_t r2 = state[2].share[i];
    state[1].share[i] = r1 ^ state[0].share[i];
    state[2].share[i] = state[3].share[i] ^ public_share(UINT32_MAX, i);
    state[3].share[i] = r2 ^ r1;
}

#elif ROWS == 3

SHARE_WISE void sbox_head(unsigned i) {
    state[0].share[i] ^= state[1].share[i];
    state[1].share[i] ^= state[2].share[i];
}

static inline void sbox_core(void) {
    masked_xor_and(&state[2], &state[0], &state[1]);
    masked_xor_and(&state[0], &state[1], &state[2]);
    masked_xor_and(&state[1], &state[0], &state[2]);
}

SHARE_WISE void sbox_tail(unsigned i) {
    const uint32_t r0 = state[0].share[i];
    const uint32_t r1 = state[1].share[i];
    state[0].share[i] = r1;
    state[1].share[i] = r0 ^ r1;
    state[2].share[i] ^= r0 ^ public_share(UINT32_MAX, i);
}

#else
#error "Define ROWS as 3 for Pyjamask-96 or 4 for Pyjamask-128."
#endif

void pyjamask_encrypt(void) {
    SCA_LABEL(begin);
#pragma clang loop unroll(disable)
    for (uint32_t round = 0; round < ROUNDS; round++) {
        FOR_EACH_SHARE(i, add_round_key(i));
        SCA_LABEL(key_added);
        FOR_EACH_SHARE(i, sbox_head(i));
        SCA_LABEL(head_done);
        sbox_core();
        SCA_LABEL(core_done);
        FOR_EACH_SHARE(i, sbox_tail(i));
        SCA_LABEL(substituted);
        FOR_EACH_SHARE(i, mix_rows(i));
        FOR_EACH_SHARE(i, next_round_key(i, round));
        SCA_LABEL(round_done);
    }
    FOR_EACH_SHARE(i, add_round_key(i));
    SCA_LABEL(end);
}

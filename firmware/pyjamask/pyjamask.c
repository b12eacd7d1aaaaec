/*
 * Masked Pyjamask-96 (BLOCK_WORDS = 3) and Pyjamask-128, with the key schedule run on shares.
 * Each row is a big-endian word of the block.
 */
#include "block_cipher.h"

enum { ROUNDS = 14, ROWS = BLOCK_WORDS, KEY_ROWS = 4 };

masked_u32 state[ROWS];
masked_u32 key[KEY_ROWS];
static masked_u32 round_key[KEY_ROWS];

/** A circulant matrix: its first column, and the distance at which most of that column's ones pair up. */
typedef struct {
    uint32_t column;
    unsigned gap;
} matrix;

/* One for each row, then the key schedule's. */
static const matrix MIX[] = {
    {0xa3861085, 5}, {0x63417021, 1}, {0x692cf280, 2}, {0x48a54813, 3}, {0xb881b9ca, 3}};
static const matrix UNMIX[] = {
    {0x2037a121, 3}, {0x108ff2a0, 2}, {0x9054d8c0, 1}, {0x3354b117, 4}, {0x88300a75, 4}};
static const uint32_t KEY_CONSTANTS[] = {0x80, 0x6a00, 0x3f0000, 0x24000000};
static const unsigned KEY_ROTATIONS[] = {0, 8, 15, 18};

/* Share i of a row. */
#define R(row) state[row].share[i]
#define K(row) round_key[row].share[i]
#define FOR_EACH_ROW(row, rows) UNROLLED for (unsigned(row) = 0; (row) < (rows); (row)++)

/** One rotation for each one in the column, or for each pair of them. */
INLINE uint32_t circulant(matrix m, uint32_t word) {
    const uint32_t pair = opaque(word ^ rotate_right(word, m.gap));
    uint32_t product = 0;
    UNROLLED for (unsigned by = 0; by < 32; by++) {
        const uint32_t bit = 0x80000000U >> by;
        const uint32_t partner = rotate_right(bit, m.gap);
        if (m.column & bit) {
            product ^= rotate_right(m.column & partner ? pair : word, by);
            m.column &= ~(bit | partner);
        }
    }
    return product;
}

INLINE void add_round_key(unsigned i) {
    FOR_EACH_ROW(row, ROWS) { R(row) ^= K(row); }
}

/** It undoes itself. */
INLINE void mix_key_columns(unsigned i) {
    const uint32_t all = K(0) ^ K(1) ^ K(2) ^ K(3);
    FOR_EACH_ROW(row, KEY_ROWS) { K(row) ^= all; }
}

INLINE void add_key_constants(unsigned i, uint32_t round) {
    if (i == 0) {
        FOR_EACH_ROW(row, KEY_ROWS) { K(row) ^= KEY_CONSTANTS[row] ^ (row ? 0 : round); }
    }
}

INLINE void next_round_key(unsigned i, uint32_t round) {
    mix_key_columns(i);
    K(0) = circulant(MIX[4], K(0));
    FOR_EACH_ROW(row, KEY_ROWS) { K(row) = rotate_right(K(row), KEY_ROTATIONS[row]); }
    add_key_constants(i, round);
}

INLINE void previous_round_key(unsigned i, uint32_t round) {
    add_key_constants(i, round);
    FOR_EACH_ROW(row, KEY_ROWS) { K(row) = rotate_right(K(row), -KEY_ROTATIONS[row] % 32); }
    K(0) = circulant(UNMIX[4], K(0));
    mix_key_columns(i);
}

/* The S-box is a linear head, ANDs that each add two rows' product to a third, and a linear tail. */
#if BLOCK_WORDS == 4

static const uint8_t ANDS[ROWS][3] = {{3, 0, 1}, {0, 1, 2}, {1, 2, 3}, {2, 0, 3}};

INLINE void head(unsigned i) { R(0) ^= R(3); }

INLINE void undo_head(unsigned i) { head(i); }

INLINE void tail(unsigned i) {
    const uint32_t last = R(2) ^ R(1);
    R(1) ^= R(0);
    R(2) = not_share(R(3), i);
    R(3) = last;
}

INLINE void undo_tail(unsigned i) {
    const uint32_t last = not_share(R(2), i);
    R(1) ^= R(0);
    R(2) = R(3) ^ R(1);
    R(3) = last;
}

#elif BLOCK_WORDS == 3

static const uint8_t ANDS[ROWS][3] = {{2, 0, 1}, {0, 1, 2}, {1, 0, 2}};

INLINE void head(unsigned i) {
    R(0) ^= R(1);
    R(1) ^= R(2);
}

INLINE void undo_head(unsigned i) {
    R(1) ^= R(2);
    R(0) ^= R(1);
}

INLINE void tail(unsigned i) {
    R(2) ^= not_share(R(0), i);
    R(1) ^= R(0);
    R(0) ^= R(1);
}

INLINE void undo_tail(unsigned i) {
    R(0) ^= R(1);
    R(1) ^= R(0);
    R(2) ^= not_share(R(0), i);
}

#else
#error "Define BLOCK_WORDS as 3 for Pyjamask-96 or 4 for Pyjamask-128."
#endif

/* The designers chose this circuit for the ISW gadget without refreshing. */
INLINE void and_gate(unsigned number) {
    masked_xor_and_isw(&state[ANDS[number][0]], &state[ANDS[number][1]], &state[ANDS[number][2]]);
}

/* All that lies between two layers of ANDs is one step, so each share is loaded once a round. */

SHARE_WISE void start_encryption(unsigned i) {
    FOR_EACH_ROW(row, KEY_ROWS) { K(row) = key[row].share[i]; }
    add_round_key(i);
    head(i);
}

SHARE_WISE void finish_round(unsigned i, uint32_t round) {
    tail(i);
    FOR_EACH_ROW(row, ROWS) { R(row) = circulant(MIX[row], R(row)); }
    next_round_key(i, round);
    add_round_key(i);
    head(i);
}

SHARE_WISE void finish_encryption(unsigned i) { undo_head(i); }

SHARE_WISE void start_decryption(unsigned i) {
    FOR_EACH_ROW(row, KEY_ROWS) { K(row) = key[row].share[i]; }
    ROLLED for (uint32_t round = 0; round < ROUNDS; round++) { next_round_key(i, round); }
    head(i);
}

SHARE_WISE void undo_round(unsigned i, uint32_t round) {
    undo_head(i);
    add_round_key(i);
    previous_round_key(i, round);
    FOR_EACH_ROW(row, ROWS) { R(row) = circulant(UNMIX[row], R(row)); }
    undo_tail(i);
}

SHARE_WISE void finish_decryption(unsigned i) {
    undo_head(i);
    add_round_key(i);
}

void encrypt_block(void) {
    SCA_LABEL(begin);
    FOR_EACH_SHARE(i, start_encryption(i));
    ROLLED for (uint32_t round = 0; round < ROUNDS; round++) {
        SCA_LABEL(head_done);
        FOR_EACH_ROW(number, ROWS) { and_gate(number); }
        SCA_LABEL(substituted);
        FOR_EACH_SHARE(i, finish_round(i, round));
        SCA_LABEL(round_done);
    }
    FOR_EACH_SHARE(i, finish_encryption(i));
    SCA_LABEL(end);
}

void decrypt_block(void) {
    SCA_LABEL(begin);
    FOR_EACH_SHARE(i, start_decryption(i));
    ROLLED for (uint32_t round = ROUNDS; round-- > 0;) {
        FOR_EACH_SHARE(i, undo_round(i, round));
        FOR_EACH_ROW(number, ROWS) { and_gate(ROWS - 1 - number); }
        SCA_LABEL(substituted);
        SCA_LABEL(round_done);
    }
    FOR_EACH_SHARE(i, finish_decryption(i));
    SCA_LABEL(end);
}

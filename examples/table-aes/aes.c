/* AES-128 with first-order masking and a recomputed S-box table, after Herbst, Oswald and Mangard
 * (ACNS 2006). The key stays in two shares. Byte i of a block is in row i % 4 and column i / 4. */
#include "aes.h"

#include <string.h>

#include "sbox.h"

enum { ROUNDS = 10 };

static struct {
    uint8_t sbox_in, sbox_out;
    uint8_t mix_in[4], mix_out[4]; /* One for each row, since MixColumns adds the rows together. */
} masks;

static uint8_t masked_sbox[256], state[16], round_key[2][16];

/* Hides a value from the compiler, which may otherwise reorder XORs so that a mask cancels early. */
static uint8_t opaque(uint8_t value) {
    __asm__ volatile("" : "+r"(value));
    return value;
}

/* The new mask goes on before the old one comes off. */
static uint8_t remask(uint8_t value, uint8_t old_mask, uint8_t new_mask) {
    return opaque(opaque(value ^ new_mask) ^ old_mask);
}

static uint8_t times_two(uint8_t value) { return (uint8_t)((value << 1) ^ ((value >> 7) * 0x1b)); }

static void mix_column(uint8_t out[4], const uint8_t in[4]) {
    uint8_t sum = in[0] ^ in[1] ^ in[2] ^ in[3];
    for (unsigned row = 0; row < 4; row++) {
        uint8_t pair = in[row] ^ in[(row + 1) % 4];
        out[row] = in[row] ^ sum ^ times_two(pair);
    }
}

static void draw_masks(void) {
    randombytes(&masks.sbox_in, 1);
    randombytes(&masks.sbox_out, 1);
    randombytes(masks.mix_in, sizeof masks.mix_in);
#if FLAW
    /* All rows have the same mask, which cancels where MixColumns adds two of them. */
    memset(masks.mix_in, masks.mix_in[0], sizeof masks.mix_in);
#endif
    mix_column(masks.mix_out, masks.mix_in);
    for (unsigned x = 0; x < 256; x++) masked_sbox[x ^ masks.sbox_in] = sbox[x] ^ masks.sbox_out;
}

/* The state's mask goes from mix_out to sbox_in. */
static void add_round_key(void) {
    for (unsigned i = 0; i < 16; i++)
        state[i] ^= remask(round_key[0][i], round_key[1][i], masks.mix_out[i % 4] ^ masks.sbox_in);
}

/* From sbox_in to sbox_out. */
static void sub_bytes(void) {
    for (unsigned i = 0; i < 16; i++) state[i] = masked_sbox[state[i]];
}

static void shift_rows(void) {
    uint8_t shifted[16];
    for (unsigned i = 0; i < 16; i++) shifted[i] = state[(i + 4 * (i % 4)) % 16];
    memcpy(state, shifted, sizeof state);
}

/* From sbox_out, by way of mix_in, to mix_out. */
static void mix_columns(void) {
    for (unsigned start = 0; start < 16; start += 4) {
        uint8_t column[4];
        for (unsigned row = 0; row < 4; row++)
            column[row] = remask(state[start + row], masks.sbox_out, masks.mix_in[row]);
        mix_column(&state[start], column);
    }
}

static void next_round_key(uint8_t round_constant) {
    for (unsigned row = 0; row < 4; row++) {
        unsigned rotated = 12 + (row + 1) % 4;
        round_key[0][row] ^= masked_sbox[remask(round_key[0][rotated], round_key[1][rotated], masks.sbox_in)];
        round_key[1][row] ^= masks.sbox_out;
    }
    round_key[0][0] ^= round_constant;
    for (unsigned share = 0; share < 2; share++)
        for (unsigned i = 4; i < 16; i++) round_key[share][i] ^= round_key[share][i - 4];
}

void aes_encrypt(uint8_t out[2][16], const uint8_t in[2][16], const uint8_t key[2][16]) {
    draw_masks();
    memcpy(round_key, key, sizeof round_key);
    for (unsigned i = 0; i < 16; i++) state[i] = remask(in[0][i], in[1][i], masks.mix_out[i % 4]);

    uint8_t round_constant = 1;
    for (unsigned round = 1; round <= ROUNDS; round++) {
        add_round_key();
        sub_bytes();
        shift_rows();
        if (round < ROUNDS) mix_columns();
        next_round_key(round_constant);
        round_constant = times_two(round_constant);
    }

    for (unsigned i = 0; i < 16; i++) {
        out[0][i] = state[i] ^ round_key[0][i];
        out[1][i] = masks.sbox_out ^ round_key[1][i];
    }
}

/*
 * The steps that APE, HANUMAN and GIBBON share, for one lane or eight. The includer defines KEY_BYTES,
 * KEY_ROWS and PAD, and what mode.h needs.
 */
#include "../modes/mode.h"
#include "layout.h"

enum { BLOCK_BYTES = ROW_BYTES, BLOCK_WORDS = WORDS_FOR(ROW_BYTES), FULL_MARK = LANES == 1 ? 16 : 31 };

masked_u32 key[WORDS_FOR(KEY_BYTES)];
static masked_u32 loaded[PLANES][PLANE_WORDS];
static masked_u32 block[BLOCK_WORDS], rate[BLOCK_WORDS];

INLINE void load(void) {
    SCA_LABEL(begin);
    load_state(key, KEY_BYTES, nonce);
    masked_copy(&loaded[0][0], &state[0][0], PLANES * PLANE_WORDS);
}

SHARE_WISE void add_key_share(unsigned i) {
    ROLLED for (unsigned at = LANES; at < LANES * (1 + KEY_ROWS); at++) {
        FOR_EACH_PLANE(p) { BYTE(state[p], at, i) ^= BYTE(loaded[p], at, i); }
    }
}

OUT_OF_LINE void add_key(void) { FOR_EACH_SHARE(i, add_key_share(i)); }

INLINE void add_lane_constants(void) {
    static const uint8_t BY_PLANE[PLANES] = {0xae, 0x57, 0x2b, 0x15, 0x0a};
    ROLLED for (unsigned p = 0; LANES > 1 && p < PLANES; p++) { masked_xor_byte(state[p], 1, BY_PLANE[p]); }
}

/** Adds `block`, which has `count` bytes and then zeros, to the rate. Doing it twice undoes it. */
OUT_OF_LINE void absorb_block(unsigned count, int last) {
    if (count < BLOCK_BYTES) {
        masked_xor_byte(block, count, PAD);
    } else if (last) {
        add_element(1, 0, FULL_MARK);
    }
    add_rows(0, 1, block);
}

OUT_OF_LINE void take_block(const masked_u32 *from, unsigned at, unsigned count) {
    masked_clear(block, BLOCK_WORDS);
    masked_copy_bytes(block, 0, from, at, count);
}

/** The block of the plaintext at this byte. An empty plaintext is one empty block. */
INLINE void absorb_plaintext(unsigned at) {
    const unsigned count = at_most(plaintext_bytes - at, BLOCK_BYTES);
    take_block(plaintext, at, count);
    absorb_block(count, at + count == plaintext_bytes);
}

OUT_OF_LINE void absorb_public(const uint32_t *from, unsigned at, unsigned count, int last) {
    masked_clear(block, BLOCK_WORDS);
    masked_xor_public(block, 0, from, at, count);
    absorb_block(count, last);
}

/** No permutation follows the last block. */
INLINE void absorb_ad(enum permutation between) {
    ROLLED for (unsigned at = 0; at < ad_bytes; at += BLOCK_BYTES) {
        if (at) {
            permute(between);
        }
        absorb_public(ad, at, at_most(ad_bytes - at, BLOCK_BYTES), ad_bytes - at <= BLOCK_BYTES);
    }
}

/** Writes the XOR of the rate and `block` at this byte. */
INLINE void squeeze_into(masked_u32 *to, unsigned at, unsigned count) {
    read_rows(0, 1, rate);
    masked_xor(rate, rate, block, BLOCK_WORDS);
    masked_copy_bytes(to, at, rate, 0, count);
}

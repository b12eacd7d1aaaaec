/* HANUMAN, or GIBBON if that is defined. The rate is a key stream, and takes the plaintext back in. */
#define KEY_BYTES (LEVEL / 8)
#define NONCE_BYTES KEY_BYTES
#define TAG_BYTES KEY_BYTES
#define TAG_ROWS (LEVEL / 40)
/* The thesis adds three rows as the key at both levels, and pads each level in its own way. */
#define KEY_ROWS (LANES == 1 ? TAG_ROWS : 3)
#define PAD (LANES == 1 ? 0x80 : LEVEL == 120 ? 0x01 : 0xff)
#include "sponge.h"

static masked_u32 tag[WORDS_FOR(TAG_BYTES)];

#if LANES == 1

INLINE void combine_lanes(void) {}

INLINE void read_tag(void) { read_rows(1, TAG_ROWS, tag); }

#else

/** Every lane becomes the XOR of all, so that the same permutation serves for the one state. */
SHARE_WISE void combine_share(unsigned i) {
    ROLLED for (unsigned k = 0; k < PLANE_WORDS; k++) {
        FOR_EACH_PLANE(p) {
            uint32_t parities = state[p][k].share[i];
            UNROLLED for (unsigned by = 4; by > 0; by /= 2) { parities ^= parities >> by; }
            state[p][k].share[i] = (parities & 0x01010101) * 0xff;
        }
    }
}

SHARE_WISE void read_tag_share(unsigned i) {
    ROLLED for (unsigned k = 0; k < TAG_BYTES; k++) {
        uint32_t columns = 0;
        UNROLLED for (unsigned c = 0; c < 8; c++) {
            columns |= BYTE(state[k / TAG_ROWS], (8 * (1 + k % TAG_ROWS)) + c, i) & 1U << c;
        }
        BYTE(tag, k, i) = (uint8_t)not_share(columns, i);
    }
}

INLINE void combine_lanes(void) { FOR_EACH_SHARE(i, combine_share(i)); }

INLINE void read_tag(void) { FOR_EACH_SHARE(i, read_tag_share(i)); }

#endif

#ifdef GIBBON
#define BETWEEN_BLOCKS P3

INLINE void start(void) {
    permute(P1);
    add_key();
    add_lane_constants();
    if (ad_bytes) {
        permute(P2);
        absorb_ad(P2);
    }
    permute(P3);
}

INLINE void finish(void) {
    add_key();
    permute(P1);
}

#else
#define BETWEEN_BLOCKS P1

INLINE void start(void) {
    add_lane_constants();
    permute(P1);
    if (ad_bytes) {
        absorb_ad(P4);
        permute(P1);
    }
}

INLINE void finish(void) {}

#endif

OUT_OF_LINE void crypt(masked_u32 *to, const masked_u32 *from) {
    load();
    start();
    ROLLED for (unsigned at = 0; at == 0 || at < plaintext_bytes; at += BLOCK_BYTES) {
        const unsigned count = at_most(plaintext_bytes - at, BLOCK_BYTES);
        take_block(from, at, count);
        squeeze_into(to, at, count);
        absorb_plaintext(at);
        permute(BETWEEN_BLOCKS);
    }
    combine_lanes();
    finish();
    add_key();
    read_tag();
}

INLINE void seal(void) {
    crypt(ciphertext, plaintext);
    masked_copy_bytes(ciphertext, plaintext_bytes, tag, 0, TAG_BYTES);
    ciphertext_bytes = plaintext_bytes + TAG_BYTES;
}

INLINE uint32_t open(void) {
    crypt(plaintext, ciphertext);
    return tag_matches(tag);
}

/*
 * OCB3 (RFC 7253) with a tag of one block, and Pyjamask's version of it for 96-bit blocks, over a cipher
 * with big-endian words. Offsets depend on the key, so they stay in shares.
 */
#define BIG_ENDIAN_WORDS
#include "block_cipher.h"

#define BLOCK_BYTES (4 * BLOCK_WORDS)
#define NONCE_BYTES (BLOCK_BYTES - 4)
#define TAG_BYTES BLOCK_BYTES
#include "mode.h"

#if BLOCK_WORDS == 4
static const uint32_t NONCE_PREFIX = 0x00000001, REDUCTION = 0x87, STRETCH_SHIFT = 8;
#else
static const uint32_t NONCE_PREFIX = 0xc0000001, REDUCTION = 0x641, STRETCH_SHIFT = 9;
#endif
enum { LAST = BLOCK_WORDS - 1, BOTTOM = 63, PAD = 0x80 };

static masked_u32 l_star[BLOCK_WORDS], l_doubled[BLOCK_WORDS];
static masked_u32 offset[BLOCK_WORDS], checksum[BLOCK_WORDS];

INLINE void add(masked_u32 *to, const masked_u32 *block) { masked_xor(to, to, block, BLOCK_WORDS); }

SHARE_WISE void double_l(unsigned i, const masked_u32 *from) {
    uint32_t carry = (from[0].share[i] >> 31) * REDUCTION;
    UNROLLED for (unsigned k = BLOCK_WORDS; k-- > 0;) {
        const uint32_t word = from[k].share[i];
        l_doubled[k].share[i] = word << 1 ^ carry;
        carry = word >> 31;
    }
}

SHARE_WISE void load_nonce(unsigned i) {
    state[0].share[i] = public_share(NONCE_PREFIX, i);
    UNROLLED for (unsigned k = 1; k < BLOCK_WORDS; k++) {
        state[k].share[i] = public_share(nonce[k - 1] & ~(k == LAST ? BOTTOM : 0U), i);
    }
}

/** The 32 bits from `by` below the top of `high`, for `by` from 0 to 31. */
INLINE uint32_t window(uint32_t high, uint32_t low, unsigned by) {
    return high << by | low >> 1 >> (31 - by);
}

SHARE_WISE void stretch_into_offset(unsigned i) {
    static masked_u32 stretch[BLOCK_WORDS + 2];
    const unsigned bottom = nonce[LAST - 1] & BOTTOM;
    UNROLLED for (unsigned k = 0; k < BLOCK_WORDS; k++) { stretch[k].share[i] = state[k].share[i]; }
    UNROLLED for (unsigned k = 0; k < 2; k++) {
        stretch[BLOCK_WORDS + k].share[i] =
            state[k].share[i] ^ window(state[k].share[i], state[k + 1].share[i], STRETCH_SHIFT);
    }
    const masked_u32 *from = &stretch[bottom / 32];
    UNROLLED for (unsigned k = 0; k < BLOCK_WORDS; k++) {
        offset[k].share[i] = window(from[k].share[i], from[k + 1].share[i], bottom % 32);
    }
}

/** For the block at this byte, which has `count` of them. */
OUT_OF_LINE void advance_offset(unsigned at, unsigned count) {
    if (count < BLOCK_BYTES) {
        add(offset, l_star);
        return;
    }
    FOR_EACH_SHARE(i, double_l(i, l_star));
    ROLLED for (unsigned rest = 2 * (at / BLOCK_BYTES + 1); rest % 2 == 0; rest /= 2) {
        FOR_EACH_SHARE(i, double_l(i, l_doubled));
    }
    add(offset, l_doubled);
}

INLINE void pad_state(unsigned count) {
    if (count < BLOCK_BYTES) {
        masked_xor_byte(state, count, PAD);
    }
}

OUT_OF_LINE void crypt_message(masked_u32 *to, const masked_u32 *from, void (*direction)(void)) {
    ROLLED for (unsigned at = 0; at < plaintext_bytes; at += BLOCK_BYTES) {
        const unsigned count = at_most(plaintext_bytes - at, BLOCK_BYTES);
        advance_offset(at, count);
        if (count == BLOCK_BYTES) {
            masked_xor(state, &from[at / 4], offset, BLOCK_WORDS);
            direction();
            masked_xor(&to[at / 4], state, offset, BLOCK_WORDS);
            add(checksum, &plaintext[at / 4]);
        } else {
            masked_copy(state, offset, BLOCK_WORDS);
            encrypt_block();
            masked_xor(state, state, &from[at / 4], WORDS_FOR(count));
            masked_copy_bytes(to, at, state, 0, count);
            masked_clear(state, BLOCK_WORDS);
            masked_copy_bytes(state, 0, plaintext, at, count);
            pad_state(count);
            add(checksum, state);
        }
    }
}

INLINE void add_hash_of_ad(masked_u32 *tag) {
    masked_clear(offset, BLOCK_WORDS);
    ROLLED for (unsigned at = 0; at < ad_bytes; at += BLOCK_BYTES) {
        const unsigned count = at_most(ad_bytes - at, BLOCK_BYTES);
        advance_offset(at, count);
        masked_copy(state, offset, BLOCK_WORDS);
        masked_xor_public(state, 0, ad, at, count);
        pad_state(count);
        encrypt_block();
        add(tag, state);
    }
}

/** Leaves the tag in `checksum`. The nonce goes first, so that probes find it in the first call. */
OUT_OF_LINE void crypt(masked_u32 *to, const masked_u32 *from, void (*direction)(void)) {
    FOR_EACH_SHARE(i, load_nonce(i));
    encrypt_block();
    FOR_EACH_SHARE(i, stretch_into_offset(i));
    masked_clear(state, BLOCK_WORDS);
    encrypt_block();
    masked_copy(l_star, state, BLOCK_WORDS);

    masked_clear(checksum, BLOCK_WORDS);
    crypt_message(to, from, direction);

    FOR_EACH_SHARE(i, double_l(i, l_star));
    masked_xor(state, checksum, offset, BLOCK_WORDS);
    add(state, l_doubled);
    encrypt_block();
    masked_copy(checksum, state, BLOCK_WORDS);
    add_hash_of_ad(checksum);
}

INLINE void seal(void) {
    crypt(ciphertext, plaintext, encrypt_block);
    masked_copy_bytes(ciphertext, plaintext_bytes, checksum, 0, TAG_BYTES);
    ciphertext_bytes = plaintext_bytes + TAG_BYTES;
}

INLINE uint32_t open(void) {
    crypt(plaintext, ciphertext, decrypt_block);
    return tag_matches(checksum);
}

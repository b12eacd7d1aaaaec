/* CTR over any block cipher. The nonce is the first value of a big-endian counter of one block. */
#include "block_cipher.h"

#define NONCE_BYTES (4 * BLOCK_WORDS)
#define TAG_BYTES 0
#include "mode.h"

static uint32_t counter[BLOCK_WORDS];

SHARE_WISE void load_counter(unsigned i) {
    UNROLLED for (unsigned k = 0; k < BLOCK_WORDS; k++) { state[k].share[i] = public_share(counter[k], i); }
}

/** Without an early exit, so that traces under different counters stay aligned. */
INLINE void increment_counter(void) {
    uint32_t carry = 1;
    UNROLLED for (unsigned at = NONCE_BYTES; at-- > 0;) {
        carry += PUBLIC_BYTE(counter, at);
        PUBLIC_BYTE(counter, at) = (uint8_t)carry;
        carry >>= 8;
    }
}

OUT_OF_LINE void add_key_stream(masked_u32 *to, const masked_u32 *from, unsigned bytes) {
    UNROLLED for (unsigned k = 0; k < BLOCK_WORDS; k++) { counter[k] = nonce[k]; }
    ROLLED for (unsigned at = 0; at < bytes; at += NONCE_BYTES) {
        const unsigned count = at_most(bytes - at, NONCE_BYTES);
        FOR_EACH_SHARE(i, load_counter(i));
        encrypt_block();
        if (count == NONCE_BYTES) {
            masked_xor(&to[at / 4], state, &from[at / 4], BLOCK_WORDS);
        } else { /* no key stream may get past the end */
            masked_xor(state, state, &from[at / 4], WORDS_FOR(count));
            masked_copy_bytes(to, at, state, 0, count);
        }
        increment_counter();
    }
}

INLINE void seal(void) {
    ciphertext_bytes = plaintext_bytes;
    add_key_stream(ciphertext, plaintext, plaintext_bytes);
}

INLINE uint32_t open(void) {
    add_key_stream(plaintext, ciphertext, plaintext_bytes);
    return UINT32_MAX;
}

/* CBC over any block cipher, without padding. The nonce is the IV. */
#include "block_cipher.h"

#define NONCE_BYTES (4 * BLOCK_WORDS)
#define TAG_BYTES 0
#include "mode.h"

INLINE void seal(void) {
    masked_clear(state, BLOCK_WORDS);
    masked_xor_public(state, 0, nonce, 0, NONCE_BYTES);
    ciphertext_bytes = plaintext_bytes - (plaintext_bytes % NONCE_BYTES);
    ROLLED for (unsigned at = 0; at < ciphertext_bytes / 4; at += BLOCK_WORDS) {
        masked_xor(state, state, &plaintext[at], BLOCK_WORDS);
        encrypt_block();
        masked_copy(&ciphertext[at], state, BLOCK_WORDS);
    }
}

INLINE uint32_t open(void) {
    if (plaintext_bytes % NONCE_BYTES) {
        return 0;
    }
    ROLLED for (unsigned at = 0; at < plaintext_bytes / 4; at += BLOCK_WORDS) {
        masked_copy(state, &ciphertext[at], BLOCK_WORDS);
        decrypt_block();
        if (at) {
            masked_xor(state, state, &ciphertext[at - BLOCK_WORDS], BLOCK_WORDS);
        } else {
            masked_xor_public(state, 0, nonce, 0, NONCE_BYTES);
        }
        masked_copy(&plaintext[at], state, BLOCK_WORDS);
    }
    return UINT32_MAX;
}
